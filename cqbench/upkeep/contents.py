"""What a store's manifest says of both jobs at once, for every command of `cqbench store`."""

import shlex
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.manifest import Manifest
from cqbench.suites.manifest import SuiteRun, SuitesSection


def suite_runs(manifest: Manifest) -> list[SuiteRun]:
    suites = manifest.section(SuitesSection).suites
    return suites.runs if suites else []


def model_names(manifest: Manifest) -> set[str]:
    scored = set(manifest.section(ScoringSection).models)
    return scored.union(*(run.models for run in suite_runs(manifest)))


def require_models(store: Location, manifest: Manifest, names: Iterable[str]) -> None:
    held = model_names(manifest)
    for name in names:
        if name not in held:
            near = " or ".join(map(quoted, get_close_matches(name, sorted(held))))
            remedy = f"Did you mean {near}?" if near else "`cqbench store list` names them all."
            raise InputError(f"{store} has no model {quoted(name)}. {remedy}")


def require_whole(store: Location, damaged: Collection[str]) -> None:
    if damaged:
        raise InputError(
            f"A file of {store} is missing or cut short. To see whose it is, run: "
            f"cqbench store check --store {shlex.quote(store.shown)}"
        )
