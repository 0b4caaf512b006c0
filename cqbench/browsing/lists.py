"""The one table that most pages are made of: searched, sorted and paged by its address."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cqbench.browsing.address import Address
from cqbench.browsing.filters import SAMPLES, Filters
from cqbench.browsing.queries import Query
from cqbench.browsing.snapshot import Snapshot
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.reporting.layout import Cell, Row, Table

MOST_ROWS = 50_000  # that can be paged through; further on, a page would need a whole sort


class Column(NamedTuple):
    key: str  # of the query's rows, and in the address
    heading: str
    cell: Callable[[Row, Address], Cell]
    order: str = ""  # the SQL to sort by, if not the key


class Heading(NamedTuple):
    text: str
    link: str
    sorted: str  # as `aria-sort` has it


@dataclass(frozen=True)
class Paging:
    """`prefix` begins the names in the address, where a page has several tables."""

    address: Address
    size: int
    prefix: str = ""

    @property
    def offset(self) -> int:
        page = self.address.get(f"{self.prefix}page") or "1"
        last = MOST_ROWS // self.size
        if not (page.isascii() and page.isdigit() and len(page) < 9 and 1 <= int(page) <= last):
            raise InputError(f"The page is {quoted(page)}. Give a number from 1 to {last:,}.")
        return (int(page) - 1) * self.size

    def link(self, step: int, total: int) -> str:
        """To the page before or after, if there is one."""
        offset = self.offset + step * self.size
        if not 0 <= offset < min(total, MOST_ROWS // self.size * self.size):
            return ""
        return str(self.address.changed(**{f"{self.prefix}page": offset // self.size + 1}))


@dataclass(frozen=True)
class List:
    query: str  # the name of its file
    title: str
    introduction: str
    columns: Sequence[Column]
    order: str  # SQL; it leaves no ties, and so also breaks those of any other order
    search: str = ""  # the SQL of the texts to search
    filters: Filters = SAMPLES
    size: int = 50
    values: Mapping[str, object] = field(default_factory=dict)
    is_long: bool = False  # too long to keep all its rows while they are counted

    def read(self, snapshot: Snapshot, address: Address, prefix: str = "") -> "Found":
        paging = Paging(address, self.size, prefix)
        sort, words = address.get(f"{prefix}sort") or "", address.get("q") if self.search else None
        rows_of = "FROM found"
        if words:
            texts = (f"contains(lower({text}::VARCHAR), lower($q))" for text in self.search.split())
            rows_of += "\nWHERE " + " OR ".join(texts)
        counted = "" if self.is_long else "SELECT *, count(*) OVER () AS total "
        start = Query.of(self.query, address, self.filters, q=words, **self.values)
        query = start.then(
            f"{counted}{rows_of}\nORDER BY {self._order(sort)}\n"
            f"LIMIT {self.size} OFFSET {paging.offset}"
        )
        rows = snapshot.rows(query)
        if rows and not self.is_long:
            total = rows[0]["total"]
        elif not rows and not paging.offset:
            total = 0
        else:
            total = snapshot.rows(start.then(f"SELECT count(*) AS total {rows_of}"))[0]["total"]
        return Found(self, paging, sort, query, rows, total)

    def all_rows(self, snapshot: Snapshot, address: Address) -> list[Row]:
        query = Query.of(self.query, address, self.filters, **self.values)
        return snapshot.rows(query.then(f"FROM found ORDER BY {self.order}"))

    def without(self, *keys: str) -> "List":
        return replace(self, columns=[each for each in self.columns if each.key not in keys])

    def _order(self, sort: str) -> str:
        for column in self.columns:
            if column.key == sort.removeprefix("-"):
                way = "DESC" if sort.startswith("-") else "ASC"
                return f"""{column.order or f'"{column.key}"'} {way} NULLS LAST, {self.order}"""
        return self.order  # a filter's form may bring along the sort of a column that has gone


@dataclass(frozen=True)
class Found:
    """One page of a list."""

    of: List
    paging: Paging
    sort: str
    query: Query
    rows: list[Row]
    total: int

    @property
    def columns(self) -> list[Column]:
        """Without those that say nothing, such as the tests' where none were run."""
        return [
            each
            for each in self.of.columns
            if each.key == self.sort.removeprefix("-")
            or any(row.get(each.key) is not None for row in self.rows)
        ]

    @property
    def table(self) -> Table:
        columns, address = self.columns, self.paging.address
        cells = [[each.cell(row, address) for each in columns] for row in self.rows]
        return Table([each.heading for each in columns], cells)

    @property
    def headings(self) -> list[Heading]:
        """A first click puts the largest number first, or sorts text from A."""
        headings, prefix = [], self.paging.prefix
        for key, text, *_ in self.columns:
            is_text = any(isinstance(row.get(key), str) for row in self.rows)
            first, second = (key, f"-{key}") if is_text else (f"-{key}", key)
            changes = {
                f"{prefix}sort": second if self.sort == first else first,
                f"{prefix}page": None,
            }
            way = {key: "ascending", f"-{key}": "descending"}.get(self.sort, "")
            headings.append(Heading(text, str(self.paging.address.changed(**changes)), way))
        return headings
