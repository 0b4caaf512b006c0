"""Reads the CSV tables or workbooks that give analyzers' rules an ODC type, for the rulebook."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from zipfile import BadZipFile

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location
from cqbench.languages.record import Defects
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.scoring.odc import ODC_TYPES, TYPE_OF_CATEGORY

_COLUMNS = ("rule", "odc_type")
_SPELLINGS = {category.lower(): category for category in TYPE_OF_CATEGORY}


@dataclass(frozen=True)
class Table:
    file: Location
    language: str
    labels: dict[str, str]  # by rule, for those that have one
    places: dict[str, Place]  # by rule, for all

    def check_names(self, faults: Faults, *, other_version: bool) -> None:
        """Report typed rules that are not in the catalogue.

        Another version of the analyzer has rules of its own, so then only typos are reported.
        """
        defects, catalogue = DEFECTS[self.language], _catalogue(self.language)
        unknown = sorted(rule for rule in self.places if rule.lower() not in catalogue)
        if defects.workbook and digest(unknown)[:12] == defects.workbook.unrun_digest:
            return
        meant = {
            rule: get_close_matches(rule, catalogue.values(), 1, cutoff=0.9)
            for rule in unknown
            if rule in self.labels
        }
        for rule in sorted(meant, key=lambda rule: not meant[rule]):
            if meant[rule] or not other_version:
                hint = "".join(f" (did you mean {quoted(name)}?)" for name in meant[rule])
                faults.add(
                    self.places[rule],
                    f"{quoted(rule)} is not among {defects.rules_run}{hint}",
                    "It would never be counted. Mend the name, or leave its type empty.",
                )


def file_names(defects: Defects) -> list[str]:
    """Where in a mappings folder a language's table may be, in the order in which it is sought."""
    return [defects.table, defects.workbook.path] if defects.workbook else [defects.table]


def mapping_file(folder: Location, language: str) -> Location:
    names = file_names(DEFECTS[language])
    for name in names:
        if (folder / name).exists():
            return folder / name
    lacking = f"neither {' nor '.join(names)}" if len(names) > 1 else f"no {names[0]}"
    raise InputError(f"{folder} has {lacking}. Check --mappings.")


def read_table(folder: Location, language: str, faults: Faults) -> Table:
    table = Table(mapping_file(folder, language), language, {}, {})
    rows = _rows(table.file, language)
    typed = {name.lower() for _, name, given in rows if given}
    for place, name, given in rows:
        rule = _catalogue(language).get(name.lower(), name)
        if DEFECTS[language].has_former_names and rule.lower() in typed - {name.lower()}:
            rule = name  # the table has the present name too, so this is for an earlier version
        label = _SPELLINGS.get(given.lower())
        if rule:
            table.places.setdefault(rule, place)
        if not given:
            if re.split(r"[,;\s]", name)[-1].lower() in _SPELLINGS:
                faults.add(
                    place, f"{quoted(name)} is one cell", "Separate cells as the header does."
                )
        elif not rule:
            faults.add(place, f"{quoted(given)} is the type of no rule", "Name the rule.")
        elif not label:
            choices = ", ".join(odc.categories[0] for odc in ODC_TYPES)
            remedy = f"Use one of {choices}, or leave it empty."
            faults.add(place, f"{quoted(given)} is not an ODC type", remedy)
        elif table.labels.setdefault(rule, label) != label:
            faults.add(place, f"{quoted(rule)} has two types", "Give each rule one type.")
    return table


@cache
def _catalogue(language: str) -> dict[str, str]:
    """The name under which the analyzer reports a rule, by each of its names in lower case."""
    lines = (LANGUAGES[language].folder / "catalogue.txt").read_text("utf-8").splitlines()
    return {name.lower(): names[0] for names in map(str.split, lines) for name in names}


def _rows(file: Location, language: str) -> list[tuple[Place, str, str]]:
    """The place, the rule and the type of each row below the header."""
    try:
        readings = _csv_readings(file) if file.name.endswith(".csv") else [_sheet(file)]
    except (ValueError, BadZipFile, KeyError, csv.Error) as error:
        raise InputError(
            f"{file} cannot be read: {error}. Save it as a workbook or as UTF-8 CSV."
        ) from None
    workbook = DEFECTS[language].workbook
    official = workbook.columns if workbook else _COLUMNS
    for reading in readings:
        rows = enumerate(([str(cell or "").strip() for cell in row] for row in reading), 1)
        for _, row in rows:  # a title or Excel's `sep=;` may stand above the header
            header = [cell.lower() for cell in row]
            for columns in (_COLUMNS, official):
                if all(column.lower() in header for column in columns):
                    rule, label = (header.index(column.lower()) for column in columns)
                    padded = ((number, cells + [""] * len(header)) for number, cells in rows)
                    return [
                        (Place(file.shown, n), cells[rule], cells[label]) for n, cells in padded
                    ]
    wanted = _COLUMNS if file.name.endswith(".csv") else official
    raise InputError(f"{file}, line 1: the header must have the columns {' and '.join(wanted)}.")


def _csv_readings(file: Location) -> Sequence[Iterable[Sequence[object]]]:
    """The rows by each separator that spreadsheets use."""
    text = file.read_bytes().decode("utf-8-sig")
    return [list(csv.reader(io.StringIO(text, newline=""), delimiter=each)) for each in ",;\t"]


def _sheet(file: Location) -> Iterable[Sequence[object]]:
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    return list(workbook.worksheets[0].iter_rows(values_only=True))
