"""Any table compiles under a real pdflatex. `make test-latex` runs this."""

import sys

import pytest

from cqbench.reporting import latex, layout
from cqbench.reporting.layout import Cell, Table
from tests.latex import typeset

NAMES = [
    "[1cm] *x",
    "* \\input{/etc/passwd}",
    "a--b ''c'' !` ?` ,, <<",
    "50% & #1 {x} $y ^^M ~",
    "José Müller ß λ 模 😀",
    "two\n\nlines\x00\x1b\t",
    "",
    "long" * 60,
    "模型" * 10,
    "org/" + "a-long-name_" * 5,
]


def text_of(table, folder, preamble=""):
    (folder / "table.tex").write_text(latex.table(table, "a_b", NAMES[3]), "ascii")
    return typeset(["table.tex"], folder, preamble)


@pytest.mark.parametrize("preamble", ["", "\\usepackage[T1]{fontenc}"])
def test_names_are_text(tmp_path, preamble):
    cell = Cell("-1.5", "-2.0 to -1.0", "number significant")
    rows = [[layout.name(name), layout.words(name[:20]), cell] for name in NAMES]
    text = text_of(Table(["[Model]", "*", "Δ %"], rows), tmp_path, preamble)
    for shown in ("[1cm] *x", "a--b", "50% & #1", "[U+6A21]"):
        assert shown in text
    assert text.count("1.5∗") == len(NAMES)  # noqa: RUF001


def test_every_character_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0xD800, 0xFEFF, sys.maxunicode]
    rows = [[layout.words("".join(map(chr, codes[n : n + 4])))] for n in range(0, len(codes), 4)]
    assert "[U+10FFFF]" in text_of(Table(["Name"], rows), tmp_path)


def test_a_table_larger_than_a_page_loses_nothing(tmp_path):
    rows = [
        [layout.name(f"model-{n}"), *(Cell(f"{n}.{k}%", "10.0 to 20.0") for k in range(12))]
        for n in range(300)
    ]
    text = text_of(Table(["Model", *["A rather long heading"] * 12], rows), tmp_path)
    assert {cell.text for row in rows for cell in row} <= set(text.split())


def test_a_table_without_rows(tmp_path):
    assert "Model" in text_of(Table(["Model", "Rate"], []), tmp_path)
