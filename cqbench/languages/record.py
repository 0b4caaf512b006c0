"""The `Language` record: all that the rest of cqbench knows about a language.

The command line imports every record, so a record names its analyzers and does not import them.
docs/contributing/adding-a-language.md has the steps for writing one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cqbench.analyzers.protocols import Protocol
from cqbench.analyzers.semgrep_scope import Scope
from cqbench.core.paths import PACKAGE
from cqbench.inputs.replies.syntax import Syntax


@dataclass(frozen=True)
class Workbook:
    """The official benchmark's mapping for a language."""

    path: str  # within a mappings folder
    columns: tuple[str, str]  # the headers of the rule and of its ODC type
    # An official table also names rules that are never run. This digest of just those names lets
    # the table pass the check against the catalogue, also when it is retyped or saved as CSV.
    unrun_digest: str


@dataclass(frozen=True)
class Defects:
    """A language's defect analyzer, and how its findings are counted and written."""

    analyzer: str  # an `Analyzer` class, as `module:name`
    table: str  # the CSV file, in a mappings folder, that gives the rules their ODC types
    rules_run: str  # completes the message "the rule is not among ..."
    markers: str  # a regular expression for the comments that silence the analyzer
    finding_keys: Mapping[str, str]  # a results file's key for each column of `findings`
    rule_url: Callable[[Mapping[str, Any]], str]  # the page on the rule of a row of `findings`
    first_column: int = 1  # the number that the analyzer gives a line's first column
    column_encoding: str = "utf-8"  # its columns count the units of this encoding
    # For `scan`: whether a finding comes only of analyzing the file without its neighbours.
    is_misled: Callable[[Mapping[str, Any], Path], bool] = lambda _finding, _file: False
    finding_types: Mapping[str, str] = field(default_factory=dict)  # SQL types, where they differ
    excluded: tuple[str, ...] = ()  # globs of the rules whose findings are no defects
    never_excluded: tuple[str, ...] = ()  # globs of the exceptions to `excluded`
    aliased: tuple[str, ...] = ()  # globs of the rules that can share one finding with another
    has_former_names: bool = False  # whether a rule's second name in the catalogue is an older one
    workbook: Workbook | None = None


@dataclass(frozen=True)
class Language:
    name: str  # of its folder, in files and flags, and to Semgrep and Pygments
    label: str
    color: str  # in figures
    extension: str
    reply_syntax: Syntax  # by which its code is found in a reply
    # Typical CPU seconds, which balance shards and decide whether Ray is worth starting.
    seconds_each: float
    warm_up_seconds: float
    # `cqbench doctor` expects this code to have a defect, and to match this Semgrep pattern.
    faulty_sample: str
    faulty_pattern: str
    # PyPI pins to install beside a protocol's Python, by group. The reader imports `structure`.
    packages: Callable[[Protocol], Mapping[str, tuple[str, ...]]]
    defects: Defects | None = None  # without an analyzer, no sample has a defect
    other_extensions: tuple[str, ...] = ()  # of files that `scan` takes too
    # A source file's text. Only a comment or a string can hold a stray byte in valid code.
    decode: Callable[[bytes], str] = lambda content: content.decode("utf-8-sig", "replace")
    semgrep_aliases: tuple[str, ...] = ()
    preprocessor: str | None = None  # an `Analyzer` class for what `Reader.to_preprocess` gives
    # If analyzers read a wrapped text: the submitted line of each of its lines, for some code.
    submitted_lines: Callable[[str], list[int]] | None = None
    protocol_difference: str | None = None  # to `audit`, why the protocols find other defects
    id_field: str | None = None  # a field that only this language's source tuples have

    @property
    def folder(self) -> Path:
        return PACKAGE / "languages" / self.name

    @property
    def file_name(self) -> str:
        return f"submission.{self.extension}"

    @property
    def scope(self) -> Scope:
        return Scope(self.name, self.semgrep_aliases, self.file_name)
