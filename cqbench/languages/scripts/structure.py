"""Measures a sample's structure and complexity, for `languages.structure.Structure`."""

import gc
import re
import warnings
from collections.abc import Callable
from typing import Any

from ...runtime.scripts.serving import describe, serve
from .complexity import complexity
from .reading import Facts, load_readers

_LEXICAL_TOKEN = re.compile(r"[A-Za-z_]\w*|\d+(?:\.\d+)?|==|!=|<=|>=|&&|\|\||->|\S")
# In a comment, `lizard forgive` hides a function from lizard, and `GENERATED CODE` all the rest.
_LIZARD_MARKER = re.compile(r"lizard(?= forgive)|GENERATED(?= CODE)")


def start(settings: dict[str, Any]) -> Callable[[dict[str, Any]], Facts]:
    warnings.simplefilter("ignore")
    readers = load_readers(settings)
    closes_blind_spots = settings["protocol"]["closes_blind_spots"]
    gc.freeze()

    def measure(sample: dict[str, Any]) -> Facts:
        reader, code = readers[sample["language"]], sample["code"]
        if "seen_lines" not in sample and (text := reader.to_preprocess(code)):
            return {"preprocess": text}
        tokens = _LEXICAL_TOKEN.findall(code)
        seen_lines, equivalent, legible = sample.get("seen_lines"), code, code
        facts = reader.structure(code, seen_lines)
        if closes_blind_spots:
            equivalent = reader.equivalent(sample.get("preprocessed", code))
            if facts.get("has_error") and equivalent != code:
                second = reader.structure(equivalent, seen_lines)
                if not (second["has_error"] and facts["parseable"]):
                    facts, legible = second, equivalent
            legible = _LIZARD_MARKER.sub(r"\g<0>_", reader.for_lizard(legible))
        facts = {"token_count": len(tokens), **facts}
        try:
            facts |= complexity(reader, code, legible)
        except (RecursionError, IndexError) as error:
            facts["complexity_status"] = "analysis_error"
            facts["diagnostics"].append(f"complexity: {describe(error)}")
        facts["lexical_tokens"] = sorted(set(tokens))
        if not settings["structural_only"]:
            facts["sources"] = reader.sources(code)
            if equivalent != code:
                facts["sources"]["equivalent"] = equivalent, reader.sources(equivalent)
        return facts

    return measure


if __name__ == "__main__":
    serve(start)
