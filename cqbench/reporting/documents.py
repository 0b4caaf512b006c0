"""Renders report.html and report.md from their templates."""

import base64
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cqbench import __version__
from cqbench.core.terminal import counted
from cqbench.reporting.layout import Section, one_line
from cqbench.scoring.report import drilldown, sections
from cqbench.scoring.report.console import SCOPE
from cqbench.scoring.report.contents import LANGUAGE_LABELS, Page
from cqbench.store.manifest import ModelEntry, Suites
from cqbench.suites.report.sections import SUITE_SCOPE

HTML, MARKDOWN = "report.html", "report.md"

_TEMPLATES = Path(__file__).parent / "templates"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def document_files(
    pages: list[Page],
    rules: list[drilldown.Rule],
    entries: Mapping[str, ModelEntry],
    suites: list[Section],
) -> dict[str, str]:
    standings = pages[0].standings
    models = counted(len(standings), "model")
    context = {
        "subject": one_line(standings[0]["model"]) if len(standings) == 1 else models,
        "tasks": max(row["n"] for row in standings),
        "totals": {
            column: sum(row[column] or 0 for row in standings)
            for column in ("samples", "not_submitted", "cut_off", "failed")
        },
        "scope": SCOPE,
        "pages": [(page, sections.sections(page)) for page in pages],
        "scoring": sections.scoring(pages[0], entries),
        "rules": rules,
        "rules_shown": drilldown.RULES_SHOWN,
        "caveats": drilldown.caveats(pages[0], rules),
        "languages": LANGUAGE_LABELS,
        "counted": counted,
        "suites": suites,
    }
    return _render("report", context)


def suite_document_files(sections: list[Section], suites: Suites) -> dict[str, str]:
    """For a store that holds nothing else."""
    models = {name for run in suites.runs for name in (run.model, run.suite_model) if name}
    subject = f"{counted(len(models), 'model')}, {counted(suites.problems, 'problem')}"
    return _render("suites", {"subject": subject, "scope": SUITE_SCOPE, "suites": sections})


def _render(template: str, own: Mapping[str, object]) -> dict[str, str]:
    style = (_TEMPLATES / "report.css").read_text("utf-8")
    context = {
        **own,
        "version": __version__,
        "style": Markup(style),
        "style_digest": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    }
    html = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    markdown = html.overlay(autoescape=False, finalize=_markdown_text)
    return {
        HTML: html.get_template(f"{template}.html.jinja").render(context),
        MARKDOWN: markdown.get_template(f"{template}.md.jinja").render(context),
    }


def _markdown_text(value: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(str(value)))
