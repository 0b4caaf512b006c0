"""A test suite, as a model's reply holds it and as the data set spells it."""

import json
from typing import NamedTuple

from cqbench.inputs.replies.scanner import scan
from cqbench.inputs.replies.syntax import JSON

_DECODER = json.JSONDecoder()


class Test(NamedTuple):
    setup: str
    check: str


class Suite(NamedTuple):
    """It has tests, or a reason why not."""

    tests: tuple[Test, ...] = ()
    fault: str | None = None

    @property
    def canonical(self) -> str:
        return json.dumps({"tests": [test._asdict() for test in self.tests]})


def suite_in_reply(reply: str) -> Suite:
    """From the last `json` fence. Whether its snippets are Python is for `syntax` to say."""
    blocks = [block for block in scan(reply, JSON).blocks if block.label in JSON.labels]
    return suite_in_json(blocks[-1].code.lstrip()) if blocks else Suite(fault="no json fence")


def suite_in_json(text: str) -> Suite:
    try:
        value, end = _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        return Suite(fault=f"not JSON: {error.msg.removesuffix(' at')} (line {error.lineno})")
    except (ValueError, RecursionError):
        return Suite(fault="not JSON: too deep, or too long a number")
    if text[end:].strip():
        return Suite(fault="not JSON: more follows the first value")
    tests = value.get("tests") if isinstance(value, dict) else None
    if not isinstance(tests, list):
        return Suite(fault="wrong schema: no list `tests`")
    if not tests:
        return Suite(fault="wrong schema: no tests")
    for number, test in enumerate(tests):
        for field in Test._fields:
            if not (isinstance(test, dict) and isinstance(test.get(field), str)):
                return Suite(fault=f"wrong schema: test {number} has no string `{field}`")
    return Suite(tuple(Test(test["setup"], test["check"]) for test in tests))
