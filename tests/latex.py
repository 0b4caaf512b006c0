"""Compiles tables with a real pdflatex, for the files that `make test-latex` runs."""

import re
import subprocess

from tests.browser import program


def typeset(tables, folder, preamble=""):
    """The text of a plain article that inputs these files. All of each has to be on the pages."""
    inputs = "".join(f"\\input{{{table}}}\n" for table in tables)
    (folder / "paper.tex").write_text(
        f"\\documentclass{{article}}\n\\usepackage{{booktabs}}{preamble}\n"
        f"\\begin{{document}}\n{inputs}\\end{{document}}\n"
    )
    pdflatex = program("pdflatex", "texlive-latex-recommended")
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / "paper.log").read_text(errors="replace")
    assert re.findall("Float too large.*|Missing character.*", log) == []
    assert [pt for pt in re.findall(r"Overfull \\hbox \((\d+)", log) if int(pt) > 30] == []
    reader = [program("pdftotext", "poppler-utils"), "-layout", folder / "paper.pdf", "-"]
    return subprocess.run(reader, capture_output=True, text=True, check=True).stdout
