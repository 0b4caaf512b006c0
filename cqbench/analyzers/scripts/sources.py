"""The text that each analyzer gets. Made here, where a stalled pattern can be killed."""

import re
from typing import Any

from . import c_source
from .java_wrapping import wrap

_SUPPRESS_WARNINGS = re.compile(
    r'@(?:java\.lang\.)?SuppressWarnings\s*\((?:[\s\w=,{}]|"[^"\\\n]*")*\)'
)


def sources(language: str, code: str, honors_markers: bool) -> dict[str, Any]:
    """`for_defects` and `for_semgrep`, where they differ from the submitted code."""
    if language == "c":
        disarmed = code if honors_markers else c_source.disarm(code)
        return {"for_defects": c_source.confine_includes(disarmed)}
    if language == "java":
        lines = wrap(code)
        text = "".join(f"{line.text}\n" for line in lines)
        return {
            "for_defects": text if honors_markers else _without_suppress_warnings(text),
            "for_semgrep": text,
            "origins": [(line.number, line.shift) for line in lines],
        }
    return {}


def _without_suppress_warnings(text: str) -> str:
    """Some rules spare whatever is annotated, so reporting what was suppressed is not enough."""
    return _SUPPRESS_WARNINGS.sub(lambda marker: re.sub(r"\S", " ", marker[0]), text)
