"""The lists of static scores: models, tasks, samples, rules and checkpoints."""

from dataclasses import replace

from cqbench.browsing import columns
from cqbench.browsing.address import Address
from cqbench.browsing.columns import Link, count, matching, name, narrowed, outcome, share, text
from cqbench.browsing.filters import RATES, SAMPLES
from cqbench.browsing.lists import Column, List
from cqbench.reporting import layout
from cqbench.reporting.curves import step_text
from cqbench.reporting.layout import Row, clipped
from cqbench.scoring.explanations import ODC_MEANINGS, cwe_name
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.scoring.report.contents import RATE_LABELS
from cqbench.scoring.tables import TEST_RATES

LISTED_RATES = list(RATE_LABELS)
RATE_ORDER = f"list_position({list(RATES)}, metric)"
# The rates that only some tasks have, and the filter that finds those.
_OVER_SOME = dict.fromkeys(TEST_RATES, "tested") | {"compiles_rate": "compiled"}
_BY_NAME = "natural_order(model), model"
_MEANINGS = (
    "Strict-nontrivial code is a real attempt: it parses, has the function that was asked for, and "
    "is no stub. Clean code is that, with no defect and no vulnerability. Correct code passes its "
    "task's tests."
)


def _to(path: str, *, matches: bool = False, **keys: str) -> Link:
    """With the page's filters, and these keys of the row. `matches` keeps those that match, too."""

    def link(row: Row, address: Address) -> Address:
        own = {name: row[key] for name, key in keys.items()}
        return Address.of(path, **SAMPLES.given(address, matches=matches) | own)

    return link


def _rates(samples: Link) -> list[Column]:
    return [
        share(rate, RATES[rate].label, narrowed(samples, gate=RATES[rate].gate))
        for rate in LISTED_RATES
    ]


def _model_page(row: Row, address: Address) -> Address:
    return Address.of("/model", model=row["model"], language=address.get("language"))


def _task_page(row: Row, address: Address) -> Address:
    model = row.get("model", address.get("model"))
    return Address.of("/task", task=row["task_id"], model=model, sample=row.get("sample"))


def _kept(row: Row) -> str:
    return columns.few([f"{key}: {value}" for key, value in row["kept"]])


def _not_ranked(row: Row) -> str | None:
    return f"not ranked: {row['not_ranked']}" if row.get("not_ranked") else None


_OF_MODEL = _to("/samples", model="model")
_MODEL = name("model", "Model", _model_page, _not_ranked)._replace(order="natural_order(model)")
_SIZES = [
    count("tasks", "Tasks", _to("/tasks", model="model")),
    count("samples", "Samples", _OF_MODEL),
]
_LANGUAGE = text("language", "Language")

