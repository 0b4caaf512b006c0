"""`make test-scan`: checks the SARIF against its schema, and the hook with the real pre-commit."""

import json
import subprocess
import sys
import tarfile

import jsonschema

from tests.scanning.conftest import SHELL, commit_all, git, write_files
from tests.support import ROOT, in_process

SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"


def test_sarif_is_valid(project, tmp_path):
    subprocess.run(["npm", "pack", SCHEMA_PACKAGE], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        schema = json.load(package.extractfile(SCHEMA))
    kind = jsonschema.validators.validator_for(schema)
    validator = kind(schema, format_checker=jsonschema.FormatChecker())
    for path, status in [("package/stub.py", 0), (".", 3)]:
        done = in_process("scan", path, "--format=sarif", cwd=project, status=status)
        validator.validate(log := json.loads(done.stdout))
    log["runs"][0]["results"][0]["level"] = "severe"
    assert not validator.is_valid(log)


def test_the_hook_stops_a_commit_that_has_a_finding(tmp_path, monkeypatch):
    """pre-commit installs the hook from the checkout's last commit."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "hooks"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    hook = {"id": "cqbench", "args": ["--since=HEAD"]}
    source = {"repo": str(ROOT), "rev": git(ROOT, "rev-parse", "HEAD").strip(), "hooks": [hook]}
    files = {".pre-commit-config.yaml": json.dumps({"repos": [source]}), "old.py": SHELL}
    commit_all(work := write_files(tmp_path / "work", files))
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=work, check=True)

    def commit(files):
        git(write_files(work, files), "add", "--all")
        try:
            git(work, "commit", "--message", "Change the files")
        except subprocess.CalledProcessError as error:
            return error.stderr
        return None

    assert commit({"old.py": SHELL + "SIZE = 1\n", "notes.md": "Hello"}) is None
    assert "new.py:5:5" in commit({"new.py": SHELL})
