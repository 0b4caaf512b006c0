import gc
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cqbench.cli import options
from cqbench.languages.registry import LANGUAGES

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources


@click.command("scan")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    show_default=True,
    help="`github` writes annotations for GitHub Actions.",
)
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out what matches, written as in .gitignore; may be repeated.",
)
@click.option("--since", metavar="REF", help="Only lines changed since this git revision.")
@click.option(
    "--language",
    type=click.Choice(LANGUAGES),
    help="That of standard input and of files with another extension, and the only one in folders.",
)
@click.option("--rules", metavar="FILE", help="Semgrep rules, in place of the default ones.")
@click.option("--mappings", metavar="FOLDER", help="ODC tables, in place of the default ones.")
@options.resources
def command(
    paths: tuple[str, ...],
    output_format: str,
    exclude: tuple[str, ...],
    since: str | None,
    language: str | None,
    rules: str | None,
    mappings: str | None,
    resources: "Resources",
) -> int:
    """Find the defects and vulnerabilities in source files.

    Each PATH is a file, a folder, or - for standard input. None of the code is run. The exit status
    is 3 with findings, or else 1 if a file could not be fully analyzed, or else 0.
    """
    gc.set_threshold(100_000)  # or else collecting takes a large part of a scan from the cache
    from cqbench.core.terminal import tell
    from cqbench.scanning.changes import changed_lines
    from cqbench.scanning.files import find_files
    from cqbench.scanning.formats import FORMATS, summary
    from cqbench.scanning.scan import scan
    from cqbench.scanning.settings import read_settings
    from cqbench.scoring.method import Method

    settings = read_settings(Path.cwd())
    method = Method(
        rules=settings.path(settings.rules) if rules is None else rules,
        mappings=settings.path(settings.mappings) if mappings is None else mappings,
    )
    files, changed = find_files(paths, language, exclude, settings), {}
    if since is not None:
        changed = changed_lines(files, since)
        files = [file for file in files if file in changed]
    scanned = scan(files, method, resources, changed) if files else []
    for piece in FORMATS[output_format](scanned):
        click.echo(piece, color=False if os.environ.get("NO_COLOR") else None)
    tell(summary(scanned))
    if any(each.findings for each in scanned):
        return 3
    return 1 if any(each.problem for each in scanned) else 0
