"""How code is drawn with its findings."""

import pytest
from click import unstyle

from cqbench.scoring.listing import Annotation, draw, lines_of


def finding(language, rule, line, column, **more):
    row = {"kind": "defect", "odc_type": "checking", "cwes": None, "high_severity": None}
    row |= {"message": "Look\nhere.", "end_line": None, "end_column": None}
    return row | {"language": language, "rule": rule, "line": line, "column": column} | more


@pytest.mark.parametrize(
    ("rule", "page"),
    [
        ("cert-err34-c", "checks/cert/err34-c.html"),
        ("clang-analyzer-core.DivideZero", "checks/clang-analyzer/core.DivideZero.html"),
        ("clang-diagnostic-return-type", "DiagnosticsReference.html#wreturn-type"),
    ],
)
def test_each_kind_of_clang_rule_has_its_page(rule, page):
    assert Annotation.of(finding("c", rule, 1, 1), [""]).url.endswith(page)


def test_a_long_line_is_cut_around_its_finding_and_cannot_steer_the_terminal():
    lines = lines_of(f"\f\x1b[2J\r\n{'x' * 500} \x07 wrong {'y' * 500}")
    found = Annotation.of(finding("c", "cert-err34-c", 2, 504), lines)
    first, code, mark, message, _ = map(unstyle, draw(dict(enumerate(lines, 1)), [found]))
    assert first == r"1 | \x0c\x1b[2J"
    assert len(code) < 220
    assert mark == "  |".ljust(code.index("wrong")) + "^^^^^ cert-err34-c (Checking)"
    assert message == "  = Look here."
