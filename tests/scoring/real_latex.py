"""The report's tables compile under a real pdflatex. `make test-latex` runs this."""

import re

from tests.latex import typeset
from tests.scoring.imported_store import imported_report


def test_leaderboard_and_comparisons(tmp_path):
    report = imported_report(tmp_path)
    text = typeset([report / "leaderboard.tex", report / "comparisons.tex"], tmp_path)
    assert len(re.findall(r"Table \d+:", text)) == 8
    assert re.search(r"step-100 +step-1000 +\+\d+\.\d\N{ASTERISK OPERATOR} +30 ", text)
    assert re.search(r"careful +frozen +\+0\.0† +30 +1\.0000", text)
