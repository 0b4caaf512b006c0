"""A benchmark's prompts, as the request files of batch runners."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location, output_file
from cqbench.inputs.batch_results import request_id
from cqbench.inputs.records import Record, json_line, read_records, well_formed
from cqbench.scoring.benchmark import Benchmark

# The most requests and bytes that a vendor takes in one batch.
BATCH_LIMITS = {"openai": (50_000, 200_000_000), "anthropic": (100_000, 256_000_000)}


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

    def __post_init__(self) -> None:
        if self.runner == "anthropic" and self.temperature is not None:
            raise InputError(
                "Anthropic's request type has no temperature. Leave out --temperature."
            )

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
    prompts = _read_prompts(benchmark, languages)

    def lines() -> Iterator[bytes]:
        for task_id, prompt in prompts.items():
            for sample in range(batch.samples):
                yield json_line(batch.request(request_id(task_id, sample), prompt))

    limits = BATCH_LIMITS.get(batch.runner)
    counts = _part_sizes(lines(), *limits) if limits else [len(prompts) * batch.samples]
    inputs = [benchmark.tasks_file.path, benchmark.references_file.path]
    files = [
        output_file(name, overwrite=overwrite, inputs=[*inputs])
        for name in _part_names(output, len(counts))
    ]
    remaining = lines()
    for file, count in zip(files, counts, strict=True):
        with file.create() as stream:
            for line in islice(remaining, count):
                stream.write(line)
    return dict(zip(map(str, files), counts, strict=True))


def _read_prompts(benchmark: Benchmark, languages: Collection[str]) -> dict[str, str]:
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


def _part_sizes(lines: Iterable[bytes], most_requests: int, most_bytes: int) -> list[int]:
    counts, size = [0], 0
    for line in lines:
        if counts[-1] == most_requests or size + len(line) > most_bytes:
            counts.append(0)
            size = 0
        counts[-1] += 1
        size += len(line)
    return counts


def _part_names(output: str, parts: int) -> list[str]:
    if parts == 1:
        return [output]
    file = Location.of(output)
    suffix = file.name.removeprefix(file.stem)
    return [f"{output.removesuffix(suffix)}-{n}-of-{parts}{suffix}" for n in range(1, parts + 1)]
