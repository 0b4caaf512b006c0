"""C's record, for the registry."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cqbench.inputs.replies.syntax import BRACED
from cqbench.languages.record import Defects, Language, Workbook


def _rule_url(finding: Mapping[str, Any]) -> str:
    rule = finding["rule"]
    if (warning := rule.removeprefix("clang-diagnostic-")) != rule:
        return f"https://clang.llvm.org/docs/DiagnosticsReference.html#w{warning.lstrip('#')}"
    page = re.sub(r"^(clang-analyzer|[^-]+)-", r"\1/", rule)
    return f"https://clang.llvm.org/extra/clang-tidy/checks/{page}.html"


C = Language(
    name="c",
    label="C",
    color="#009e73",
    extension="c",
    other_extensions=("h",),
    reply_syntax=replace(BRACED, labels=("c", "cpp", "c++", "h")),
    seconds_each=0.025,
    warm_up_seconds=0.0,
    faulty_sample="#include <stdlib.h>\n#include <string.h>\n"
    "int f(char *to, char *from) {\n    strcpy(to, from);\n    return atoi(to);\n}\n",
    faulty_pattern="strcpy(...)",
    packages=lambda _: {"structure": ("tree-sitter-c==0.24.2",)},
    preprocessor="cqbench.languages.c.preprocessor:Preprocessor",
    protocol_difference="clang's own headers",
    id_field="hexsha",
    defects=Defects(
        analyzer="cqbench.languages.c.tidy:ClangTidy",
        table="clang-tidy.csv",
        workbook=Workbook(
            "c/clang_tidy_odc.xlsx", ("Clang-tidy Check", "ODC Defect Type"), "d133f686e178"
        ),
        rules_run="clang-tidy's checks or clang's default warnings",
        markers=r"NOLINT|#\s*pragma.*diagnostic",
        rule_url=_rule_url,
        finding_keys={
            "line": "line",
            "column": "column",
            "severity": "severity",
            "message": "message",
            "rule": "check",
            "odc_category": "odc_category",
        },
        finding_types={"column": "VARCHAR"},
        excluded=(
            "altera-*",
            "android-cloexec-*",
            "clang-analyzer-*",
            "clang-diagnostic-error",
            "cppcoreguidelines-init-variables",
            "cppcoreguidelines-macro-to-enum",
            "fuchsia-default-arguments-declarations",
            "google-readability-casting",
            "misc-include-cleaner",
            "modernize-macro-to-enum",
            "readability-*",
        ),
        never_excluded=("clang-analyzer-core.*", "clang-analyzer-nullability.*"),
        aliased=("bugprone-*", "cert-*", "cppcoreguidelines-*", "google-*", "hicpp-*"),
    ),
)
