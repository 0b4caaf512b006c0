"""Computes the twelve complexity metrics of each function that lizard finds, for `structure`."""

import math
from functools import cache
from typing import Any

import lizard
from pygments.token import Keyword, Literal, Name, Operator, Punctuation

from .lexing import Token, lex
from .reading import Reader
from .shapes import shape


def complexity(reader: Reader, code: str, for_lizard: str) -> dict[str, Any]:
    detected = lizard.analyze_file.analyze_source_code(reader.file_name, for_lizard).function_list
    lines = code.splitlines()
    lexed: list[list[Token]] = []
    computable = [
        (function, metrics)
        for function in detected
        if (metrics := _metrics(reader, function, lines, lexed))
    ]
    nested = _nested_spans({(f.start_line, f.end_line) for f, _ in computable})
    return {
        "complexity_status": "ok" if detected else "no_functions_detected",
        "function_count_detected": len(detected),
        "shape": shape(lexed) if reader.protocol["records_shapes"] else None,
        "functions": [
            {"name": f.name, "nested": (f.start_line, f.end_line) in nested, **metrics}
            for f, metrics in computable
        ],
    }


def _nested_spans(spans: set[tuple[int, int]]) -> set[tuple[int, int]]:
    nested, reach = set(), 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end <= reach:
            nested.add((start, end))
        reach = max(reach, end)
    return nested


def _metrics(
    reader: Reader, function: Any, lines: list[str], lexed: list[list[Token]]
) -> dict[str, float] | None:
    """Adds the function's tokens to `lexed`, since lexing costs too much to do twice."""
    if not 1 <= function.start_line <= function.end_line <= len(lines) or function.nloc <= 0:
        return None
    snippet = reader.snippet("\n".join(lines[function.start_line - 1 : function.end_line]))
    tokens = lex(reader.language, snippet)
    lexed.append(tokens)
    operators, operands = _halstead_terms(tokens)
    if not operators or not operands:
        return None

    distinct_operators, distinct_operands = len(set(operators)), len(set(operands))
    volume = (len(operators) + len(operands)) * math.log2(distinct_operators + distinct_operands)
    difficulty = (distinct_operators / 2) * (len(operands) / distinct_operands)
    ccn = function.cyclomatic_complexity
    index = 171 - 5.2 * math.log(max(volume, 1)) - 0.23 * ccn - 16.2 * math.log(function.nloc)
    return {
        "nloc": function.nloc,
        "ccn": ccn,
        "parameter_count": function.parameter_count,
        "max_nesting_depth": reader.nesting(snippet, tokens),
        "distinct_operators": distinct_operators,
        "total_operators": len(operators),
        "distinct_operands": distinct_operands,
        "total_operands": len(operands),
        "halstead_volume": volume,
        "halstead_difficulty": difficulty,
        "halstead_effort": volume * difficulty,
        "maintainability_index": max(0.0, index * 100 / 171),
    }


def _halstead_terms(tokens: list[Token]) -> tuple[list[str], list[str]]:
    terms: tuple[list[str], list[str], list[str]] = ([], [], [])
    for kind, text in tokens:
        if text.strip():
            terms[_role(kind)].append(text)
    return terms[:2]


@cache
def _role(kind: Any) -> int:
    """0 for an operator, 1 for an operand, 2 for neither."""
    if kind in Keyword or kind in Operator or kind in Punctuation:
        return 0
    return 1 if kind in Name or kind in Literal else 2
