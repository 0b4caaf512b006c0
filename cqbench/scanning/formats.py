"""Writes a scan's results for a terminal, as JSON or for GitHub Actions. `sarif` has the fourth."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from click import style

from cqbench.core.terminal import counted, printable
from cqbench.scanning.sarif import sarif
from cqbench.scanning.scan import Scanned
from cqbench.scoring.listing import draw

# What GitHub needs escaped in a workflow command.
_IN_MESSAGE, _IN_PROPERTY = "%\r\n", "%\r\n:,"


def summary(scanned: Sequence[Scanned]) -> str:
    kinds = Counter(found.annotation.kind for each in scanned for found in each.findings)
    files = counted(len(scanned), "file")
    text = f"No findings in {files}."
    if kinds:
        defects = counted(kinds["defect"], "defect")
        vulnerabilities = counted(kinds["vulnerability"], "vulnerability", "vulnerabilities")
        faulty = sum(bool(each.findings) for each in scanned)
        text = f"{defects} and {vulnerabilities} in {faulty:,} of {files}."
    if unfinished := sum(each.status != "ok" for each in scanned):
        text += f" {counted(unfinished, 'file')} could not be fully analyzed."
    if alone := sum(each.compiles is False for each in scanned):
        text += (
            f"\n{counted(alone, 'file')} did not compile alone. A function that needs its "
            "project's headers got no analysis of its paths."
        )
    return text


def _text(scanned: Sequence[Scanned]) -> Iterator[str]:
    for each in scanned:
        name, lines = _one_line(each.file.name), []
        for found, source, _ in each.findings:
            heading = style(f"{name}:{found.line}:{found.column}", bold=True)
            lines += [heading, *draw({found.line: source}, [found]), ""]
        if lines:
            yield "\n".join(lines)
    for each in scanned:
        if each.problem:
            yield f"{style(_one_line(each.file.name), bold=True)}: {_one_line(each.problem)}"


def _json(scanned: Sequence[Scanned]) -> Iterator[str]:
    files = [
        {"path": each.file.name, "language": each.file.language}
        | {"status": each.status, "reason": each.reason, "compiles": each.compiles}
        for each in scanned
    ]
    findings = [
        {"path": file["path"], **vars(found.annotation), "fingerprint": found.fingerprint}
        for file, each in zip(files, scanned, strict=True)
        for found in each.findings
    ]
    yield json.dumps({"findings": findings, "files": files})


def _github(scanned: Sequence[Scanned]) -> Iterator[str]:
    for each in scanned:
        name = each.file.name
        for found, _, _ in each.findings:
            place = {"file": name, "line": found.line, "endLine": found.end_line}
            if found.line == found.end_line:  # GitHub takes columns only within one line
                place |= {"col": found.column, "endColumn": found.end_column}
            title = f"{found.rule} ({found.label})"
            yield _workflow_command(
                found.level, f"{found.message}\n{found.url}", title=title, **place
            )
        if each.problem:
            yield _workflow_command("error", each.problem, title="cqbench", file=name)


def _workflow_command(level: str, message: str, **properties: object) -> str:
    def escaped(value: object, special: str) -> str:
        return printable(re.sub(f"[{special}]", lambda c: f"%{ord(c[0]):02X}", str(value)))

    listed = ",".join(f"{key}={escaped(value, _IN_PROPERTY)}" for key, value in properties.items())
    return f"::{level} {listed}::{escaped(message, _IN_MESSAGE)}"


def _one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


FORMATS: dict[str, Callable[[Sequence[Scanned]], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "sarif": lambda scanned: iter([json.dumps(sarif(scanned))]),
    "github": _github,
}
