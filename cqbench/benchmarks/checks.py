"""What `audit` can tell from a benchmark's files alone, without scoring anything."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from cqbench.benchmarks import release
from cqbench.benchmarks.difficulty import selection_fault
from cqbench.benchmarks.selecting import content_digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location
from cqbench.core.paths import STARTER
from cqbench.core.terminal import counted
from cqbench.inputs.records import Record, read_records
from cqbench.inputs.releases import has_digest
from cqbench.scoring.benchmark import Benchmark, reference_author
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method

_LITERAL = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\\n])*\1|#[^\n]*""")
Verdict = Literal["ok", "skipped", "warning", "FAILED"]


@dataclass
class Check:
    name: str
    verdict: Verdict
    scope: str  # what was looked at
    problems: list[str] = field(default_factory=list)
    remedy: str = ""


class Seen(NamedTuple):
    """What one check looked at, which is empty if there was nothing, and what it found."""

    scope: str
    problems: list[str]


def run_check(name: str, look: Callable[[], Seen], if_bad: Verdict, remedy: str) -> Check:
    """A file that cannot be read fails the check that needs it, and the others still run."""
    try:
        scope, problems = look()
    except InputError as error:
        return Check(name, "FAILED", "could not be checked", [str(error)])
    if problems:
        return Check(name, if_bad, scope, problems, remedy)
    return Check(name, "ok", scope) if scope else Check(name, "skipped", "nothing to check")