LEADERBOARD = List(
    "leaderboard",
    "Leaderboard",
    f"Each rate is a mean over tasks, with its 95% interval. {_MEANINGS}",
    [
        _MODEL,
        *_rates(_OF_MODEL),
        count("rank", "Rank", None),
        *_SIZES,
    ],
    f"rank NULLS LAST, clean_strict_at_1 DESC, {_BY_NAME}",
    search="model",
)
MODELS = List(
    "models",
    "Models",
    f"Each rate is a mean over tasks, of matching samples and others alike. {_MEANINGS}",
    [
        _MODEL,
        matching("Matching", _to("/samples", matches=True, model="model"))._replace(
            order="matching / samples"
        ),
        *_rates(_OF_MODEL),
        *_SIZES,
    ],
    f"matching / samples DESC, clean_strict_at_1 DESC, {_BY_NAME}",
    search="model",
)
MODEL_RATES = List(
    "model_rates",
    "Rates",
    f"Means over tasks, with 95% intervals. {_MEANINGS}",
    [
        text("metric", "Rate", shown=lambda row: RATES[row["metric"]].label),
        share(
            "rate",
            "Share",
            lambda row, at: _to("/samples")(row, at).changed(gate=RATES[row["metric"]].gate),
            drawn=True,
        ),
        count(
            "tasks",
            "Tasks",
            lambda row, at: _to("/tasks")(row, at).changed(gate=_OVER_SOME.get(row["metric"])),
        ),
    ],
    RATE_ORDER,
)
OUTCOMES = List(
    "outcomes",
    "Outcomes",
    "The first gate that a sample fails, or else what the analyzers found in it.",
    [outcome("outcome", "Outcome"), matching("Samples", _to("/samples", outcome="outcome"))],
    "matching DESC, outcome",
)
ODC_TYPES = List(
    "odc_types",
    "Defects by type",
    "The types are those of Orthogonal Defect Classification (ODC).",
    [
        columns.column(
            "odc_type",
            "ODC type",
            lambda row: replace(
                layout.name(ODC_HEADINGS[f"def_{row['odc_type']}"]),
                detail=ODC_MEANINGS[row["odc_type"]],
            ),
            _to("/rules", odc="odc_type"),
        ),
        matching("Samples", _to("/samples", odc="odc_type")),
    ],
    "matching DESC, odc_type",
)
CWES = List(
    "cwes",
    "Vulnerabilities by weakness",
    "Each is an entry of MITRE's Common Weakness Enumeration (CWE).",
    [
        name("cwe", "CWE", _to("/rules", cwe="cwe"), lambda row: cwe_name(row["cwe"], short=True)),
        matching("Samples", _to("/samples", cwe="cwe")),
    ],
    "matching DESC, cwe",
    size=8,
)
TASKS = List(
    "tasks",
    "Tasks",
    "Each rate is the share of the task's samples. The search covers ids, signatures and prompts.",
    [
        name("task_id", "Task", _task_page, lambda row: clipped(row["signature"] or "", 90)),
        matching("Matching", _to("/samples", matches=True, task="task_id")),
        *_rates(_to("/samples", task="task_id")),
        count("samples", "Samples", _to("/samples", task="task_id")),
        _LANGUAGE,
        text("stratum", "Stratum"),
    ],
    "position, task_id",
    search="task_id signature prompt",
)
SAMPLE_LIST = List(
    "samples",
    "Samples",
    "A sample is one answer of one model. The search covers models and the ids of tasks, and "
    "once you choose a model, its code.",
    [
        name("task_id", "Task", _task_page),
        outcome("outcome", "Outcome", _task_page),
        text("model", "Model", _model_page),
        count("sample", "Sample", _task_page),
        outcome("test_outcome", "Tests", _task_page),
        count("defects_total", "Defects", _task_page),
        count("vulns_total", "Vulnerabilities", _task_page),
        columns.names("rules", "Rules"),
        text("kept", "Kept columns", shown=_kept)._replace(order="map_values(kept)"),
    ],
    "task_id, model, sample",
    search="task_id model code",
    is_long=True,
)
RULES = List(
    "rules",
    "Rules",
    "The samples that break each rule, among those in its language whose findings are recorded.",
    [
        name("rule", "Rule", _to("/rule", rule="rule", language="language"), columns.fault),
        matching("Samples", _to("/samples", matches=True, rule="rule", language="language")),
        count("models", "Models", _to("/", matches=True, rule="rule", language="language")),
        _LANGUAGE,
        text("kind", "Kind"),
    ],
    "matching DESC, rule, language",
    search="rule message odc_type cwes",
)


def checkpoints(rate: str) -> List:
    def difference(row: Row, address: Address) -> Address:
        pair = {"before": row["previous"], "after": row["model"]}
        return Address.of("/diff", **pair, language=address.get("language"), rate=rate)

    return List(
        "checkpoints",
        "Checkpoints",
        "The change is from the checkpoint before, paired by task, with its 95% interval.",
        [
            _MODEL,
            _rates(_OF_MODEL)[LISTED_RATES.index(rate)],
            columns.change("change", "Change", difference),
            text("step", "Step", shown=lambda row: step_text(row["step"])),
            text("series", "Series"),
        ],
        "natural_order(series), series, step",
        search="model",
        values={"rate": rate},
    )
