"""Problems for the tests of `cqbench suites`."""

import pytest

from tests.support import (
    write_rows,
)


@pytest.fixture(scope="session")
def doubling(tmp_path_factory):
    """Forty problems that need no library: double `x`."""
    context = (
        "exec_context = 'x = test_input\\n[insert]'\n"
        "def test_execution(solution):\n"
        "    names = {'test_input': 21}\n"
        "    exec(exec_context.replace('[insert]', solution), names)\n"
        "    assert names['result'] == 42\n"
    )
    kinds = [{"library": "ab"[n % 2], "perturbation_type": "Origin"} for n in range(40)]
    rows = [
        {
            "code_context": context,
            "reference_code": "result = 2 * x",
            "metadata": {"problem_id": n, **kind},
        }
        for n, kind in enumerate(kinds)
    ]
    return write_rows(tmp_path_factory.mktemp("problems") / "doubling.jsonl", rows)
