"""`cqbench diff`: writes the difference between two models as text, Markdown or JSON."""

import io
import json
from dataclasses import replace
from pathlib import Path

from cqbench.browsing.address import Address
from cqbench.browsing.difference import Difference, read_difference, require_pair
from cqbench.browsing.lists import Found
from cqbench.browsing.snapshot import Snapshot
from cqbench.reporting.layout import Section, Table, one_line
from cqbench.reporting.report import environments
from cqbench.reporting.tables import print_table


def diff(snapshot: Snapshot, address: Address, size: int, form: str) -> tuple[str, Difference]:
    """The output, and what it tells of."""
    before, after = require_pair(snapshot, address)
    snapshot.hold_summaries()
    snapshot.hold_answers([before, after])
    difference = read_difference(snapshot, address, size)
    if form == "json":
        return _json(difference, address), difference
    notes = difference.obstacles + difference.notes
    sections = [Section(f"From {before} to {after}", difference.verdict, notes=notes)]
    sections += [_section(found) for found in difference.lists.values() if found.rows]
    return (_markdown if form == "markdown" else _text)(sections), difference


def _section(found: Found) -> Section:
    """Without the links, which lead into the viewer."""
    table = found.table
    rows = [[replace(cell, link="") for cell in row] for row in table.rows]
    part = f" ({len(rows)} of {found.total:,})" * (len(rows) < found.total)
    return Section(found.of.title + part, found.of.introduction, [Table(table.header, rows)])


def _text(sections: list[Section]) -> str:
    out = io.StringIO()
    for section in sections:
        print(
            *map(one_line, [section.title, section.introduction, *section.notes]),
            sep="\n",
            file=out,
        )
        for table in section.tables:
            rows = [
                [f"{c.text} ({c.detail})" if c.detail else c.text for c in row]
                for row in table.rows
            ]
            print(file=out)
            print_table(table.header, rows, out)
        print(file=out)
    return out.getvalue().rstrip()


def _markdown(sections: list[Section]) -> str:
    template = environments(Path(__file__).parent)["md"].get_template("section.md.jinja")
    return "".join(template.render(section=section) for section in sections).rstrip()


def _json(difference: Difference, address: Address) -> str:
    content: dict[str, object] = {
        name: address.get(name) for name in ("before", "after", "language")
    }
    content |= {
        "worse": difference.is_worse,
        "verdict": difference.verdict,
        "obstacles": difference.obstacles,
        "notes": difference.notes,
    }
    for name, found in difference.lists.items():
        content[name] = [{key: row[key] for key in row if key != "total"} for row in found.rows]
    content["totals"] = {name: found.total for name, found in difference.lists.items()}
    return json.dumps(content, indent=2)
