"""The store's views over made-up verdicts, for the tests of statistics."""

import numpy as np
import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.scoring.statistics import update_resamples
from cqbench.scoring.tables import MODELS, VERDICTS
from cqbench.store.store import connect


def verdict(model, task, sample, is_clean, **changes):
    flags = dict.fromkeys(
        ("submitted", "parseable", "target_present", "nonstub", "strict_nontrivial"), True
    )
    counts = {"defects_total": int(not is_clean), "vulns_total": 0, "vulns_high_sev": 0}
    place = {
        "model": model,
        "task_id": str(task),
        "sample": sample,
        "language": ("c", "java")[task % 2],
    }
    return {**place, **flags, **counts, "static_analysis_status": "ok", **changes}


def origin(model):
    return "imported" if model == "baseline" else "scored"


def views(rows, added=None, **before):
    models = sorted({row["model"] for row in rows})
    listing = pa.Table.from_pylist(
        [{"model": m, "protocol": "p", "ranked": True, "origin": origin(m)} for m in models], MODELS
    )
    verdicts = pa.Table.from_pylist(rows, VERDICTS)
    with connect(Location.of("/"), {}, verdicts=verdicts, models=listing, **before) as database:
        resamples = update_resamples(database, added or models)
    return connect(Location.of("/"), {}, verdicts=verdicts, models=listing, resamples=resamples)


def rows_of(outcomes):
    """From {model: array of tasks by samples}."""
    return [
        verdict(model, *place, clean)
        for model, array in outcomes.items()
        for place, clean in np.ndenumerate(array)
    ]


PRINCIPAL = "FROM comparisons WHERE language = 'all' AND metric = 'clean_strict_at_1'"
