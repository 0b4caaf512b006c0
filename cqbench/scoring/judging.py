"""Turns facts into verdicts by the views in queries/scoring/judging/, for every way of scoring."""

from collections.abc import Collection
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.core.digests import digest
from cqbench.core.errors import require_type
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import compute
from cqbench.engine.jobs import Resources
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.facts import FACTS, TEXTS
from cqbench.scoring.manifest import ModelEntry, Scoring
from cqbench.scoring.method import Method
from cqbench.scoring.model_tables import Addition, ModelWriter
from cqbench.scoring.odc import ODC_TYPES
from cqbench.scoring.rulebook import Rulebook
from cqbench.scoring.staging import Staged, inputs_of
from cqbench.scoring.tables import FINDINGS, NO_RULE_SET, SAMPLES, VERDICTS
from cqbench.scoring.testing import TEST_RUNS
from cqbench.store.database import Database
from cqbench.toolchain.environment import pins_digest

SAMPLE_COLUMNS = ["model", "task_id", "sample", "submitted", "finish_reason", "key"]
_SAMPLES_AT_ONCE = 10_000
_ODC_COLUMNS = ["odc_type", "heading", "label", "categories"]
_VERDICTS = f"""
SELECT {", ".join(VERDICTS.names)} FROM judged_targets JOIN judged_complexity USING (key)
ORDER BY position, task_id, sample
"""
_FINDINGS = "FROM judged_findings ORDER BY task_id, sample, kind, number"


class Judge:
    def __init__(
        self, benchmark: Benchmark, method: Method, languages: Collection[str] = ()
    ) -> None:
        """`languages` are those to be scored, if not all of the benchmark's."""
        require_type(Method, method=method)
        protocol = PROTOCOLS[method.protocol]
        tasks = benchmark.tasks
        self.rulebook = rulebook = (
            Rulebook()
            if method.structural_only
            else benchmark.rulebook(method.rules, method.mappings)
        )
        analysis = Analysis(
            protocol, method.structural_only, rulebook.rules_json, {}, method.other_versions
        )
        self._tools = {
            name: version
            for environment in reversed(analysis.environments(LANGUAGES))
            for name, version in environment.versions.items()
        }
        rule_set = digest(rulebook.rules_digest, rulebook.mappings_digest, method.pmd_version)[:12]
        rule_set += f".{protocol.revision}" if protocol.revision > 1 else ""
        self.scoring = Scoring(
            protocol=protocol.name, rule_set=NO_RULE_SET if method.structural_only else rule_set
        )
        settings = {
            **asdict(protocol),
            **self.scoring.model_dump(),
            "structural_only": method.structural_only,
            **{f"odc_type_{odc.name}": odc.name for odc in ODC_TYPES},
        }
        del settings["name"]
        tables = {
            "tasks": tasks,
            "scoring": pa.Table.from_pylist([settings]),
            "mapping": rulebook.mapping,
            "odc_types": pa.table(list(zip(*ODC_TYPES, strict=True)), _ODC_COLUMNS),
            "rule_globs": _rule_globs(),
            "security_rules": rulebook.security_rules,
            "samples": SAMPLES.empty_table().select(SAMPLE_COLUMNS),
            "facts": FACTS.empty_table(),
            "test_runs": TEST_RUNS.empty_table(),
        }
        self.database = Database(tables, "scoring/testing", "scoring/judging")
        rules = self.database.query("FROM defect_rules")
        self.database.override(defect_rules=rules)
        if not method.structural_only:
            rulebook.check(
                set(languages or tasks["language"].unique().to_pylist() or LANGUAGES),
                rules.filter(rules["scored"])["language"].to_pylist(),
                method.other_versions,
            )
            rulebook.require_rules_for(languages or ())
        needed = (
            "SELECT language, list(rule ORDER BY rule) FROM defect_rules WHERE needed GROUP BY "
            "language"
        )
        self.analysis = replace(
            analysis, defect_rules=dict(self.database.connection.execute(needed).fetchall())
        )

    def score(
        self,
        models: Collection[Staged],
        resources: Resources,
        checkpoints: Checkpoints,
        scratch: Path,
    ) -> dict[str, Addition]:
        """Analyze each distinct piece of code once, then write every model's tables."""
        if not models:
            return {}
        inputs = inputs_of(models)
        self.rulebook.require_rules_for(inputs.keys)
        results = compute(self.analysis, inputs, resources, checkpoints, scratch)
        additions = {}
        for number, staged in enumerate(models):
            addition = additions[staged.name] = Addition(self._entry(staged), scratch / str(number))
            with ModelWriter(addition.folder) as writer:
                for samples in staged.samples(_SAMPLES_AT_ONCE):
                    facts = results.get(samples["key"].to_pylist())
                    writer.write(samples=samples, **self.judge(samples, facts))
        return additions

    def judge(
        self,
        samples: pa.Table,
        facts: pa.Table,
        tasks: pa.Table | None = None,
        verdicts: str = _VERDICTS,
    ) -> dict[str, pa.Table]:
        """The tables `verdicts` and `findings` for these samples.

        `tasks` replaces the benchmark's from now on. `verdicts` may be a cheaper query.
        """
        self.database.register(samples=samples.select(SAMPLE_COLUMNS), facts=facts)
        if tasks is not None:
            self.database.register(tasks=tasks)
        # A query costs milliseconds even on no rows, which a caller with one sample would notice.
        reported = any(len(pc.list_flatten(facts[kind])) for kind in ("defects", "vulnerabilities"))
        return {
            "verdicts": self.database.query(verdicts),
            "findings": self.database.query(_FINDINGS) if reported else FINDINGS.empty_table(),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def _entry(self, staged: Staged) -> ModelEntry:
        analyzed = not self.analysis.structural_only
        return ModelEntry(
            origin="scored",
            scoring=self.scoring,
            languages=staged.languages,
            content_digest=staged.digest(),
            language_digests={each: staged.digest([each]) for each in staged.languages},
            fingerprints={each: self.fingerprints[each] for each in staged.languages},
            baseline=staged.baseline,
            inputs=staged.model.inputs,
            rules_digest=self.rulebook.rules_digest if analyzed else None,
            mappings_digest=self.rulebook.mappings_digest if analyzed else None,
            tools=self._tools,
            pins_digest=pins_digest(self.analysis.environments(LANGUAGES)),
        )

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return {language: self.analysis.fingerprint(language) for language in LANGUAGES}


def _rule_globs() -> pa.Table:
    columns = {
        name: pa.array([getattr(defects, name) for defects in DEFECTS.values()], TEXTS)
        for name in ("excluded", "never_excluded", "aliased")
    }
    return pa.table({"language": list(DEFECTS), **columns})
