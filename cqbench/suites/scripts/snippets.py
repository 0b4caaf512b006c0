"""Tells `suites.syntax` which snippets of test suites do not parse."""

import ast
import warnings
from functools import lru_cache

from ...runtime.scripts.serving import describe, serve


@lru_cache(maxsize=4096)  # the samples of a problem have much in common
def syntax_fault(snippet: str) -> str | None:
    try:
        ast.parse(snippet)
    except SyntaxError as error:
        return describe(SyntaxError(f"{error.msg} (line {error.lineno})"))
    except (ValueError, RecursionError, MemoryError) as error:
        return describe(error)
    return None


def faults_of(snippets: list[str]) -> dict[str, list[str | None]]:
    return {"faults": list(map(syntax_fault, snippets))}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve(lambda _: faults_of)
