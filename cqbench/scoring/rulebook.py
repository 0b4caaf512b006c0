"""The Semgrep rules and the ODC mappings that a benchmark is scored with, as a Judge needs them."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.scoring.mappings import Table, read_table
from cqbench.scoring.security_rules import cwe_entries, read_rules, url_of

OFFICIAL_RULES = "cqbench/rules/semgrep.json"
_MAPPING = pa.schema({"language": pa.string(), "rule": pa.string(), "odc_category": pa.string()})
_SECURITY_RULES = pa.schema(
    {"rule": pa.string(), "severity": pa.string(), "cwe_entries": pa.list_(pa.string())}
)


@dataclass(frozen=True)
class Rulebook:
    rules_json: str = "[]"
    security_rules: pa.Table = field(default_factory=_SECURITY_RULES.empty_table)
    mapping: pa.Table = field(default_factory=_MAPPING.empty_table)
    scanned_languages: frozenset[str] = frozenset()  # those that a rule with a CWE applies to
    rules_file: str = field(default="", compare=False)
    tables: tuple[Table, ...] = field(default=(), compare=False)
    urls: Mapping[str, str] = field(default_factory=dict, compare=False)  # of Semgrep rules' pages

    @property
    def rules_digest(self) -> str:
        return digest(self.rules_json)

    @property
    def mappings_digest(self) -> str:
        return digest(self.mapping.to_pydict())

    def check(
        self, languages: set[str], with_defects: Collection[str], other_versions: Collection[str]
    ) -> None:
        """Raise if code in these languages would look clean because nothing is counted.

        `with_defects` names the languages that have a typed rule which is not excluded, and
        `other_versions` those whose defect analyzer is not the pinned version. Which of the
        languages get scored may not be known yet, so call `require_rules_for` once it is.
        """
        if self.scanned_languages.isdisjoint(languages):
            self.require_rules_for(languages)
        faults = Faults()
        for table in self.tables:
            if table.language in languages:
                table.check_names(faults, other_version=table.language in other_versions)
                if table.language not in with_defects:
                    faults.add(
                        table.file,
                        "it is empty, or gives a defect's type to excluded rules only",
                        "No defect would be found. Give a type to the rules that should count.",
                    )
        faults.check()

    def require_rules_for(self, languages: Collection[str]) -> None:
        """Raise if no vulnerability could be found in one of these languages."""
        if self.rules_file and (unscanned := sorted(set(languages) - self.scanned_languages)):
            raise InputError(
                f"{self.rules_file}: no rule with a `metadata.cwe` applies to "
                f"{' or '.join(unscanned)}, so no vulnerability would be found there.\n"
                "Check the rules' `languages`, `paths` and CWEs, or score only the languages that "
                "they cover, as with --language."
            )


def read_rulebook(rules_file: Location, mappings_folder: Location) -> Rulebook:
    faults = Faults()
    rules = read_rules(rules_file, faults)
    tables = tuple(read_table(mappings_folder, language, faults) for language in DEFECTS)
    faults.check()
    counted = list(filter(cwe_entries, rules))
    security = [
        {"rule": rule["id"], "severity": rule["severity"], "cwe_entries": cwe_entries(rule)}
        for rule in counted
    ]
    mapping = [
        {"language": table.language, "rule": rule, "odc_category": label}
        for table in tables
        for rule, label in table.labels.items()
    ]
    return Rulebook(
        json.dumps(rules, default=str),
        pa.Table.from_pylist(security, _SECURITY_RULES),
        pa.Table.from_pylist(mapping, _MAPPING).sort_by(
            [("language", "ascending"), ("rule", "ascending")]
        ),
        frozenset(
            name for name, each in LANGUAGES.items() if any(map(each.scope.applies, counted))
        ),
        rules_file.shown,
        tables,
        {rule["id"]: url for rule in counted if (url := url_of(rule))},
    )
