"""The prompts for solutions and for test suites, for `suites prompts` and `suites generate`."""

from collections.abc import Iterator

from cqbench.core.errors import InputError
from cqbench.generation.prompts import Prompt, Prompts
from cqbench.suites.problems import Problems
from cqbench.suites.rows import ROLE

# A problem's own prompt ends where its solution begins, which a chat model has to be told.
_SOLUTION_SYSTEM = (
    "Reply with only the Python code that goes where the problem leaves off, in one ```python "
    "block. Do not repeat the code that is given. If your code continues a function, indent it."
)
_SUITE_PROMPT = """\
Write 4 to 10 tests for the Python problem below. Do not solve it.

A test has two snippets of Python. `setup` builds, with its own imports, the variables that a \
solution reads, under the names that the problem uses. The solution runs next, in the same \
namespace. `check` runs last, and raises if `result` is wrong; if the problem asks for a plot, it \
examines pyplot's state instead.

<problem>
{problem}
</problem>

End your reply with the tests, in one block of this form:

```json
{{"tests": [{{"setup": "...", "check": "..."}}]}}
```"""


def problem_prompts(problems: Problems, *, of_tests: bool) -> Prompts:
    def read() -> Iterator[Prompt]:
        for number, problem in problems.by_id.items():
            if not (text := problem.prompt or "").strip():
                raise InputError(f"Problem {number} of {problems.file} has no `prompt`. Add one.")
            yield Prompt(number, _SUITE_PROMPT.format(problem=text) if of_tests else text)

    system, role = (None, ROLE) if of_tests else (_SOLUTION_SYSTEM, "solution")
    return Prompts(read, [problems.file], "instance_id", system, {"role": role})
