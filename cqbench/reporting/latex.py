"""Writes a table of `layout` as LaTeX, for the jobs' reports. It needs only the booktabs package.

The output is ASCII, so it compiles under any engine and font encoding.
"""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from cqbench.core.batches import batches_within
from cqbench.reporting.layout import Cell, Table, one_line

_SPELLINGS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # After the end of a row or a rule, these would be taken for its options.
    **{character: f"{{{character}}}" for character in "[]*"},
    "`": "{}`",  # which would form a ligature with the character before it
    "†": r"$\dagger$",
    "…": r"\dots{}",
    "·": r"$\cdot$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'{}",
    **{
        letter: f"\\{command}{{}}"
        for letter, command in zip(
            "ßøØłŁæÆœŒ", ["ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE"], strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)")
_LIGATURE = re.compile(r"([-',])(?=\1)")
_MINUS = re.compile(r"(?<![\w}])-(?=\d)")
_EXPONENT = re.compile(r"(?<=\d)e-0?(\d+)$")
# A line may break after each piece of a long word.
_LONG_WORD = re.compile(r"(\S{21,})")
_PIECE = re.compile(r"[0-9A-Za-z.]{1,12}\W?_?|.")

# In characters of \footnotesize type. A table past these is cut in parts, since a float cannot
# be larger than a page of the class `article`.
_PAGE_WIDTH, _PAGE_LINES = 81, 44
_TEXT_WIDTH, _HEADING_WIDTH, _GAP = 20, 10, 2
_WRAPPED_WIDTH = 15  # a wrapped line is seldom full
_TEXT_COLUMN = r"p{10em}"
_DETAIL_SIZE = 0.85


@lru_cache(maxsize=4096)
def escaped(text: str) -> str:
    """Any text as LaTeX. A character that pdflatex cannot set appears as its code point."""
    parts = _LONG_WORD.split(unicodedata.normalize("NFC", one_line(text)))
    return "".join(_breakable(part) if n % 2 else _spelled(part) for n, part in enumerate(parts))


def table(source: Table, label: str, caption: str = "") -> str:
    """One float, or several if it needs more than a page. The first has the label `tab:LABEL`.

    A cell's detail stands under it, and one with the style `significant` is bold and starred.
    """
    pages = list(batches_within(_PAGE_LINES, source.rows, _height)) or [[]]
    parts = [
        _tabular(source.header, rows, columns)
        for columns in _column_groups(source)
        for rows in pages
    ]
    label = re.sub(r"[^A-Za-z0-9:-]", "-", label)
    first = f"\\caption{{{escaped(caption or source.caption)}}}\n\\label{{tab:{label}}}"
    later = "Table~\\thetable, continued.\\par"
    floats = (
        f"\\begin{{table}}[htbp]\n\\centering\n{later if number else first}\n"
        f"\\smallskip\\footnotesize\n\\setlength{{\\tabcolsep}}{{4pt}}\n{part}\\end{{table}}\n"
        for number, part in enumerate(parts)
    )
    # LaTeX can hold only so many floats that wait for a page.
    between = "\\clearpage\n" if len(parts) > 2 else "\n"
    return "% Needs \\usepackage{booktabs}.\n" + between.join(floats)


def _breakable(word: str) -> str:
    return r"\allowbreak{}".join(map(_spelled, _PIECE.findall(word)))


def _spelled(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", "".join(map(_spelling, text)))


def _spelling(character: str) -> str:
    if character in _SPELLINGS or character.isascii():
        return _SPELLINGS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    if (greek := _GREEK.fullmatch(unicodedata.name(character, ""))) and 0x3B1 <= ord(
        character
    ) <= 0x3C9:
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"{{[}}U+{ord(character):04X}{{]}}\\allowbreak{{}}"


def _is_text(cell: Cell) -> bool:
    return "words" in cell.style.split()


def _heading_lines(heading: str) -> list[str]:
    lines = textwrap.wrap(one_line(heading), _HEADING_WIDTH, break_long_words=False)
    return [part for line in lines for part in textwrap.wrap(line, _WRAPPED_WIDTH)] or [""]


def _length(text: str) -> int:
    """In characters, as it is set."""
    return len(one_line(text)) + len("[U+0000]") * escaped(text).count("{[}U+")


def _lines(text: str) -> int:
    length = _length(text)
    return math.ceil(length / (_TEXT_WIDTH if length <= _TEXT_WIDTH else _WRAPPED_WIDTH))


def _width(heading: str, cells: Sequence[Cell]) -> int:
    texts = [*_heading_lines(heading), *(cell.text for cell in cells)]
    details = (round(_DETAIL_SIZE * _length(cell.detail)) for cell in cells)
    return max([*map(_length, texts), *details])


def _column_groups(source: Table) -> Iterator[list[int]]:
    """The columns of each part. All repeat the first column and the names that follow it."""
    widths = [
        min(_width(heading, [row[column] for row in source.rows]), _TEXT_WIDTH) + _GAP
        for column, heading in enumerate(source.header)
    ]
    keys = 1
    while source.rows and keys < len(widths) and _is_text(source.rows[0][keys]):
        keys += 1
    group = list(range(keys))
    for column in range(keys, len(widths)):
        if len(group) > keys and sum(widths[each] for each in [*group, column]) > _PAGE_WIDTH:
            yield group
            group = list(range(keys))
        group.append(column)
    yield group


def _height(row: Sequence[Cell]) -> int:
    """In lines, with the details under the cells."""
    return max(_lines(cell.text) or 1 for cell in row) + max(_lines(cell.detail) for cell in row)


def _tabular(header: Sequence[str], rows: Sequence[Sequence[Cell]], columns: list[int]) -> str:
    kinds = [_alignment([row[column] for row in rows]) for column in columns]
    headings = [_heading_lines(header[column]) for column in columns]
    height = max(map(len, headings))
    head = zip(*([""] * (height - len(own)) + own for own in headings), strict=True)
    lines = [f"\\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule"]
    lines += [*(_line(list(map(escaped, texts))) for texts in head), r"\midrule"]
    for row in rows:
        cells = [row[column] for column in columns]
        lines.append(_line(list(map(_content, cells, kinds))))
        if any(cell.detail for cell in cells):
            details = map(_detail, cells, kinds)
            lines.append(_line(list(details)) + "[2pt]")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _alignment(cells: Sequence[Cell]) -> str:
    if not any(map(_is_text, cells)):
        return "r"
    return _TEXT_COLUMN if _width("", cells) > _TEXT_WIDTH else "l"


def _line(texts: list[str]) -> str:
    return " & ".join(texts) + r" \\"


def _number(text: str) -> str:
    return _EXPONENT.sub(r"$\\times10^{-\1}$", _MINUS.sub("$-$", escaped(text)))


def _text(text: str, cell: Cell) -> str:
    return escaped(text) if _is_text(cell) else _number(text)


def _ragged(text: str, alignment: str) -> str:
    """LaTeX's own command for this would redefine the end of a row."""
    return r"\rightskip=0pt plus 1fil\relax " * (alignment == _TEXT_COLUMN and _lines(text) > 1)


def _content(cell: Cell, alignment: str) -> str:
    text = _text(cell.text, cell)
    if "significant" in cell.style.split():
        text = f"\\textbf{{{text}}}$^{{*}}$"
    return _ragged(cell.text, alignment) + text


def _detail(cell: Cell, alignment: str) -> str:
    text = _text(cell.detail, cell)
    return text and f"{_ragged(cell.detail, alignment)}\\scriptsize {text}"
