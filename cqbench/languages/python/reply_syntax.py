"""What the reply reader must know of Python."""

import re

from cqbench.inputs.replies.syntax import (
    IDENTIFIER,
    QUOTED,
    REST_OF_LINE,
    TEXT_BLOCK,
    Provides,
    Syntax,
)


def _provides(statement: str) -> Provides:
    if found := re.match(rf"(?:@.*\s+)*?(?:async\s+)?(?:def|class)\s+({IDENTIFIER})", statement):
        return Provides(frozenset(found.groups()))
    imports = re.findall(r"(?:^|;)\s*(?:from +\S+ +)?import +(\([^)]*|.*)", statement, re.MULTILINE)
    if imports and statement.startswith(("import", "from", "try")):
        clauses = (clause.split() for each in imports for clause in each.lstrip("(").split(","))
        names = frozenset(words[-1].partition(".")[0] for words in clauses if words)
        return Provides(names, is_wildcard="*" in names or "__future__" in statement)
    assigned = re.match(r"([\w, ]+)(?::[^=\n]+)?=(?!=)", statement)
    return Provides(
        frozenset(re.findall(IDENTIFIER, assigned[1] if assigned else "")), is_variable=True
    )


def _completed(signature: str, text: str) -> str | None:
    if re.match(r"(?: *->[^:\n]*)?:[ \t\r]*\n", text):
        return signature.rstrip(":") + text
    is_body = re.match(r"(?:[ \t\r]*\n)*+(?:\t| {2})\s*\S", text)  # prose may begin with one space
    return f"{signature.rstrip(':')}:\n" + text.removeprefix("\n") if is_body else None


PYTHON_SYNTAX = Syntax(
    labels=("python", "python3", "py", "py3"),
    strings="|".join([TEXT_BLOCK, TEXT_BLOCK.replace('"', "'"), QUOTED]),
    comments=f"#{REST_OF_LINE}",
    first_words=r"(?:async )?def \w+ ?[(\[]|class \w+ ?[(:]|import \w|from [\w.]+ import |@\w"
    r'''|"""|\'\'\'|[\w.]+ = ''',
    before_name=r"^[ \t]*(?:async[ \t]+)?def[ \t]+",
    after_name=r"[ \t]*[(\[]",
    boundary=r"[^\s\\][ \t\r]*+\n(?=(?:[ \t\r]*+\n)*+(?!(?:else|elif|except|finally)\b)\S)",
    provides=_provides,
    completed=_completed,
)
