"""The file that `generate` appends to. It is also the only record of what has been asked."""

import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.ownership import output_file
from cqbench.generation.prompts import Prompt, Prompts, TaskId
from cqbench.generation.replies import Failure, Reply
from cqbench.generation.sampling import Sampling
from cqbench.inputs.records import TABLE_SUFFIXES, Record, json_line

_MARK = {"generated_by": "cqbench"}  # first in every row, so that even half a line is known as ours
_LINE_START = json_line(_MARK).removesuffix(b"}\n")
_ELSEWHERE = "choose another --output."


class AnswersFile:
    def __init__(self, stream: BinaryIO, name: str, prompts: Prompts, sampling: Sampling) -> None:
        self._stream, self._name, self._id_column = stream, name, prompts.id_column
        self._samples = sampling.samples
        self._settings = prompts.columns | {
            "model": sampling.model,
            "system": sampling.system or None,
            "sampling_params": sampling.parameters,
        }
        self._answered: dict[TaskId, int] = defaultdict(int)  # a bit for each sample
        self.failed_before: set[TaskId] = set()
        chosen = self._resume(prompts)
        self.wanted = len(chosen) * sampling.samples
        self.held = sum(self._answered.get(task, 0).bit_count() for task in chosen)

    def missing(self, task: TaskId) -> list[int]:
        answered = self._answered.get(task, 0)
        return [sample for sample in range(self._samples) if not answered >> sample & 1]

    def add(self, prompt: Prompt, sample: int, outcome: Reply | Failure) -> None:
        fields = outcome._asdict() if isinstance(outcome, Reply) else {"error": outcome.message}
        ids = {self._id_column: prompt.task, "sample": sample}
        asked = self._settings | {"prompt_digest": _digest(prompt.text)}
        self._stream.write(json_line(_MARK | ids | fields | asked))
        self._stream.flush()

    def _resume(self, prompts: Prompts) -> set[TaskId]:
        """Check every row before anything is changed. Returns the chosen tasks."""
        digests, chosen = {}, set()
        for prompt in prompts.read():
            digests[prompt.task] = _digest(prompt.text)
            if prompt.is_chosen:
                chosen.add(prompt.task)
        end, conflict, last_line = 0, None, b"\n"
        self._stream.seek(0)
        for number, line in enumerate(self._stream, 1):
            if (row := self._parsed(line, number)) is None:
                break
            end, last_line = end + len(line), line
            task, sample = row.get(self._id_column, ""), row["sample"]
            conflict = conflict or self._conflict(row, digests.get(task), task in chosen)
            if "error" in row:
                self.failed_before.add(task)
            else:
                self._answered[task] |= 1 << sample
        if not self._answered:  # failures alone bind no settings, which may have been their cause
            end, last_line, self.failed_before = 0, b"\n", set()
        elif conflict:
            raise InputError(f"{self._name} {conflict}, or {_ELSEWHERE}")
        self._stream.truncate(end)
        self._stream.seek(end)
        self._stream.write(b"" if last_line.endswith(b"\n") else b"\n")
        return chosen

    def _parsed(self, line: bytes, number: int) -> Record | None:
        """None for a last line that a kill cut short, or that a power cut left as zeros."""
        start = line[: len(_LINE_START)].rstrip(b"\0")
        is_ours = _LINE_START.startswith(start) and (start or number > 1)
        try:
            match json.loads(line):
                case {"generated_by": "cqbench", "sample": int(sample)} as row if sample >= 0:
                    return dict(row)
        except ValueError:
            if is_ours and not line.endswith(b"\n"):
                return None
        if is_ours or number > 1:
            raise InputError(f"{self._name}, line {number} is damaged. Delete that line.")
        raise InputError(
            f"{self._name} is not a file that `generate` wrote. Move it, or {_ELSEWHERE}"
        )

    def _conflict(self, row: Record, asked: str | None, is_chosen: bool) -> str | None:
        for name, ours in self._settings.items():
            if (theirs := row.get(name)) != ours:
                if isinstance(theirs, dict) and isinstance(ours, dict):
                    name = next(key for key in ours | theirs if ours.get(key) != theirs.get(key))
                    ours, theirs = ours.get(name), theirs.get(name)
                return (
                    f"was written with other settings: `{name}` is {quoted(theirs)} there, and "
                    f"{quoted(ours)} now. Give the same settings"
                )
        if row.get("prompt_digest") != asked or asked is None:
            task = quoted(row.get(self._id_column))
            return f"answers other prompts, such as that of {task}. Give the same tasks"
        if is_chosen and row["sample"] >= self._samples:
            return f"was written with a larger -n than {self._samples}. Give at least that -n"
        return None


@contextmanager
def open_answers(output: str, prompts: Prompts, sampling: Sampling) -> Iterator[AnswersFile]:
    """Locked against other runs. A file that is still empty at the end is removed."""
    is_remote = output.startswith("s3://")
    file = None if is_remote else output_file(output, overwrite=True, inputs=prompts.inputs)
    if file is None or file.compression or file.name.endswith(TABLE_SUFFIXES):
        raise InputError("Answers are appended as they come. Give --output a local .jsonl file.")
    path = Path(file.target.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is writing {file}. Wait, or {_ELSEWHERE}") from None
        try:
            yield AnswersFile(stream, str(file), prompts, sampling)
        finally:
            os.fsync(stream.fileno())
            if not os.fstat(stream.fileno()).st_size:
                path.unlink(missing_ok=True)


def _digest(text: str) -> str:
    return digest(text)[:16]
