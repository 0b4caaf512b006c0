"""Starts one JVM and compiles PMD's rules once, then checks one file at a time for `Pmd`."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jpype

from ....runtime.scripts.serving import serve, well_formed

_CATEGORIES = ("bestpractices", "design", "errorprone", "multithreading", "performance")
_JVM_OPTIONS = (
    "-Dpmd.error_recovery",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Xms128m",
    "-Xmn64m",
    "-XX:+UseTransparentHugePages",
    "-Xmx400m",
    "-Xss8m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
)
# The suppressors that a sample controls. PMD's others are part of a rule's own definition.
_MARKERS = {"//NOPMD", "@SuppressWarnings"}

# The costliest rules run only on text with one of these words, which their XPath needs to match.
_TRIGGERS_READ_IN = "7.12.0"
_TRIGGERS = {
    "AvoidAccessibilityAlteration": ("setAccessible",),
    "AvoidArrayLoops": ("[",),
    "AvoidCalendarDateCreation": ("getTime", "getInstance", "Calendar"),
    "AvoidCallingFinalize": ("finalize",),
    "AvoidPrintStackTrace": ("print",),
    "DoNotCallGarbageCollectionExplicitly": ("gc", "runFinalization"),
    "DoNotTerminateVM": ("exit", "halt"),
    "MutableStaticState": ("static", "interface"),
    "ProperLogger": ("Log",),
    "ReplaceHashtableWithMap": ("Hashtable",),
    "ReplaceVectorWithList": ("Vector",),
    "StringBufferInstantiationWithChar": ("StringBu",),
    "SuspiciousEqualsMethodName": ("equal",),
    "SystemPrintln": ("print",),
    "UnnecessaryBooleanAssertion": ("assertTrue", "assertFalse"),
    "UnnecessaryConversionTemporary": ("toString",),
    "UseNotifyAllInsteadOfNotify": ("notify",),
    "UseStandardCharsets": ("forName",),
    "UseStringBufferLength": ("toString",),
}


def _pmd(name: str) -> Any:
    return jpype.JClass(f"net.sourceforge.pmd.{name}")


def start(settings: dict[str, Any]) -> Callable[[str], dict[str, Any]]:
    prefix = Path(settings["prefix"])
    # PMD resolves a sample's types from its own class path, so this has every jar of PMD's command.
    jars = sorted(map(str, (prefix / "libexec/pmd/lib").glob("*.jar")))
    jvm = prefix / "lib/jvm/lib/server/libjvm.so"
    jpype.startJVM(os.fspath(jvm), *_JVM_OPTIONS, classpath=jars, convertStrings=True)

    java = _pmd("lang.java.JavaLanguageModule").getInstance()
    processor = java.createProcessor(java.newPropertyBundle())
    registry = _pmd("lang.LanguageProcessorRegistry").singleton(processor)
    parser = processor.services().getParser()
    quiet = _pmd("util.log.PmdReporter").quiet()
    triggers = _TRIGGERS if _pmd("PMDVersion").VERSION == _TRIGGERS_READ_IN else {}
    rule_sets = _rule_sets(set(settings["rules"]), triggers)
    file_id = _pmd("lang.document.FileId").fromPathLikeString("CQBenchSubmission.java")
    document, task = _pmd("lang.document.TextDocument"), _pmd("lang.ast.Parser$ParserTask")
    semantics = _pmd("lang.ast.SemanticErrorReporter")
    listener_type = _pmd("reporting.Report$ReportBuilderListener")
    refusals = tuple(_pmd(f"lang.ast.{kind}Exception") for kind in ("Parse", "Lex", "Semantic"))

    gc.freeze()  # JPype runs Python's collector after each of the JVM's collections

    @cache  # compiling a rule's XPath is slow, and a short run needs few of them
    def compiled(words: tuple[str, ...]) -> Any:
        rule_sets[words].initializeRules(registry, quiet)
        return rule_sets[words]

    def check(text: str) -> dict[str, Any]:
        errors = semantics.reportToLogger(quiet)
        try:
            source = document.readOnlyString(text, file_id, java.getDefaultVersion())
            root = parser.parse(task(source, errors, registry))
            if errors.getFirstError() is not None:
                raise errors.getFirstError()
        except (*refusals, _pmd("lang.ast.impl.javacc.MalformedSourceException")) as error:
            is_syntax = not isinstance(error, _pmd("lang.ast.SemanticException"))
            return {
                "refusal": well_formed(str(error.getMessage()).splitlines()[0][:200]),
                "is_valid": settings["closes_blind_spots"] and is_syntax and _javac_parses(text),
            }
        listener = listener_type()
        for words in rule_sets:
            if not words or "\\u" in text or any(word in text for word in words):
                compiled(words).apply(root, listener)
        listener.close()
        report = listener.getResult()
        for broken in report.getProcessingErrors():
            raise RuntimeError(broken.getMsg())  # a rule that broke off may have kept some state
        violations = list(report.getViolations())
        if not settings["honors_markers"]:
            violations += [
                hidden.getRuleViolation()
                for hidden in report.getSuppressedViolations()
                if hidden.getSuppressor().getId() in _MARKERS
            ]
        return {"findings": [_finding(violation) for violation in violations]}

    return check


def _javac_parses(text: str) -> bool:
    """Tells code that is broken from code that PMD's grammar is behind."""
    file = Path("CQBenchSubmission.java")  # in this process's private folder
    file.write_text(text, "utf-8")
    compiler = jpype.JClass("javax.tools.ToolProvider").getSystemJavaCompiler()
    problems = jpype.JClass("javax.tools.DiagnosticCollector")()
    with compiler.getStandardFileManager(problems, None, None) as files:
        sources = files.getJavaFileObjects(file.name)
        compiler.getTask(None, files, problems, None, None, sources).parse()
    return all(str(each.getKind()) != "ERROR" for each in problems.getDiagnostics())


def _rule_sets(wanted: set[str], triggers: dict[str, Any]) -> dict[tuple[str, ...], Any]:
    """The wanted rules, grouped by their trigger words."""
    loader = _pmd("lang.rule.RuleSetLoader")()
    groups: dict[tuple[str, ...], Any] = defaultdict(jpype.JClass("java.util.ArrayList"))
    for category in _CATEGORIES:
        for rule in loader.loadFromResource(f"category/java/{category}.xml").getRules():
            if rule.getName() in wanted and rule.dysfunctionReason() is None:
                groups[triggers.get(rule.getName(), ())].add(rule)
    no_files = jpype.JClass("java.util.List").of()
    create, combined = _pmd("lang.rule.RuleSet").create, _pmd("lang.rule.internal.RuleSets")
    return {
        words: combined(create("", "", "", no_files, no_files, rules))
        for words, rules in groups.items()
    }


def _finding(violation: Any) -> dict[str, Any]:
    rule = violation.getRule()
    return {
        "rule": rule.getName(),
        "line": violation.getBeginLine(),
        "column": violation.getBeginColumn(),
        "end_line": violation.getEndLine(),
        "end_column": violation.getEndColumn(),
        "message": well_formed(violation.getDescription()),
        "severity": str(rule.getPriority().getPriority()),
        "tag": rule.getRuleSetName(),
    }


if __name__ == "__main__":
    serve(start)
