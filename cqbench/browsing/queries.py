"""Puts a file of `queries/browsing/` together with an address, into SQL to run and to show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from textwrap import indent

from cqbench.browsing.address import Address
from cqbench.browsing.filters import SAMPLES, Filters
from cqbench.core.paths import QUERIES

STEPS = "browsing/steps"
_PARAMETER = re.compile(r"\$([a-z]\w*)")


@dataclass(frozen=True)
class Query:
    sql: str
    values: Mapping[str, object]

    @staticmethod
    def of(name: str, address: Address, filters: Filters = SAMPLES, **values: object) -> "Query":
        """Its rows are in the step `found`, for `then` to take. `$NAME` is from the address."""
        steps = {"found": _text(f"browsing/{name}")}
        if _reads(steps["found"], "chosen"):
            chosen, own = filters.chosen(address)
            # Read twice, it would be copied whole, with columns that neither reader needs.
            steps, values = {"chosen": chosen} | steps, own | values
        sql = ",\n\n".join(
            f"{step} AS NOT MATERIALIZED (\n{indent(text, '    ')}\n)"
            for step, text in steps.items()
        )
        given = {name: address.get(name) for name in _PARAMETER.findall(sql)}
        return Query(f"WITH {sql}\n", given | values)

    def then(self, ending: str = "FROM found", **values: object) -> "Query":
        return Query(f"{self.sql}\n{ending}", {**self.values, **values})

    @property
    def parameters(self) -> dict[str, object]:
        return {name: self.values[name] for name in _PARAMETER.findall(self.sql)}

    @property
    def shown(self) -> str:
        """Whole and with its values in place, so that `cqbench sql` gives the same rows."""
        steps = [
            f"CREATE OR REPLACE TEMP VIEW {file.stem} AS\n{_text(f'{STEPS}/{file.stem}')};\n\n"
            for file in sorted((QUERIES / STEPS).glob("*.sql"))
            if _reads(self.sql, file.stem)
        ]
        return "".join(steps) + _PARAMETER.sub(lambda at: _literal(self.values[at[1]]), self.sql)


@cache
def _text(name: str) -> str:
    return (QUERIES / f"{name}.sql").read_text("utf-8").rstrip()


def _reads(sql: str, step: str) -> bool:
    return bool(re.search(rf"\b(?:FROM|JOIN) {step}\b", sql))


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, str):
        return "NULL" if value is None else str(value)
    # What cannot be seen would not survive being copied from a page.
    text = "".join(
        each if each.isprintable() else f"' || chr({ord(each)}) || '"
        for each in value.replace("'", "''")
    )
    return f"'{text}'" if value.isprintable() else f"('{text}')"
