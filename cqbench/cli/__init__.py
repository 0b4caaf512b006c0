"""The command line: one module a command, each importing its work only when it runs."""

import errno
import io
import os
import signal
import sys
from importlib import import_module

import click

from cqbench import __version__
from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.interrupts import Interrupts
from cqbench.core.terminal import tell

# The module of every command, under its heading in `--help` and in the command reference.
_MODULES = {
    "Get started": ["demo", "doctor"],
    "Score models": ["generate", "prompts", "validate", "sweep", "evaluate", "submit"],
    "Check source files": ["scan"],
    "Train against the score": ["serve"],
    "Read the results": [
        "view",
        "show",
        "diff",
        "report",
        "study",
        "sql",
        "compare",
        "subset_results",
    ],
    "Look after a store and the cache": ["store", "cache"],
    "Get or make a benchmark": ["fetch", "subset", "build", "audit"],
    "Judge test suites": ["suites"],
}
SECTIONS: dict[str, list[click.Command]] = {
    heading: [import_module(f"{__name__}.{module}").command for module in modules]
    for heading, modules in _MODULES.items()
}


class _SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, commands in SECTIONS.items():
            rows = [(f"{each.name:{width}}", each.get_short_help_str(100)) for each in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_SectionedGroup,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="cqbench")
def cli() -> None:
    """Score model-written code by the CQBench definition, and judge model-written test suites.

    New here? Run `cqbench demo`.
    """


def _run() -> int | None:
    interrupts = Interrupts()
    try:
        status: int | None = cli(prog_name="cqbench", standalone_mode=False)
        if not sys.stdout.closed:
            sys.stdout.flush()  # here, so that a reader who has left is no traceback at exit
    except BaseException:
        if interrupts.came:  # DuckDB, Ray and half-done imports each make it an error of their own
            interrupts.ignore()
            raise click.Abort from None
        raise
    return status


def _open_closed_streams() -> None:
    """Otherwise the next file to be opened would take the place of a closed standard stream."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))


def main() -> None:
    """Exit status: 0 done, 2 bad input, 130 interrupted, 1 anything else that went wrong."""
    _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's name, in any locale
    try:
        sys.exit(_run())
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        tell("Interrupted. Run the same command again to resume.")
        sys.exit(130)
    except CqbenchError as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except ModuleNotFoundError as error:
        tell(
            f"Error: scoring needs `{error.name}`. Install cqbench with its extra: pip install "
            "'.[analysis]'"
        )
        sys.exit(1)
    except BrokenPipeError:  # as under `| head`, which is no fault to report
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        tell(
            f"Error: {error}"
            + "\nFree some disk space and run the same command again to resume." * full
        )
        sys.exit(1)
