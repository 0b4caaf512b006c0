"""Keeps a benchmark's baselines in a store, and up to date, beside the models of each sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cqbench.core.errors import InputError
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Source
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.importing import import_results
from cqbench.scoring.manifest import ModelEntry, ScoringSection
from cqbench.scoring.model_tables import Addition
from cqbench.scoring.staging import Staged, stage

_SUFFIX = " (baseline)"


def baseline_of(name: str, entry: ModelEntry) -> str | None:
    """Which baseline a stored model is. Store formats 1 and 2 tell only by its name."""
    return entry.baseline or (name.partition(_SUFFIX)[0] if entry.origin == "imported" else None)


class Baselines:
    def __init__(self, benchmark: Benchmark, languages: set[str], *, rescore: bool) -> None:
        """With `rescore` their code is scored; otherwise their results are taken as they are."""
        self._benchmark = benchmark
        self._languages = languages
        self._rescore = rescore
        self._code, self._results = benchmark.files_in("baselines"), benchmark.files_in("results")
        if rescore and (not self._code or self._results.keys() - self._code):
            wanted = ", ".join(sorted(self._results.keys() - self._code)) or "any baseline"
            raise InputError(
                f"{benchmark.folder / 'baselines'} has no code for {wanted}. Leave out "
                "--rescore-baselines, or use a benchmark that has it, such as the one from "
                "`cqbench fetch`."
            )

    def updates(
        self, own: Sequence[Staged], section: ScoringSection, scratch: Path
    ) -> tuple[dict[str, Addition], list[Staged]]:
        """The baselines to import and those to score, given the sweep's `own` models."""
        imported, rescored, held = {}, [], section.models
        removed = section.removed_baselines if own else []  # a sweep of no model brings them back
        given = {staged.name: staged for staged in own}
        names = (self._results or self._code) if self._rescore else self._results
        for number, baseline in enumerate(names):
            name = self._name_in_store(baseline, given, held)
            if name in given:  # the user named the baseline's own file
                continue
            if baseline in removed and name not in held:
                continue
            entry, folder = held.get(name), scratch / str(number)
            covered = set(entry.languages if entry else ())
            languages = self._languages | covered
            if self._rescore:
                source = Source(self._code[baseline], name)
                [staged] = stage(
                    [source], self._benchmark, languages, Columns(), folder, quiet=True
                )
                staged.baseline = baseline
                rescored.append(staged)
            elif entry is None or self._is_outdated(baseline, entry, languages):
                file, targets = self._results[baseline], self._benchmark.targets
                imported[name] = import_results(file, name, folder, targets, languages)
                imported[name].entry.baseline = baseline
        return imported, rescored

    def _is_outdated(self, baseline: str, entry: ModelEntry, languages: set[str]) -> bool:
        if entry.origin == "scored":
            return baseline in self._code and not self._is_code_of(baseline, entry.inputs)
        is_changed = entry.content_digest != self._results[baseline].sha256()
        return is_changed or languages != set(entry.languages)

    def _name_in_store(
        self, baseline: str, given: Mapping[str, Staged], held: Mapping[str, ModelEntry]
    ) -> str:
        """A user's model keeps its name, and a baseline of that name is listed beside it."""
        # `store rename` may have given it another.
        name = next((own for own, entry in held.items() if entry.baseline == baseline), baseline)
        while True:
            entry = held.get(name)
            if staged := given.get(name):
                keeps_languages = not entry or set(entry.languages) <= set(staged.languages)
                is_baseline = keeps_languages and self._is_code_of(baseline, staged.model.inputs)
            else:
                is_baseline = (
                    entry is None
                    or (entry.origin == "imported" and not entry.baseline)
                    or entry.baseline == baseline
                    or self._is_code_of(baseline, entry.inputs)
                )
            if is_baseline:
                return name
            name += _SUFFIX

    def _is_code_of(self, baseline: str, inputs: Mapping[str, str]) -> bool:
        return baseline in self._code and [*inputs.values()] == [self._code[baseline].sha256()]
