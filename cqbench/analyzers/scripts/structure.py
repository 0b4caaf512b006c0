"""Measures a sample's structure and complexity: the facts that need no analyzer."""

import gc
import re
import warnings
from collections.abc import Callable
from typing import Any

from .braced_structure import braced_structure
from .c_source import has_conditionals
from .complexity import complexity
from .python_structure import python_structure
from .serving import describe, serve
from .sources import sources

_LEXICAL_TOKEN = re.compile(r"[A-Za-z_]\w*|\d+(?:\.\d+)?|==|!=|<=|>=|&&|\|\||->|\S")


def start(settings: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    warnings.simplefilter("ignore")
    gc.freeze()
    protocol = settings["protocol"]
    honors_markers = protocol["honors_markers"]

    def measure(sample: dict[str, Any]) -> dict[str, Any]:
        language, code = sample["language"], sample["code"]
        may_hide = language == "c" and not honors_markers and has_conditionals(code)
        if may_hide and "seen_lines" not in sample:
            return {"preprocess": sources(language, code, honors_markers)["for_defects"]}
        tokens = _LEXICAL_TOKEN.findall(code)
        if language == "python":
            facts = python_structure(code, protocol)
        else:
            facts = braced_structure(language, code, sample.get("seen_lines"), protocol)
            facts["token_count"] = len(tokens)
        try:
            facts |= complexity(language, code)
        except (RecursionError, IndexError) as error:
            facts["complexity_status"] = "analysis_error"
            facts["diagnostics"].append(f"complexity: {describe(error)}")
        facts["lexical_tokens"] = sorted(set(tokens))
        if not settings["structural_only"]:
            facts["sources"] = sources(language, code, honors_markers)
        return facts

    return measure


if __name__ == "__main__":
    serve(start)
