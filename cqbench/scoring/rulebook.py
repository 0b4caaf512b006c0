"""The Semgrep rules and the ODC mappings that a benchmark is scored with."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired
from zipfile import BadZipFile

import pyarrow as pa
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location

OFFICIAL_RULES = "cqbench/rules/semgrep.json"
TABLES = {"python": "pylint.csv", "java": "pmd.csv", "c": "clang-tidy.csv"}
WORKBOOKS = {
    "python": "python/pylint_odc.xlsx",
    "java": "java/pmd_odc.xlsx",
    "c": "c/clang_tidy_odc.xlsx",
}
_WORKBOOK_COLUMNS = {
    "python": ("symbol", "odc_category"),
    "java": ("Difetto PMD", "Classificazione ODC"),
    "c": ("Clang-tidy Check", "ODC Defect Type"),
}
_LABELS = (
    "Assignment",
    "Algorithm",
    "Interface",
    "Checking",
    "Timing",
    "Function/Class/Object",
    "Algorithm/Method",
    "Timing/Serialization",
    "Documentation",
    "Build/Package/Merg",
)
_MAPPING = pa.schema({"language": pa.string(), "rule": pa.string(), "odc_category": pa.string()})
_SECURITY_RULES = pa.schema(
    {"rule": pa.string(), "severity": pa.string(), "cwe_entries": pa.list_(pa.string())}
)


class _Metadata(TypedDict):
    cwe: NotRequired[str | list[str] | None]


class _Rule(TypedDict):
    id: str
    message: str
    languages: list[str]
    severity: Literal["INFO", "WARNING", "ERROR", "LOW", "MEDIUM", "HIGH", "CRITICAL"]
    metadata: NotRequired[_Metadata | None]


@dataclass(frozen=True)
class Rulebook:
    rules_json: str = "[]"
    security_rules: pa.Table = field(default_factory=_SECURITY_RULES.empty_table)
    mapping: pa.Table = field(default_factory=_MAPPING.empty_table)

    @property
    def rules_digest(self) -> str:
        return digest(self.rules_json)

    @property
    def mappings_digest(self) -> str:
        return digest(self.mapping.to_pydict())


def read_rulebook(rules_file: Location, mappings_folder: Location) -> Rulebook:
    faults = Faults()
    rules = _read_rules(rules_file, faults)
    mapping = [
        row for language in TABLES for row in _read_mapping(mappings_folder, language, faults)
    ]
    faults.check()
    security = [
        {
            "rule": rule["id"],
            "severity": rule["severity"],
            "cwe_entries": [cwe] if isinstance(cwe, str) else cwe,
        }
        for rule in rules
        if (cwe := (rule.get("metadata") or {}).get("cwe"))
    ]
    return Rulebook(
        json.dumps(rules, default=str),
        pa.Table.from_pylist(security, _SECURITY_RULES),
        pa.Table.from_pylist(mapping, _MAPPING).sort_by(
            [("language", "ascending"), ("rule", "ascending")]
        ),
    )


def _read_rules(file: Location, faults: Faults) -> list[dict[str, Any]]:
    import yaml

    try:
        content = file.read_bytes()
        document = json.loads(content) if file.name.endswith(".json") else yaml.safe_load(content)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{file} is not a Semgrep rule file in JSON or YAML: {error}") from None
    rules = document.get("rules") if isinstance(document, dict) else None
    if not isinstance(rules, list) or not rules:
        raise InputError(f"{file} has no rules. A Semgrep rule file has a list under `rules`.")
    shape, seen = TypeAdapter(_Rule), set()
    for number, rule in enumerate(rules, 1):
        place = Place(file.shown, number, "rule")
        if faults.validate(
            shape, rule, place, "A rule needs `id`, `message`, `languages` and `severity`."
        ):
            if rule["id"] in seen:
                faults.add(place, f"{quoted(rule['id'])} is repeated", "Give each rule its own id.")
            seen.add(rule["id"])
    return rules


def mapping_file(folder: Location, language: str) -> Location:
    for name in (TABLES[language], WORKBOOKS[language]):
        if (folder / name).exists():
            return folder / name
    raise InputError(
        f"{folder} has neither {TABLES[language]} nor {WORKBOOKS[language]}. Check --mappings."
    )


def _read_mapping(folder: Location, language: str, faults: Faults) -> Iterator[dict[str, str]]:
    file = mapping_file(folder, language)
    columns = ("rule", "odc_type") if file.name.endswith(".csv") else _WORKBOOK_COLUMNS[language]
    try:
        header, *rows = [[str(cell or "").strip() for cell in row] for row in _cells(file)] or [[]]
    except (ValueError, BadZipFile, KeyError, csv.Error) as error:
        raise InputError(
            f"{file} cannot be read: {error}. Save it as a workbook or as UTF-8 CSV."
        ) from None
    if not set(columns) <= set(header):
        raise InputError(
            f"{file}, line 1: the header must have the columns {' and '.join(columns)}."
        )

    labels: dict[str, str] = {}
    for number, row in enumerate(rows, 2):
        cells = dict(zip(header, row, strict=False))
        rule, label = (cells.get(column, "") for column in columns)
        place = Place(file.shown, number)
        if not (rule and label):
            continue
        if label not in _LABELS:
            remedy = f"Use one of {', '.join(_LABELS[:6])}, or leave it empty."
            faults.add(place, f"{quoted(label)} is not an ODC type", remedy)
        elif labels.setdefault(rule, label) != label:
            faults.add(place, f"{quoted(rule)} has two types", "Give each rule one type.")
    for rule, label in labels.items():
        yield {"language": language, "rule": rule, "odc_category": label}


def _cells(file: Location) -> Iterable[Sequence[object]]:
    if file.name.endswith(".csv"):
        return csv.reader(io.StringIO(file.read_text(), newline=""))
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    return workbook.worksheets[0].iter_rows(values_only=True)
