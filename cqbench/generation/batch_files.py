"""Writes a job's prompts as the request files of batch runners, for the `prompts` commands."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import add, gt
from typing import NamedTuple

from pyarrow import fs

from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.core.ownership import output_file
from cqbench.core.terminal import counted
from cqbench.generation.prompts import Prompts
from cqbench.generation.sampling import Sampling
from cqbench.inputs.formats.batches import request_id
from cqbench.inputs.records import Record, json_line, well_formed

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


def write_requests(
    prompts: Prompts,
    sampling: Sampling,
    output: str,
    *,
    runner: str,
    max_batch_tokens: int | None = None,
    overwrite: bool = False,
) -> dict[str, int]:
    """The count of requests in each file written: several, if one would be over the limit."""
    sampling = sampling.checked(runner, prompts.system)
    texts = {str(prompt.task): prompt.text for prompt in prompts.chosen()}
    tokens = {task: _input_tokens(sampling.system, text) for task, text in texts.items()}
    most_requests, most_bytes = BATCH_LIMITS.get(runner, (_UNLIMITED, _UNLIMITED))
    limit = _Size(most_requests, most_bytes, max_batch_tokens or _UNLIMITED)
    longest = max(tokens, key=tokens.__getitem__)
    if tokens[longest] > limit.tokens:
        raise InputError(
            f"One request for {longest} may take {tokens[longest]:,} tokens. Raise "
            "--max-batch-tokens to at least that."
        )

    def lines() -> Iterator[tuple[str, bytes]]:
        for task, text in texts.items():
            for sample in range(sampling.samples):
                body = sampling.body(runner, text, sample)
                yield task, json_line(_request(runner, request_id(task, sample), body))

    counts = _part_sizes((_Size(1, len(line), tokens[task]) for task, line in lines()), limit)
    # The name must be usable even if the batch is split.
    whole = output_file(output, overwrite=True, inputs=prompts.inputs)
    files = [
        output_file(name, overwrite=overwrite, inputs=prompts.inputs)
        for name in _part_files(whole, len(counts))
    ]
    remaining = lines()
    for file, count in zip(files, counts, strict=True):
        with file.create() as stream:
            for _, line in islice(remaining, count):
                stream.write(line)
    return dict(zip(map(str, files), counts, strict=True))


def _request(runner: str, custom_id: str, body: Record) -> Record:
    if runner == "anthropic":
        return {"custom_id": custom_id, "params": body}
    return {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}


def _input_tokens(*messages: str | None) -> int:
    """A high estimate: a token for up to three lowercase letters, or for any other byte."""
    texts = (well_formed(text).encode() for text in messages if text)
    return sum(len(_TOKEN.findall(text)) + _TOKENS_AROUND_A_MESSAGE for text in texts)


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
