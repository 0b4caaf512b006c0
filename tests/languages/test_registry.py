"""Each language has taken the steps of docs/contributing/adding-a-language.md."""

import ast
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from importlib.util import resolve_name

import pytest

from cqbench.analyzers.analyzer import Analyzer
from cqbench.analyzers.protocols import CORRECTED, PROTOCOLS
from cqbench.analyzers.semgrep_scope import SEMGREP_LANGUAGES
from cqbench.benchmarks.tuple_analysis import function_reader
from cqbench.core.paths import MAPPINGS, PACKAGE, QUERIES
from cqbench.doctor.faulty_samples import score_faulty_sample
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.runtime.supervisor import Supervisor
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.scoring.tables import FINDINGS, VERDICTS
from cqbench.scoring.worker import analyzers_of

each_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=list(LANGUAGES))


def modules_after(statement):
    """The files of the package that a fresh Python has imported after this statement."""
    listing = "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('cqbench.')))"
    printed = subprocess.check_output([sys.executable, "-c", f"import sys; {statement}; {listing}"])
    return {name.removeprefix(f"{PACKAGE}/") for name in printed.decode().split()}


def test_every_folder_is_registered():
    folders = {file.parent.name for file in PACKAGE.glob("languages/*/__init__.py")}
    assert folders - {"scripts"} == set(LANGUAGES)


@each_language
def test_the_record_is_whole(language):
    assert language.name in SEMGREP_LANGUAGES
    assert re.fullmatch("#[0-9a-f]{6}", language.color)
    for field in ("label", "color", "extension"):
        values = [getattr(each, field) for each in LANGUAGES.values()]
        assert values.count(getattr(language, field)) == 1
    for pins in language.packages(CORRECTED).values():
        assert all("==" in pin for pin in pins)


@each_language
@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=list(PROTOCOLS))
def test_the_faulty_sample_is_measured_and_found_out(language, protocol):
    verdict = score_faulty_sample(protocol, language)
    assert (verdict.status, verdict.failure, verdict.vulns_total) == ("nontrivial", None, 1)
    assert bool(verdict.defects_total) == bool(language.defects)


@each_language
def test_the_reader_serves_build(language):
    with closing(Supervisor()) as supervisor:
        reader, request = function_reader(supervisor), {"language": language.name}
        assert reader.ask({**request, "reference": language.faulty_sample})["name"] == "f"
        assert reader.ask({**request, "file": language.faulty_sample}) == {}


@pytest.mark.parametrize("name", DEFECTS)
def test_a_defect_analyzer_has_its_table_and_keys(name):
    defects = DEFECTS[name]
    assert issubclass(analyzers_of(name)[0], Analyzer)
    assert (MAPPINGS / defects.table).is_file()
    assert {"rule", "line", "message", "odc_category"} <= set(defects.finding_keys)
    assert set(defects.finding_keys) <= {*FINDINGS.names, "submitted_line"}


def test_a_language_needs_no_defect_analyzer(monkeypatch):
    language = replace(LANGUAGES["c"], defects=None)
    monkeypatch.delitem(DEFECTS, "c")
    verdict = score_faulty_sample(CORRECTED, language)
    assert (verdict.defects_total, verdict.vulns_total) == (0, 1)
    assert verdict.static_analysis_status == "ok"


def test_the_registry_imports_no_analyzer():
    """`cqbench --help` imports it."""
    assert "runtime/supervisor.py" not in modules_after("import cqbench.languages.registry")


def test_no_other_code_names_a_language():
    folders = ("analyzers", "benchmarks", "cli", "doctor", "reporting", "runtime", "scoring")
    files = [file for name in folders for file in (PACKAGE / name).rglob("*")]
    names = "|".join(LANGUAGES)
    naming = re.compile(rf"""(["'])({names})\1|\.in-({names})\b""")
    assert [
        file
        for file in [*files, *QUERIES.rglob("*")]
        if file.suffix in (".py", ".sql", ".css", ".jinja") and naming.search(file.read_text())
    ] == []


def test_scripts_import_only_scripts():
    for file in PACKAGE.glob("**/scripts/*.py"):
        package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert ".scripts" in resolve_name("." * node.level + (node.module or ""), package)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "cqbench" not in ast.unparse(node), file


def test_the_fingerprint_covers_what_a_worker_runs_and_no_report():
    run = modules_after(
        "from cqbench.scoring.worker import DEFECTS, analyzers_of; [*map(analyzers_of, DEFECTS)]"
    )
    # The pins have a digest of their own, and neither `core` nor `inputs` computes a fact.
    covered = (*Analysis.sources, "core/", "inputs/", "toolchain/", "scoring/__init__.py")
    assert [name for name in run if not name.startswith(covered)] == []
    assert "languages/c/clang.py" in run
    assert not "scoring/report/figures.py".startswith(Analysis.sources)


def test_the_store_has_a_column_for_each_odc_type():
    assert [name for name in VERDICTS.names if name.startswith("def_")] == list(ODC_HEADINGS)
