"""Finds the `sh` and `python` blocks of a Markdown page, and runs or parses them."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click
from markdown_it import MarkdownIt

from cqbench.cli import cli
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_MARKER = re.compile(r"<!-- not run: (\w.*) -->")
# A block with one of these would reach beyond the test's folder, so it must have the marker.
_NOT_FOR_A_TEST = re.compile(
    r"://|--address|--install|\b(cqbench (fetch|submit)|pip|make|git|docker|kubectl|ray|curl) "
    r"|cqbench fetch$",
    re.MULTILINE,
)
_SHELL_OPERATORS = {"|", "||", "&", "&&", ";", "<", ">", ">>"}


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    why_not_run: str | None


def page_id(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    text = page.read_text()
    for token in MarkdownIt().parse(text):
        if token.type == "fence":
            line = token.map[0]
            marker = _MARKER.fullmatch(text.splitlines()[line - 1].strip())
            yield Block(
                f"{page_id(page)}:{line + 1}", token.info, token.content, marker and marker[1]
            )


def commands_of(block):
    """Each command's text and words. A backslash or an open quote continues it on the next line."""
    command = ""
    for line in block.text.replace("\\\n", "").splitlines(keepends=True):
        command += line
        try:
            words = shlex.split(command, comments=True)
        except ValueError:
            continue
        if words:
            yield command, words
        command = ""
    assert not command, f"{block.place}: a quote is never closed"


def run_page(page):
    """Run a page's examples in order, in the working folder. Returns the Python examples' names."""
    names = {}
    for block in blocks_of(page):
        if block.why_not_run or block.language not in ("sh", "python"):
            continue
        assert not _NOT_FOR_A_TEST.search(block.text), (
            f"{block.place}: put <!-- not run: REASON --> on the line above this block"
        )
        if block.language == "python":
            exec(compile(block.text, block.place, "exec"), names)
        else:
            for command, words in commands_of(block):
                assert not _exit_status(command, words), f"{block.place}: {command}"
    return names


def _exit_status(command, words):
    """A plain `cqbench` command runs in this process, which saves it the imports."""
    if words[0] == "cqbench" and _SHELL_OPERATORS.isdisjoint(words):
        expanded = _shell(f"printf '%s\\0' {command}", stdout=subprocess.PIPE, text=True).stdout
        try:
            return cli(expanded.split("\0")[1:-1], standalone_mode=False)
        except SystemExit as stop:
            return stop.code
    function = f'cqbench() {{ {shlex.quote(sys.executable)} -m cqbench "$@"; }}'
    return _shell(f"{function}\n{command}").returncode


def _shell(script, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-euo", "pipefail", "-c", script]
    return subprocess.run(command, env=os.environ | {"PATH": path}, check=False, **options)


def parse_command(words):
    """Raises `click.UsageError` unless the words after `cqbench` are a valid command line."""
    end = next((n for n, word in enumerate(words) if word in _SHELL_OPERATORS), len(words))
    command, words = cli, words[:end]
    while isinstance(command, click.Group):
        _, command, words = command.resolve_command(click.Context(command), words)
    command.make_context(command.name, words)
