import json
import subprocess

import pytest

from tests.support import in_process


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--no-verify", "--message", "Add the files")


def scanned(folder, *arguments, status=3):
    done = in_process("scan", *arguments, "--format", "json", cwd=folder, status=status)
    return json.loads(done.stdout)


SHELL = "import os\n\n\ndef run(name):\n    os.system(name)\n"
METHOD = "    int size(int given) {\n        int spare = 1;\n        return given + 1;\n    }\n"
# File names and contents as people's tools write them.
PROJECT = {
    "plain.py": SHELL,
    "windows.py": b"\xef\xbb\xbf" + SHELL.replace("\n", "\r\n").encode(),
    "old mac.py": SHELL.replace("\n", "\r"),
    "japanese.py": "# coding: shift_jis\nimport os\n\n\ndef run(名前):\n"
    "    os.chdir('表'); os.system(名前)\n".encode("shift_jis"),
    "odd, 100%: [a](b)\n.py": SHELL,
    "package/__init__.py": "",
    "package/inner/__init__.py": '__all__ = ["uses", "absent"]\n',
    "package/inner/uses.py": "from . import generated\nfrom os import nothing\n",
    "package/constants.py": '"""No function."""\n\nSIZE = 3\n',
    "package/stub.py": "def later():\n    raise NotImplementedError\n",
    "package/sets_a_trap.py": "import pathlib\n\npathlib.Path(__file__).with_name('ran').touch()\n",
    "silenced.py": "# pylint: skip-file\ndef add(seen=[]):  # nosemgrep\n    return seen\n",
    ".pylintrc": "[MAIN]\ndisable=all\n",
    ".semgrepignore": "*\n",
    ".clang-tidy": "Checks: '-*'\n",
    "a/Shape.java": "package a;\n\npublic interface Shape {\n    double area();\n}\n",
    "a/Point.java": "package a;\n\npublic record Point(int x, int y) {\n"
    "    public int sum() {\n        return x + y;\n    }\n}\n",
    "a/Color.java": "package a;\n\npublic enum Color {\n    RED,\n    GREEN\n}\n",
    "a/package-info.java": "/** Shapes. */\n@Deprecated\npackage a;\n",
    "module-info.java": "module shapes {\n    exports a;\n}\n",
    "a/Box.java": "\ufeffpackage a;\n\npublic class Box {\n"
    + METHOD.replace("int spare", "/* \U0001f4e6 */ int spare")
    + "}\n",
    "Bare.java": METHOD,
    "c/parse.h": "#pragma once\n#include <stdlib.h>\n"
    "static inline int parse(const char *text) { return atoi(text); }\n",
    "c/main.c": b'/* caf\xe9 */\n#include "parse.h"\n#include <stddef.h>\n'
    b"int first(void) {\n    const int *none = NULL;\n    return *none;\n}\n",
    "bad/syntax.py": "def broken(:\n",
    "bad/encoding.py": b"name = 'caf\xe9'\n",
    "bad/huge.py": "SIZE = 1\n" * 120_000,
    "bad/hidden.py": "def run():\n    return getattr(__import__('o' + 's'), 'get' + 'cwd')()\n",
}


@pytest.fixture(scope="package")
def project(tmp_path_factory, private_home):
    """Scanned once, so that the tests' own scans come from the cache."""
    folder = write_files(tmp_path_factory.mktemp("project"), PROJECT)
    scanned(folder, ".")
    return folder
