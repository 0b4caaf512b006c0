"""What `cqbench scan` finds in whole files, and how it says so."""

import json
import subprocess
from urllib.parse import unquote

import pytest

from tests.scanning.conftest import PROJECT, SHELL, commit_all, git, scanned, write_files
from tests.support import ROOT, command_line, in_process

pytestmark = pytest.mark.slow
SHELL_RULE = "python.shell-command"


def places(output):
    return [(f["path"], f["rule"], f["line"], f["column"]) for f in output["findings"]]


def test_whole_files_have_their_own_findings_and_no_others(project):
    output = scanned(project, ".")
    assert places(output) == [
        ("Bare.java", "UnusedLocalVariable", 2, 13),
        ("a/Box.java", "UnusedLocalVariable", 5, 21),
        ("c/main.c", "clang-analyzer-core.NullDereference", 6, 12),
        ("c/parse.h", "cert-err34-c", 3, 52),
        ("japanese.py", SHELL_RULE, 6, 20),
        ("odd, 100%: [a](b)\n.py", SHELL_RULE, 5, 5),
        ("old mac.py", SHELL_RULE, 5, 5),
        ("package/inner/__init__.py", "undefined-all-variable", 1, 20),
        ("package/inner/uses.py", "no-name-in-module", 2, 1),
        ("plain.py", SHELL_RULE, 5, 5),
        ("silenced.py", "dangerous-default-value", 2, 1),
        ("windows.py", SHELL_RULE, 5, 5),
    ]
    assert {file["path"]: file["status"] for file in output["files"] if file["reason"]} == {
        "bad/encoding.py": "failed",
        "bad/hidden.py": "partial",
        "bad/huge.py": "failed",
        "bad/syntax.py": "parse_error",
    }
    assert len(output["files"]) == sum(not name.startswith(".") for name in PROJECT)
    assert not list(project.rglob("ran"))


@pytest.mark.parametrize(
    ("paths", "status"),
    [
        (["package/__init__.py", "package/stub.py", "a/Shape.java"], 0),
        (["plain.py", "bad"], 3),
        *(([name], 1) for name in ("bad/hidden.py", "bad/huge.py", "bad/syntax.py")),
        (["absent.py"], 2),
        ([".pylintrc"], 2),
        (["plain.py", "--exclude", "*.py"], 0),
    ],
)
def test_exit_status(project, paths, status):
    done = in_process("scan", *paths, cwd=project, status=status)
    assert ("not fully analyzed" in done.stdout) == any("bad" in path for path in paths)


def test_each_finding_is_drawn_under_its_line(project):
    done = in_process("scan", "japanese.py", "silenced.py", cwd=project, status=3)
    assert done.stdout.splitlines() == [
        "japanese.py:6:20",
        "6 |     os.chdir('表'); os.system(名前)",
        "  |                     ^^^^^^^^^^^^^^^ python.shell-command (CWE-78, high severity)",
        "  = A shell runs a command built at run time. Pass a list of arguments, without a shell.",
        "  = https://cwe.mitre.org/data/definitions/78.html",
        "",
        "silenced.py:2:1",
        "2 | def add(seen=[]):  # nosemgrep",
        "  | ^^^^^^^ dangerous-default-value (Assignment)",
        "  = Dangerous default value [] as argument",
        "  = https://pylint.readthedocs.io/en/stable/user_guide/messages/warning/"
        "dangerous-default-value.html",
        "",
    ]
    assert "starter's few security rules" in done.stderr
    assert done.stderr.endswith("1 defect and 1 vulnerability in 2 of 2 files.\n")


