"""For `build`: a reference's signature, or the documented functions of a file."""

import warnings
from collections.abc import Callable
from typing import Any

from . import braced_functions, python_functions
from .serving import UnfinishedError, describe, serve


def start(protocol: dict[str, Any]) -> Callable[[dict[str, str]], dict[Any, Any]]:
    warnings.simplefilter("ignore")

    def read(request: dict[str, str]) -> dict[Any, Any]:
        language = request["language"]
        if "reference" in request:
            if language == "python":
                return python_functions.first_signature(request["reference"], protocol)
            return braced_functions.first_signature(language, request["reference"])
        if language != "python":
            return braced_functions.documented(language, request["file"])
        try:
            return python_functions.documented(request["file"])
        except (SyntaxError, ValueError) as error:
            raise UnfinishedError(describe(error)) from None

    return read


if __name__ == "__main__":
    serve(start)
