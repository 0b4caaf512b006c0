"""Writes a benchmark's prompts as the request files of batch runners, for `cqbench prompts`."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import add, gt
from typing import NamedTuple

from pyarrow import fs

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.core.ownership import output_file
from cqbench.core.terminal import counted
from cqbench.inputs.formats.batches import request_id
from cqbench.inputs.records import Record, json_line, read_records, well_formed
from cqbench.scoring.benchmark import Benchmark

# The most requests and bytes that a vendor takes in one batch.
BATCH_LIMITS = {"openai": (50_000, 200_000_000), "anthropic": (100_000, 256_000_000)}
_UNLIMITED = sys.maxsize
_TOKEN = re.compile(rb" ?[a-z]{1,3}|.", re.DOTALL)
_TOKENS_AROUND_A_MESSAGE = 16  # the chat template's
_SUFFIX = re.compile(r"(\.[A-Za-z]+)?\.gz$|\.[A-Za-z]+$")  # the `.1` of `gpt-4.1` is none


class _Size(NamedTuple):
    requests: int
    bytes: int
    tokens: int


def prompt_for(language: str, signature: str, docstring: str) -> str:
    """In the official format, so that scores on any benchmark answer the same question."""
    return (
        f"Implement the following {language} function. Return code only. "
        "Preserve the required function name and parameters.\n\n"
        f"Signature:\n{signature}\n\nSpecification:\n{docstring}"
    )


@dataclass(frozen=True)
class Batch:
    runner: str
    model: str
    samples: int
    max_tokens: int
    temperature: float | None = None
    system: str | None = None
    max_batch_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.runner == "anthropic" and self.temperature is not None:
            raise InputError(
                "Anthropic's request type has no temperature. Leave out --temperature."
            )

    def input_tokens(self, prompt: str) -> int:
        """A high estimate: a token for up to three lowercase letters, or for any other byte."""
        messages = (well_formed(text).encode() for text in (self.system, prompt) if text)
        return sum(len(_TOKEN.findall(text)) + _TOKENS_AROUND_A_MESSAGE for text in messages)

    def request(self, custom_id: str, prompt: str) -> Record:
        messages = [{"role": "user", "content": prompt}]
        # OpenAI's reasoning models refuse the older name.
        limit = "max_completion_tokens" if self.runner == "openai" else "max_tokens"
        body: Record = {"model": self.model, limit: self.max_tokens, "messages": messages}
        if self.temperature is not None:
            body["temperature"] = self.temperature
        if self.runner == "anthropic":
            system = {"system": self.system} if self.system else {}
            return {"custom_id": custom_id, "params": body | system}
        if self.system:
            messages.insert(0, {"role": "system", "content": self.system})
        url = "/v1/chat/completions"
        return {"custom_id": custom_id, "method": "POST", "url": url, "body": body}


def write_requests(
    benchmark: Benchmark, batch: Batch, languages: Collection[str], output: str, *, overwrite: bool
) -> dict[str, int]:
    """The count of requests in each file written: several, if one would be over the limit."""
    prompts = read_prompts(benchmark, languages)
    tokens = {task_id: batch.input_tokens(prompt) for task_id, prompt in prompts.items()}
    most_requests, most_bytes = BATCH_LIMITS.get(batch.runner, (_UNLIMITED, _UNLIMITED))
    limit = _Size(most_requests, most_bytes, batch.max_batch_tokens or _UNLIMITED)
    longest = max(tokens, key=tokens.__getitem__)
    if tokens[longest] > limit.tokens:
        raise InputError(
            f"One request for {longest} may take {tokens[longest]:,} tokens. Raise "
            "--max-batch-tokens to at least that."
        )

    def lines() -> Iterator[tuple[str, bytes]]:
        for task_id, prompt in prompts.items():
            for sample in range(batch.samples):
                yield task_id, json_line(batch.request(request_id(task_id, sample), prompt))

    counts = _part_sizes((_Size(1, len(line), tokens[task]) for task, line in lines()), limit)
    inputs = [benchmark.tasks_file.path, benchmark.references_file.path]
    whole = output_file(output, overwrite=True, inputs=[*inputs])  # a usable name, even if split
    files = [
        output_file(name, overwrite=overwrite, inputs=[*inputs])
        for name in _part_files(whole, len(counts))
    ]
    remaining = lines()
    for file, count in zip(files, counts, strict=True):
        with file.create() as stream:
            for _, line in islice(remaining, count):
                stream.write(line)
    return dict(zip(map(str, files), counts, strict=True))


def read_prompts(benchmark: Benchmark, languages: Collection[str]) -> dict[str, str]:
    targets, faults, prompts = benchmark.targets, Faults(), {}
    for place, task in read_records(benchmark.tasks_file, faults):
        language = targets[task["task_id"]].language
        if languages and language not in languages:
            continue
        match task:
            case {"prompt": str(prompt)} if prompt.strip():
                prompts[task["task_id"]] = well_formed(prompt)
            case {"docstring": str(docstring), "signature": {"text": str(signature)}}:
                prompts[task["task_id"]] = well_formed(prompt_for(language, signature, docstring))
            case _:
                remedy = "Give each task a `prompt`, or a `docstring` and a signature's `text`."
                faults.add(place, "there is nothing to ask", remedy)
    faults.check()
    if not prompts:
        raise InputError(
            f"{benchmark.tasks_file} has no {' or '.join(languages)} tasks. Leave out --language."
        )
    return prompts


def _part_sizes(sizes: Iterable[_Size], limit: _Size) -> list[int]:
    """How many requests go in each part, filling one part after another."""
    parts = [_Size(0, 0, 0)]
    for size in sizes:
        grown = _Size(*map(add, parts[-1], size))
        if parts[-1].requests and any(map(gt, grown, limit)):
            parts.append(size)
        else:
            parts[-1] = grown
    return [part.requests for part in parts]


def _part_files(output: Location, parts: int) -> list[str]:
    """Names that sort in order, and that no file of a batch split otherwise stands beside."""
    suffix = _SUFFIX.search(output.name)
    stem, ending = (output.name[: suffix.start()], suffix[0]) if suffix else (output.name, "")
    width = len(str(parts))
    numbered = [f"{stem}-{n:0{width}}-of-{parts}{ending}" for n in range(1, parts + 1)]
    names = numbered if parts > 1 else [output.name]

    family = re.compile(rf"{re.escape(stem)}(-\d+-of-\d+)?{re.escape(ending)}")
    selector = fs.FileSelector(output.parents[0].path, allow_not_found=True)
    beside = (info.base_name for info in output.filesystem.get_file_info(selector))
    if others := sorted(set(filter(family.fullmatch, beside)) - set(names)):
        shown = ", ".join(others[:3]) + f" and {len(others) - 3} more" * (len(others) > 3)
        raise InputError(
            f"This batch has {counted(parts, 'file')}, and {shown} would pass for part of it. "
            "Remove the earlier batch, or choose another --output."
        )
    return [str(output).removesuffix(output.name) + name for name in names]