def test_sarif_and_github_have_each_finding_and_each_unfinished_file(project):
    output = scanned(project, ".")
    [run] = json.loads(in_process("scan", ".", "--format=sarif", cwd=project, status=3).stdout)[
        "runs"
    ]
    rules, results = run["tool"]["driver"]["rules"], []
    for result in run["results"]:
        [location] = (each["physicalLocation"] for each in result["locations"])
        region, path = location["region"], unquote(location["artifactLocation"]["uri"])
        rule = rules[result["ruleIndex"]]["id"]
        results.append((path, rule, region["startLine"], region["startColumn"]))
    assert results == places(output)
    assert len({each["partialFingerprints"]["cqbench/v1"] for each in run["results"]}) == 12
    [invocation] = run["invocations"]
    assert not invocation["executionSuccessful"]
    assert len(invocation["toolExecutionNotifications"]) == 4

    lines = in_process("scan", ".", "--format=github", cwd=project, status=3).stdout.splitlines()
    assert len(lines) == 12 + 4
    assert (
        "::error title=python.shell-command (CWE-78%2C high severity),"
        "file=odd%2C 100%25%3A [a](b)%0A.py,line=5,endLine=5,col=5,endColumn=20::A shell runs"
    ) in "\n".join(lines)


def test_standard_input(project):
    command = command_line("scan", "-", "--language", "python", "--format", "json")
    done = subprocess.run(command, input=SHELL.encode(), capture_output=True, check=False)
    assert (done.returncode, places(json.loads(done.stdout))) == (3, [("-", SHELL_RULE, 5, 5)])
    assert "--language" in in_process("scan", "-", status=2).stderr


def test_since_reports_changed_lines_and_fingerprints_outlive_them(project, tmp_path):
    kept = {"same.py": SHELL, "moved.py": SHELL + "# moved\n", 'é "x".py': SHELL}
    write_files(tmp_path, kept | {".gitattributes": "*.py -diff\n"})
    commit_all(tmp_path)
    assert scanned(tmp_path, ".", "--since", "HEAD", status=0) == {"findings": [], "files": []}
    [before] = scanned(tmp_path, 'é "x".py')["findings"]

    git(tmp_path, "mv", "moved.py", "renamed.py")
    again = f'"""\n++ same.py\n"""\n{SHELL}\n\ndef again(name):\n    os.system(name)\n'
    write_files(tmp_path, {'é "x".py': again, "new/untracked.py": SHELL})
    git(tmp_path, "config", "diff.external", "touch ran")
    git(tmp_path, "config", "core.fsmonitor", "touch ran")
    output = scanned(tmp_path / "new", "..", "--since", "HEAD")
    assert places(output) == [
        ('../é "x".py', SHELL_RULE, 12, 5),
        ("untracked.py", SHELL_RULE, 5, 5),
    ]
    assert not (tmp_path / "ran").exists()

    [after] = scanned(tmp_path, 'é "x".py')["findings"]
    assert (after["line"], after["fingerprint"]) == (8, before["fingerprint"])
    for revision in ("absent", "--output=x"):
        done = in_process("scan", ".", f"--since={revision}", cwd=tmp_path, status=2)
        assert "names no revision" in done.stderr
    assert "no git repository" in in_process("scan", project, "--since=HEAD", status=2).stderr


def test_pyproject_gives_defaults_relative_to_itself(project, tmp_path):
    rules = (ROOT / "benchmark/rules/semgrep.yaml").read_text().replace(SHELL_RULE, "own.shell")
    table = '[tool.cqbench]\nrules = "ci/rules.yaml"\nexclude = ["/src/made.py"]\n'
    files = {"ci/rules.yaml": rules, "src/a.py": SHELL, "src/made.py": SHELL}
    write_files(tmp_path, files | {"pyproject.toml": table, "src/pyproject.toml": "[tool.other]"})
    assert places(scanned(tmp_path / "src", ".")) == [("a.py", "own.shell", 5, 5)]
    flag = ["--rules", ROOT / "benchmark/rules/semgrep.yaml"]
    assert places(scanned(tmp_path / "src", ".", *flag)) == [("a.py", SHELL_RULE, 5, 5)]
    for text, cause in [(table.replace("rules =", "rule ="), "tool.cqbench.rule"), ("[", "TOML")]:
        write_files(tmp_path, {"pyproject.toml": text})
        assert cause in in_process("scan", ".", cwd=tmp_path, status=2).stderr
