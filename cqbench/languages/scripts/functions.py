"""Gives `cqbench build` a reference's signature, or the documented functions of a file."""

import warnings
from collections.abc import Callable
from typing import Any

from ...runtime.scripts.serving import serve
from .reading import load_readers


def start(settings: dict[str, Any]) -> Callable[[dict[str, str]], dict[Any, Any]]:
    warnings.simplefilter("ignore")
    readers = load_readers(settings)

    def read(request: dict[str, str]) -> dict[Any, Any]:
        reader = readers[request["language"]]
        if "reference" in request:
            return reader.first_signature(request["reference"])
        return reader.documented(request["file"])

    return read


if __name__ == "__main__":
    serve(start)