class Inspection:
    def __init__(self, benchmark: Benchmark, method: Method) -> None:
        self._benchmark = benchmark
        self._method = method

    def checks(self) -> list[Check]:
        ids = run_check("ids", self._ids, "FAILED", "Take all files from one benchmark.")
        try:
            _ = self._benchmark.tasks
        except InputError:
            return [ids]  # this failed check says why; all the other checks need the tasks
        restore = "Restore these files; `cqbench fetch` gets the official ones."
        drop = "Remove these tasks, or build the benchmark again."
        cut = "A model is not told these tasks' parameters. `cqbench build` writes whole ones."
        unmapped = "Their findings are not counted. To count them, give each an ODC type."
        return [
            run_check("digests", self._digests, "FAILED", restore),
            ids,
            run_check("selection", self._selection, "FAILED", drop),
            run_check("references", self._references, "FAILED", drop),
            run_check("signatures", self._signatures, "warning", cut),
            run_check("mapping", self._mapping, "warning", unmapped),
        ]

    @cached_property
    def _tasks(self) -> list[tuple[Place, Record]]:
        return list(_rows(self._benchmark.tasks_file))

    def _reference_rows(self, folder: str) -> Iterator[tuple[Place, Record]]:
        files = self._benchmark.files_in(folder)
        if author := reference_author(files):
            yield from _rows(files[author])

    def _digests(self) -> Seen:
        benchmark = self._benchmark
        stated = benchmark.manifest().sha256
        files = [(benchmark.folder / name, sha, "manifest's") for name, sha in stated.items()]
        files += [(file, sha, "release's") for file, sha in self._pinned()]
        problems = [
            f"{file}: " + (f"its digest is not the {whose}" if file.exists() else "it is missing")
            for file, digest, whose in files
            if not has_digest(file, digest)
        ]
        contents = {
            row["task_id"]: row.get("content_sha256") for _, row in _rows(benchmark.references_file)
        }
        tasks, compared = {task["task_id"]: task for _, task in self._tasks}, 0
        for place, row in self._reference_rows("baselines"):
            if content := contents.get(task_id := str(row.get("task_id"))):
                compared += 1
                task = tasks[task_id]
                texts = task["signature"].get("text"), task.get("docstring"), row.get("code")
                if content != content_digest(*map(str, texts)):
                    problems.append(f"{place}: {task_id} does not match its `content_sha256`")
        scope = f"{counted(len(files), 'file digest')}, {counted(compared, 'task digest')}"
        return Seen(scope if files or compared else "", problems)

    def _pinned(self) -> Iterator[tuple[Location, str]]:
        """A part of the release has only the rules and mappings in common with it."""
        benchmark, method = self._benchmark, self._method
        if not benchmark.is_official:
            return
        rules, mappings = benchmark.rulebook_files(method.rules, method.mappings)
        whole = len(benchmark.tasks) == release.TASK_COUNT and not benchmark.manifest().made_by
        for name, digest in release.FILES.items():
            top, _, rest = name.partition("/")
            if top != "benchmark":
                yield (mappings / rest if top == "mappings" else rules), digest
            elif whole:
                yield benchmark.folder / rest, digest

    def _ids(self) -> Seen:
        benchmark, problems = self._benchmark, []
        targets, files = benchmark.targets, 2
        complete = benchmark.is_official  # elsewhere, a model may have left a task unanswered
        for folder in ("baselines", "results"):
            for file in benchmark.files_in(folder).values():
                files += 1
                seen: set[str] = set()
                for place, row in _rows(file):
                    task_id = str(row.get("task_id"))
                    if task_id in seen or task_id not in targets:
                        fault = "repeated" if task_id in seen else "not a task"
                        problems.append(f"{place}: {quoted(task_id)} is {fault}")
                    seen.add(task_id)
                # A baseline's code may be for some languages only, as the official `gptoss` is.
                spoken = {targets[task_id].language for task_id in seen & targets.keys()}
                problems += [
                    f"{file}: no row for {quoted(task_id)}"
                    for task_id, target in targets.items()
                    if task_id not in seen
                    and (folder == "results" or (complete and target.language in spoken))
                ]
        return Seen(f"{counted(len(targets), 'task')} in {files} files", problems)

    def _selection(self) -> Seen:
        manifest = self._benchmark.manifest()
        evidenced = [(place, task) for place, task in self._tasks if task.get("difficulty")]
        problems = [
            f"{place}: {task['task_id']}: {fault}"
            for place, task in evidenced
            if (fault := selection_fault(task["stratum"], task["difficulty"], manifest.threshold))
        ]
        scope = f"{counted(len(evidenced), 'task')} with `difficulty`"
        return Seen(scope if evidenced else "", problems)

    def _references(self) -> Seen:
        problems = []
        for place, row in _rows(self._benchmark.references_file):
            metrics, complexity = row["human_metrics"], row.get("human_complexity")
            sizes = {name: metrics[name] for name in ("token_count", "ast_node_count")}
            if complexity is not None:
                sizes |= {name: complexity.get(name) for name in ("nloc", "halstead_v")}
            if metrics.get("strict_nontrivial") is False:
                problems.append(f"{place}: {row['task_id']} is {metrics.get('status')}")
            elif absent := [name for name, size in sizes.items() if not float(size or 0) > 0]:
                problems.append(f"{place}: {row['task_id']} has no positive `{absent[0]}`")
        problems += [
            f"{place}: {row.get('task_id')} is {row.get('status')}"
            for place, row in self._reference_rows("results")
            if not row.get("strict_nontrivial")
        ]
        return Seen(f"{counted(len(self._tasks), 'reference')}, as stored", problems)

    def _signatures(self) -> Seen:
        problems = [
            f"{place}: {task['task_id']} is cut off: {quoted(text)}"
            for place, task in self._tasks
            if _is_cut_off(text := task["signature"].get("text", ""))
        ]
        return Seen(counted(len(self._tasks), "signature"), problems)

    def _mapping(self) -> Seen:
        """cqbench's own tables list each analyzer's rules, so they serve as the catalogue."""
        with Judge(Benchmark.find(STARTER), Method()).database as database:
            known = database.rows("FROM defect_rules WHERE scored ORDER BY language, rule")
        rulebook = self._benchmark.rulebook(self._method.rules, self._method.mappings)
        mapped = {(row["language"], row["rule"]) for row in rulebook.mapping.to_pylist()}
        languages = set(self._benchmark.tasks["language"].unique().to_pylist())
        lacking = defaultdict(list)
        for row in known:
            if row["language"] in languages and (row["language"], row["rule"]) not in mapped:
                lacking[row["language"]].append(row["rule"])
        problems = [
            f"{language}: no type for {counted(len(rules), 'rule')}: {', '.join(rules)}"
            for language, rules in lacking.items()
        ]
        return Seen(counted(len(mapped), "mapped rule"), problems)


def _rows(file: Location) -> Iterator[tuple[Place, Record]]:
    faults = Faults()
    yield from read_records(file, faults)
    faults.check()


def _is_cut_off(signature: str) -> bool:
    bare = _LITERAL.sub("", signature)
    return any(bare.count(left) > bare.count(right) for left, right in ("()", "[]", "{}"))
