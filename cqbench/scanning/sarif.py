"""A scan's results as a SARIF 2.1.0 log, for `formats`."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from cqbench import __version__
from cqbench.scanning.files import SourceFile
from cqbench.scanning.scan import Scanned
from cqbench.scoring.listing import Annotation

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/os/schemas/sarif-schema-2.1.0.json"


def sarif(scanned: Sequence[Scanned]) -> dict[str, Any]:
    examples = {f.annotation.rule: f.annotation for each in scanned for f in each.findings}
    numbers = {rule: number for number, rule in enumerate(sorted(examples))}
    results = [
        {
            "ruleId": found.rule,
            "ruleIndex": numbers[found.rule],
            "level": found.level,
            "message": _message(found.message),
            "locations": [_location(each.file, region=_region(found))],
            "partialFingerprints": {"cqbench/v1": fingerprint},
        }
        for each in scanned
        for found, _, fingerprint in each.findings
    ]
    problems = [
        {"level": "error", "message": _message(each.problem), "locations": [_location(each.file)]}
        for each in scanned
        if each.problem
    ]
    rules = [_rule(examples[rule]) for rule in numbers]
    run = {
        "tool": {"driver": {"name": "cqbench", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not problems, "toolExecutionNotifications": problems}
        ],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(found: Annotation) -> dict[str, Any]:
    """GitHub files a rule under security, and links its CWEs, by these tags."""
    cwes = [f"external/cwe/{cwe.lower()}" for cwe in found.cwes or ()]
    return {
        "id": found.rule,
        "shortDescription": {"text": f"{found.rule} ({found.label})"},
        "helpUri": quote(found.url, safe="%/:?#[]@!$&'()*+,;="),
        "defaultConfiguration": {"level": found.level},
        "properties": {"tags": ["security", *cwes] if cwes else [f"odc/{found.odc_type}"]},
    }


def _message(text: str) -> dict[str, str]:
    """A message may quote the code, in which `[text](target)` must not become a link."""
    return {"text": text.replace("](", "] (")}


def _region(found: Annotation) -> dict[str, int]:
    return {
        "startLine": found.line,
        "startColumn": found.column,
        "endLine": found.end_line,
        "endColumn": found.end_column,
    }


def _location(file: SourceFile, **more: object) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(file.name)), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, **more}}
