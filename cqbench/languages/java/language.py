"""Java's record, for the registry."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cqbench.inputs.replies.syntax import BRACED
from cqbench.languages.java.scripts.wrapping import wrap
from cqbench.languages.record import Defects, Language, Workbook

PMD_VERSION = "7.12.0"


def _rule_url(finding: Mapping[str, Any]) -> str:
    page = f"pmd_rules_java_{finding['tag'].replace(' ', '')}.html#{finding['rule']}"
    return f"https://docs.pmd-code.org/pmd-doc-{PMD_VERSION}/{page.lower()}"


JAVA = Language(
    name="java",
    label="Java",
    color="#d55e00",
    extension="java",
    reply_syntax=replace(BRACED, labels=("java",)),
    seconds_each=0.007,
    warm_up_seconds=3.0,
    faulty_sample="void f(String name) throws Exception {\n    int spare = 1;\n"
    "    Runtime.getRuntime().exec(name);\n}\n",
    faulty_pattern="Runtime.getRuntime().exec(...)",
    packages=lambda _: {"structure": ("tree-sitter-java==0.23.5",)},
    submitted_lines=lambda code: [line.number for line in wrap(code)],
    defects=Defects(
        analyzer="cqbench.languages.java.pmd:Pmd",
        table="pmd.csv",
        workbook=Workbook(
            "java/pmd_odc.xlsx", ("Difetto PMD", "Classificazione ODC"), "de695c2e6ae5"
        ),
        rules_run="PMD's five scored categories",
        has_former_names=True,
        markers="NOPMD|@SuppressWarnings",
        rule_url=_rule_url,
        column_encoding="utf-16-le",
        finding_keys={
            "line": "beginline",
            "column": "begincolumn",
            "end_line": "endline",
            "end_column": "endcolumn",
            "message": "description",
            "rule": "rule",
            "tag": "ruleset",
            "severity": "priority",
            "odc_category": "odc_category",
            "submitted_line": "submitted_line",
        },
        finding_types={"severity": "INT"},
        excluded=(
            "AbstractClassWithoutAbstractMethod",
            "AbstractClassWithoutAnyMethod",
            "AccessorClassGeneration",
            "AvoidDuplicateLiterals",
            "AvoidLiteralsInIfCondition",
            "ClassWithOnlyPrivateConstructorsShouldBeFinal",
            "CloneMethodReturnTypeMustMatchClassName",
            "DataClass",
            "GodClass",
            "LawOfDemeter",
            "MethodWithSameNameAsEnclosingClass",
            "MissingStaticMethodInNonInstantiatableClass",
            "UnusedPrivateMethod",
            "UseLocaleWithCaseConversions",
            "UseUtilityClass",
        ),
    ),
)
