"""The frame of every job's report: renders it as HTML and Markdown, and writes the folder."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cqbench import __version__
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike
from cqbench.core.ownership import (
    OUTPUT_DIR_REMEDY,
    OwnedFolder,
    is_store,
    require_no_input,
    require_writable,
)
from cqbench.core.terminal import counted
from cqbench.reporting.layout import Section, one_line

_TEMPLATES = Path(__file__).parent / "templates"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class Report:
    brand: str
    heading: str
    scope: str  # what the figures do and do not say
    files: Mapping[str, str | bytes]  # to write beside the two documents
    sections: Sequence[Section] = ()
    # A job may fill the frame's blocks with `TEMPLATE.html.jinja` and `TEMPLATE.md.jinja`.
    template: Path = _TEMPLATES / "report"
    context: Mapping[str, object] = field(default_factory=dict)
    style: str = ""  # CSS to add to the frame's
    script: str = ""  # the page has to be readable without it
    name: str = "report"  # of the two documents, and of the folder's record of its files

    def followed_by(self, other: "Report") -> "Report":
        sections = [*self.sections, *other.sections]
        return replace(self, sections=sections, files={**self.files, **other.files})


def report_folder(output_dir: PathLike) -> Location:
    """Check the folder before any work is done."""
    folder = Location.of(output_dir)
    folder.require_no_file("--output-dir")
    require_writable(folder)
    if is_store(folder):
        raise InputError(f"{folder} is a store. Give --output-dir another folder.")
    return folder


def environments(templates: Path) -> dict[str, Environment]:
    """For `html` and `md`, each with its escaping. They find these templates and the frame's."""
    html = Environment(
        loader=FileSystemLoader([templates, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return {"html": html, "md": html.overlay(autoescape=False, finalize=_markdown_text)}


def write_report(report: Report, folder: Location, inputs: Sequence[Location] = ()) -> Location:
    """Replace any earlier report in the folder, all of it. Returns the HTML file."""
    pictures = (picture for section in report.sections for picture in section.pictures)
    drawn = {name: content for picture in pictures for name, content in picture.files.items()}
    texts = {**drawn, **report.files, **_documents(report)}
    files = {name: text.encode() if isinstance(text, str) else text for name, text in texts.items()}
    for name in files:
        if (folder / name).exists():
            require_no_input(folder / name, inputs)
    owned = OwnedFolder(folder, report.name)
    owned.write(files, OUTPUT_DIR_REMEDY)
    owned.remove(owned.names() - files.keys())
    return folder / f"{report.name}.html"


def _documents(report: Report) -> dict[str, str]:
    style = (_TEMPLATES / "report.css").read_text("utf-8") + report.style
    context = {
        **report.context,
        "report": report,
        "counted": counted,
        "version": __version__,
        "style": Markup(style),
        "script": Markup(report.script),
        "allowed": _allowed,
    }
    stem = report.template.name
    forms = environments(report.template.parent)
    return {
        f"{report.name}.{form}": own.get_template(f"{stem}.{form}.jinja").render(context)
        for form, own in forms.items()
    }


def _allowed(source: str) -> Markup:
    """Names this style or script, and no other, in the content security policy."""
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    return Markup(f"'sha256-{digest}'" if source else "'none'")


def _markdown_text(value: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(str(value)))
