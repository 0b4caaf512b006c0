"""Scores source files with the Judge of a sweep, and returns what was found in each."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.digests import code_key, digest
from cqbench.core.scratch import Scratch
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute
from cqbench.engine.jobs import Resources
from cqbench.engine.results import Results
from cqbench.inputs.staging import Stage
from cqbench.languages.registry import DEFECTS, LANGUAGES
from cqbench.languages.structure import MAX_CODE_BYTES
from cqbench.scanning.changes import Lines
from cqbench.scanning.files import SourceFile
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.benchmark import NoBenchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.listing import Annotation, lines_of
from cqbench.scoring.method import Method
from cqbench.scoring.tables import SAMPLES

_LONE_RETURN = re.compile(r"\r(?!\n)")
_FILES_AT_ONCE = 1000
_SAMPLE_CHARACTERS = 500  # of a file, which cost as much as one typical sample
# The gates that ask whether a task was answered say nothing of a file, which may well be empty.
_STATUSES = """
SELECT
    sample,
    compiles,
    if(status = 'parse_error', status, static_analysis_status) AS status,
    if(status = 'parse_error', array_to_string(diagnostics, '; '), failure) AS reason
FROM judged
"""


class Found(NamedTuple):
    annotation: Annotation
    source: str  # the line that it starts on
    fingerprint: str  # the same after other lines have been added or removed


@dataclass
class Scanned:
    file: SourceFile
    status: str = "ok"  # or `parse_error`, `partial` or `failed`, with a reason
    reason: str | None = None
    compiles: bool | None = None  # alone, if its language's analyzer is a compiler
    findings: list[Found] = field(default_factory=list)

    @property
    def problem(self) -> str | None:
        if self.status == "ok":
            return None
        cause = "it does not parse: " if self.status == "parse_error" else ""
        return f"not fully analyzed: {cause}{self.reason}"


@dataclass(frozen=True)
class _FileAnalysis(Analysis):
    """A sweep's analysis, and so its cache, with the costs of whole files."""

    mean_lengths: Mapping[str, float] = field(default_factory=dict)  # by language
    workers_without_ray = 8  # the analyzers' own processes do nearly all the work on a long file

    def seconds_each(self, language: str) -> float:
        scale = max(1, self.mean_lengths[language] / _SAMPLE_CHARACTERS)
        return scale * super().seconds_each(language)


def scan(
    files: Sequence[SourceFile],
    method: Method,
    resources: Resources,
    changed: Mapping[SourceFile, Lines],
) -> list[Scanned]:
    """In a file that is in `changed`, only the findings on those lines count."""
    scanned = [Scanned(file) for file in files]
    wanted = {n: changed[file] for n, file in enumerate(files) if file in changed}
    lengths: dict[str, dict[str, int]] = defaultdict(dict)  # by language and key
    languages = {file.language for file in files}
    with Scratch() as scratch, Judge(NoBenchmark(), method, languages) as judge:
        stage = Stage(scratch / "files", SAMPLES)
        for number, each in enumerate(scanned):
            try:
                code, returns = _LONE_RETURN.subn("\n", _read(each.file))
            except (OSError, ValueError) as error:
                each.status, each.reason = "failed", getattr(error, "strerror", str(error))
                continue
            if returns:  # git numbers the lines of such a file otherwise
                wanted.pop(number, None)
            language = each.file.language
            lengths[language][key := code_key(language, code)] = len(code)
            row = {"task_id": str(number), "sample": number, "language": language, "key": key}
            stage.add(language, row | {"code": code, "submitted": True}, len(code))
        if not lengths:
            return scanned
        keys = {language: set(own) for language, own in lengths.items()}
        means = {language: fmean(own.values()) for language, own in lengths.items()}
        analysis = _FileAnalysis(**vars(judge.analysis), mean_lengths=means)
        inputs = Inputs(keys, lambda language: stage.batches([language], ["key", "code"]), "Files")
        checkpoints = Checkpoints.in_home(f"scan {Path.cwd()}", scratch)
        results = compute(analysis, inputs, resources, checkpoints, scratch)
        for samples in stage.batches(keys, rows=_FILES_AT_ONCE):
            _record(judge, samples, _own_facts(samples, results, files, wanted), scanned)
        checkpoints.release()
    return scanned


def _read(file: SourceFile) -> str:
    with file.path.open("rb") if file.path else sys.stdin.buffer as stream:
        content = stream.read(MAX_CODE_BYTES + 1)
    if len(content) > MAX_CODE_BYTES:
        raise ValueError(f"it is longer than {MAX_CODE_BYTES:,} bytes")
    code = LANGUAGES[file.language].decode(content)
    code.encode()  # some encodings can spell half of a surrogate pair, which no tool reads
    return code


def _own_facts(
    samples: pa.Table, results: Results, files: Sequence[SourceFile], wanted: Mapping[int, Lines]
) -> pa.Table:
    """A row for each sample, keyed by its number, without the findings that are not to count.

    They go before the counting, or else one of them could stand in for a like one that does count.
    """

    def counts(finding: dict[str, Any], number: int, kind: str) -> bool:
        file, place = files[number], finding["submitted"] or finding
        if kind == "defects" and file.path and DEFECTS[file.language].is_misled(finding, file.path):
            return False
        first, last = place["line"], place["end_line"] or place["line"]
        return number not in wanted or any(
            first < r.stop and last >= r.start for r in wanted[number]
        )

    facts = results.get(samples["key"].to_pylist())
    facts = facts.take(pc.index_in(samples["key"], facts["key"]))
    own = {"key": samples["task_id"]}
    for kind in ("defects", "vulnerabilities"):
        listed = zip(samples["sample"].to_pylist(), facts[kind].to_pylist(), strict=True)
        kept = [found and [f for f in found if counts(f, number, kind)] for number, found in listed]
        own[kind] = pa.array(kept, facts[kind].type)
    return pa.table({name: own.get(name, facts[name]) for name in facts.column_names})


def _record(judge: Judge, samples: pa.Table, facts: pa.Table, scanned: list[Scanned]) -> None:
    samples = samples.drop_columns("key").append_column("key", facts["key"])
    judged = judge.judge(samples, facts, verdicts=_STATUSES)
    for row in judged["verdicts"].to_pylist():
        each = scanned[row["sample"]]
        each.status, each.reason, each.compiles = row["status"], row["reason"], row["compiles"]
    rows: dict[int, list[dict[str, Any]]] = {}
    for row in judged["findings"].drop_columns("reported").to_pylist():
        rows.setdefault(row["sample"], []).append(row)
    for number, code in zip(samples["sample"].to_pylist(), samples["code"], strict=True):
        if number in rows:
            each, lines = scanned[number], lines_of(code.as_py())
            each.findings = list(_found(each.file, rows[number], lines, judge.rulebook.urls))


def _found(
    file: SourceFile, rows: list[dict[str, Any]], lines: list[str], urls: Mapping[str, str]
) -> Iterator[Found]:
    annotations = [Annotation.of(row, lines, urls.get(row["rule"])) for row in rows]
    # A line is known by its text, and by how many lines above it have the same.
    texts = [line.strip() for line in lines]
    on_line: Counter[tuple[str, int]] = Counter()
    name, above, counted = file.name, Counter[str](), 0
    for each in sorted(annotations, key=lambda each: (each.line, each.column, each.rule)):
        above.update(texts[counted : each.line])
        text, counted = texts[each.line - 1], each.line
        on_line[each.rule, each.line] += 1
        identity = name, each.rule, text, above[text], on_line[each.rule, each.line]
        yield Found(each, lines[each.line - 1], digest(*identity)[:32])
