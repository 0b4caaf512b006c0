"""Judges a batch of analyzed tuples, and keeps those that queries/benchmarks/build/ selects."""

import hashlib
import json
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.benchmarks.prompts import prompt_for
from cqbench.benchmarks.references import UNMEASURED, reference_row
from cqbench.core.digests import code_key
from cqbench.inputs.records import Record
from cqbench.scoring.judging import SAMPLE_COLUMNS, Judge
from cqbench.scoring.tables import SAMPLES
from cqbench.scoring.tasks import task_table
from cqbench.store.database import view_statements

_TUPLES = pa.schema(
    {
        "task_id": pa.string(),
        "documented": pa.bool_(),
        "content": pa.string(),
        "has_tests": pa.bool_(),
    }
)
_NO_SIGNATURE: Record = {"text": "", "name": "", "arity": None}


@dataclass(frozen=True)
class Selection:
    version: str
    threshold: int
    keep_all: bool


class Kept(NamedTuple):
    task: Record
    reference: Record
    codes: dict[str, str]


class Selected(NamedTuple):
    kept: list[Kept]
    dropped: list[Record]
    facts: pa.Table
    failed_outputs: int


def content_digest(signature: str, docstring: str, code: str) -> str:
    """A reference's `content_sha256`. Tasks with the same one are duplicates."""
    text = f"{signature}\n{docstring}\n{code}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def samples_of(tasks: list[Kept]) -> pa.Table:
    rows = [
        {
            "model": author,
            "task_id": task["task_id"],
            "sample": 0,
            "submitted": True,
            "key": code_key(task["language"], code),
        }
        for task, _, codes in tasks
        for author, code in codes.items()
    ]
    return pa.Table.from_pylist(rows, SAMPLES).select(SAMPLE_COLUMNS)


class Selector:
    def __init__(self, judge: Judge, selection: Selection) -> None:
        self._version = selection.version
        self._database = database = judge.database
        settings = pa.table({"threshold": [selection.threshold], "keep_all": [selection.keep_all]})
        database.register(settings=settings, tuples=_TUPLES.empty_table())
        database.connection.execute("CREATE TABLE earlier_tasks (content TEXT)")
        database.connection.execute(view_statements("benchmarks/build"))

    def select(self, tuples: pa.Table, analyzed: pa.Table) -> Selected:
        database = self._database
        signatures = dict(
            zip(*analyzed.select(["key", "signature"]).to_pydict().values(), strict=True)
        )
        drafts = [self._draft(row, signatures[row["key"]]) for row in tuples.to_pylist()]
        facts = _distinct(pa.Table.from_struct_array(pc.list_flatten(analyzed["facts"])))
        database.register(samples=samples_of(drafts), facts=facts)

        # Outputs are judged against the reference's sizes, so those are measured first.
        database.register(tasks=task_table(draft[:2] for draft in drafts))
        for draft, sizes in zip(drafts, database.rows("FROM reference_sizes"), strict=True):
            draft.reference.update(reference_row(sizes))
        described = [
            {
                "task_id": task["task_id"],
                "documented": bool(task["docstring"]),
                "has_tests": "tests" in task,
                "content": reference["content_sha256"],
            }
            for task, reference, _ in drafts
        ]
        database.register(
            tasks=task_table(draft[:2] for draft in drafts),
            tuples=pa.Table.from_pylist(described, _TUPLES),
        )
        decisions = database.query("FROM selection")
        database.register(decisions=decisions)
        database.connection.execute(
            "INSERT INTO earlier_tasks SELECT content FROM decisions WHERE reason IS NULL"
        )

        kept, dropped = [], []
        for draft, decision in zip(
            drafts, decisions.to_pylist(maps_as_pydicts="strict"), strict=True
        ):
            if decision["reason"]:
                dropped.append({name: decision[name] for name in ("task_id", "reason", "detail")})
                continue
            draft.task["stratum"] = decision["stratum"]
            if decision["difficulty"]:
                draft.task["difficulty"] = decision["difficulty"]
            kept.append(draft)
        return Selected(kept, dropped, facts, pc.sum(decisions["failed_outputs"]).as_py())

    def _draft(self, source: Record, signature: Record | None) -> Kept:
        given = json.loads(source["given"])
        signature = (signature or _NO_SIGNATURE) | given.pop("signature", {})
        task = {
            "benchmark_version": self._version,
            **{name: source[name] for name in ("task_id", "language", "source_id", "docstring")},
            "stratum": None,
            "signature": signature,
            "prompt": prompt_for(source["language"], signature["text"], source["docstring"]),
            **given,
        }
        content = content_digest(signature["text"], source["docstring"], source["codes"][0])
        reference = {"task_id": source["task_id"], **UNMEASURED, "content_sha256": content}
        return Kept(task, reference, dict(zip(source["authors"], source["codes"], strict=True)))


def _distinct(facts: pa.Table) -> pa.Table:
    return facts.take(pc.index_in(pc.unique(facts["key"]), facts["key"]))
