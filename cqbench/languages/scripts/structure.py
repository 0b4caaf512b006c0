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


def start(settings: dict[str, Any]) -> Callable[[dict[str, Any]], Facts]:
    warnings.simplefilter("ignore")
    readers = load_readers(settings)
    gc.freeze()

    def measure(sample: dict[str, Any]) -> Facts:
        reader, code = readers[sample["language"]], sample["code"]
        if "seen_lines" not in sample and (text := reader.to_preprocess(code)):
            return {"preprocess": text}
        tokens = _LEXICAL_TOKEN.findall(code)
        facts = {"token_count": len(tokens), **reader.structure(code, sample.get("seen_lines"))}
        try:
            facts |= complexity(reader, code)
        except (RecursionError, IndexError) as error:
            facts["complexity_status"] = "analysis_error"
            facts["diagnostics"].append(f"complexity: {describe(error)}")
        facts["lexical_tokens"] = sorted(set(tokens))
        if not settings["structural_only"]:
            facts["sources"] = reader.sources(code)
        return facts

    return measure


if __name__ == "__main__":
    serve(start)
