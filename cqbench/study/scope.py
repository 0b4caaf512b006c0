"""Which authors and languages a study covers, from its options and the store."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import quoted
from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.benchmark import reference_author
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.store import Store

# The authors that the paper has as baselines, in its order, with its labels.
PAPER_BASELINES = {"human": "Human", "openai": "OpenAI GPT", "dsc": "DeepSeek", "qwen": "Qwen"}
_ANSWERED = """
FROM (SELECT DISTINCT model, language FROM verdicts) ORDER BY natural_order(model), model
"""
_TASKS_HAVE_CODE = "FROM tasks WHERE reference_code IS NOT NULL LIMIT 1"
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Scope:
    models: list[str]  # in the order of every table
    languages: list[str]
    reference: str | None  # need not be among `models`
    reference_in_tasks: bool  # its code is the benchmark's, since the store has no samples of it


def scope_of(
    store: Store, reference: str | None, languages: str | Iterable[str], models: str | Iterable[str]
) -> Scope:
    answered = store.sql(_ANSWERED).to_pylist()
    if not answered:
        raise InputError(f"{store.location} has no scored model. Add some with `cqbench sweep`.")
    stored = {row["model"] for row in answered}
    require_type(Iterable, languages=languages, models=models)
    chosen = _among(stored, models, "model")
    present = {row["language"] for row in answered if row["model"] in chosen}
    wanted = _among(present, languages, "results in", "these models have" if models else "it has")
    if reference is not None:
        require_type(str, reference=reference)
        chosen |= _among(stored, reference, "model")
    usual = reference_author(stored)
    reference = reference or usual
    entry = store.manifest.section(ScoringSection).models.get(reference or "")
    lacks_code = reference == usual and not (entry and entry.origin == "scored")
    if in_tasks := lacks_code and bool(store.sql(_TASKS_HAVE_CODE)):
        reference = reference or "reference"
    chosen &= {row["model"] for row in answered if row["language"] in wanted}
    order = _in_order(chosen, [reference, *PAPER_BASELINES, *(row["model"] for row in answered)])
    return Scope(order, _in_order(wanted, list(LANGUAGES)), reference, in_tasks)


def _among(
    known: Collection[str], given: str | Iterable[str], noun: str, owner: str = "it has"
) -> set[str]:
    """All that are known, if none is given."""
    names = {given} if isinstance(given, str) else set(map(str, given))
    if unknown := names.difference(known):
        shown = [*map(quoted, sorted(known)[:_NAMES_SHOWN]), *["..."] * (len(known) > _NAMES_SHOWN)]
        raise InputError(
            f"The store has no {noun} {quoted(min(unknown))}: {owner} {', '.join(shown)}."
        )
    return names or set(known)


def _in_order(names: Collection[str], order: Sequence[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(order) if name and name in names]
