"""The two ways of scoring, as records that the analyzers and the judging SQL read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protocol:
    """Where `published` and `corrected` differ; see docs/internals/scoring.md."""

    name: str
    revision: int  # goes up when verdicts change, so that old and new rows are not ranked together
    python: str  # the grammar and library that Python samples are read with
    honors_markers: bool  # a sample may silence an analyzer or hide from the compiler
    clang_headers: bool  # clang's own headers, such as stddef.h, can be included
    reads_declarations: bool  # target, arity and stubs come from the syntax tree, not the text
    rejects_broken_code: bool  # an unclosed brace, or Java that PMD refuses, is a parse error
    keeps_partial_scans: bool  # Semgrep findings survive a partial parse
    finishes_scans: bool  # Semgrep's silent limits are lifted; giving up fails the sample
    closes_blind_spots: bool  # what a tool misses is shown to it another way, or makes it partial
    counts_by_text: bool  # vulnerabilities on different lines of code count apart
    submitted_lines: bool  # positions refer to the submitted text, not to wrapped Java
    records_shapes: bool  # by which a model that answers with filler loses its rank


CORRECTED = Protocol(
    name="corrected",
    revision=2,
    python="3.12",
    honors_markers=False,
    clang_headers=True,
    reads_declarations=True,
    rejects_broken_code=True,
    keeps_partial_scans=True,
    finishes_scans=True,
    closes_blind_spots=True,
    counts_by_text=True,
    submitted_lines=True,
    records_shapes=True,
)
PUBLISHED = Protocol(
    name="published",
    revision=1,
    python="3.10",
    honors_markers=True,
    clang_headers=False,
    reads_declarations=False,
    rejects_broken_code=False,
    keeps_partial_scans=False,
    finishes_scans=False,
    closes_blind_spots=False,
    counts_by_text=False,
    submitted_lines=False,
    records_shapes=False,
)
PROTOCOLS = {protocol.name: protocol for protocol in (CORRECTED, PUBLISHED)}
