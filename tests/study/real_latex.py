"""Compiles all of a study's LaTeX with pdflatex: `make test-latex`."""

from tests.latex import typeset


def test_every_table_and_the_method_compile(studied, tmp_path):
    files = sorted((studied / "study").glob("*.tex"))
    assert len(files) > 15
    text = " ".join(typeset(files, tmp_path).split())
    assert "delta against reference" in text
    assert "Benjamini-Hochberg" in text
