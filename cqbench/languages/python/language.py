"""Python's record, for the registry."""

from cqbench.analyzers.protocols import Protocol
from cqbench.languages.python.reply_syntax import PYTHON_SYNTAX
from cqbench.languages.python.source_files import decode, is_misled
from cqbench.languages.record import Defects, Language, Workbook

# A sample can import these and the standard library, and nothing else.
_PYLINT = (
    "pylint==3.3.6",
    "astroid==3.3.11",
    "dill==0.4.1",
    "isort==6.1.0",
    "mccabe==0.7.0",
    "platformdirs==4.12.4",
    "tomlkit==0.15.3",
    "requests==2.34.2",
    "certifi==2026.10.19.post1",
    "charset-normalizer==3.5.3",
    "idna==3.22",
    "urllib3==2.8.1",
)
_RULE_URL = "https://pylint.readthedocs.io/en/stable/user_guide/messages/{severity}/{rule}.html"
_PYLINT_ON_310 = ("tomli==2.5.0", "typing-extensions==4.16.0")


def _packages(protocol: Protocol) -> dict[str, tuple[str, ...]]:
    return {"pylint": _PYLINT + (_PYLINT_ON_310 if protocol.python == "3.10" else ())}


PYTHON = Language(
    name="python",
    label="Python",
    color="#0072b2",
    extension="py",
    reply_syntax=PYTHON_SYNTAX,
    seconds_each=0.008,
    warm_up_seconds=2.0,
    faulty_sample="import os\ndef f(name, seen=[]):\n    os.system(name)\n    return seen\n",
    faulty_pattern="os.system(...)",
    packages=_packages,
    decode=decode,
    semgrep_aliases=("py", "python2", "python3"),
    protocol_difference="Python 3.12",
    defects=Defects(
        analyzer="cqbench.languages.python.pylint:Pylint",
        table="pylint.csv",
        workbook=Workbook("python/pylint_odc.xlsx", ("symbol", "odc_category"), "c50ebc8f4c2d"),
        rules_run="pylint's default checkers",
        markers=r"pylint\s*:",
        rule_url=_RULE_URL.format_map,
        first_column=0,
        is_misled=is_misled,
        finding_keys={
            "severity": "type",
            "line": "line",
            "column": "column",
            "end_line": "endLine",
            "end_column": "endColumn",
            "rule": "symbol",
            "message": "message",
            "tag": "message-id",
            "odc_category": "odc_category",
        },
        excluded=(
            "bad-docstring-quotes",
            "bad-indentation",
            "consider-using-f-string",
            "import-error",
            "invalid-name",
            "missing-final-newline",
            "missing-function-docstring",
            "missing-module-docstring",
            "multiple-statements",
            "no-else-return",
            "no-member",
            "pointless-string-statement",
            "protected-access",
            "redundant-u-string-prefix",
            "syntax-error",
            "undefined-variable",
            "unnecessary-comprehension",
            "unnecessary-semicolon",
        ),
    ),
)
