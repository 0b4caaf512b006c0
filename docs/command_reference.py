"""Writes reference/commands.md from the commands' own help. `make docs-commands` runs this."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from cqbench.cli import SECTIONS

PAGE = Path(__file__).parent / "reference/commands.md"
OPENING = """\
<!-- Written by `make docs-commands` from the help texts in cqbench/cli/. Edit those. -->

# Commands

`cqbench` and `python -m cqbench` are the same. Results go to standard output; progress and messages
go to standard error. A command [changes only its own files](outputs.md).

| exit status | meaning |
|---|---|
| 0 | done |
| 2 | bad input: one message lists the faults by file and line, with remedies |
| 130 | interrupted; the same command resumes |
| 1 | anything else, such as a full disk or a tool that cannot be installed |"""


def reference() -> str:
    parts = [OPENING]
    for heading, commands in SECTIONS.items():
        parts.append(f"## {heading}")
        for command in commands:
            parts += _described(command, f"cqbench {command.name}")
    return "\n\n".join(parts) + "\n"


def _described(command: click.Command, name: str) -> Iterator[str]:
    context = click.Context(command)
    yield f"### `{name}`"
    yield f"```text\n{name} {' '.join(command.collect_usage_pieces(context))}\n```"
    yield _markdown(inspect.cleandoc(command.help))
    if rows := [_row(each, context) for each in command.params if isinstance(each, click.Option)]:
        yield "\n".join(["| option | meaning | default |", "|---|---|---|", *rows])
    if isinstance(command, click.Group):
        for child in command.commands.values():
            yield from _described(child, f"{name} {child.name}")


def _row(option: click.Option, context: click.Context) -> str:
    meaning, _, described_default = option.help.partition("  [default: ")
    extra = option.get_help_extra(context)
    value = "" if option.is_flag else f" {option.make_metavar(context).replace('|', ' or ')}"
    if isinstance(option.type, click.Choice):
        value = ""
        meaning = f"{meaning} One of {', '.join(f'`{each}`' for each in option.type.choices)}."
    defaults = [f"`${variable}`" for variable in extra.get("envvars", ())]
    defaults += [f"`{extra['default']}`"] if "default" in extra else []
    defaults += [described_default.removesuffix("]")] if described_default else []
    defaults += ["required"] if option.required else []
    flags = ", ".join(f"`{flag}{value}`" for flag in option.opts)
    return f"| {flags} | {_markdown(meaning)} | {', else '.join(defaults)} |"


def _markdown(text: str) -> str:
    """Set flags and addresses as code, unless they already are."""
    return re.sub(
        r"`[^`]*`|(--[a-z-]+|\w+://[\w:]*)", lambda m: f"`{m[1]}`" if m[1] else m[0], text
    )


if __name__ == "__main__":
    PAGE.write_text(reference())
