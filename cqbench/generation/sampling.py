"""A model with its settings, and the body of a request to it, for batch files and endpoints."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from cqbench.core.errors import InputError
from cqbench.inputs.records import Record

# Fields that --extra-body may not set, with what to do instead.
_RESERVED = {
    "model": "Use --model.",
    "messages": "The last message is the task's prompt; --system adds one before it.",
    "system": "Use --system.",
    "n": "Use -n, which sends a request for each sample.",
    "seed": "Use --seed, which gives each sample of a task its own.",
    "stream": "Replies are read whole.",
}
_NOT_FOR_ANTHROPIC = ("temperature", "top_p", "seed")


@dataclass(frozen=True)
class Sampling:
    model: str
    samples: int
    max_tokens: int
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    stop: tuple[str, ...] = ()
    system: str | None = None
    extra_body: Record = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in sorted(self.extra_body.keys() & _RESERVED):
            raise InputError(f"--extra-body cannot set `{name}`. {_RESERVED[name]}")

    def checked(self, dialect: str, default_system: str | None) -> Self:
        """With the job's system prompt if it has none. Refuses what the dialect does not take."""
        for name in _NOT_FOR_ANTHROPIC if dialect == "anthropic" else ():
            if getattr(self, name) is not None:
                flag = f"--{name.replace('_', '-')}"
                raise InputError(f"Anthropic's request type has no {name}. Leave out {flag}.")
        return replace(self, system=default_system) if self.system is None else self

    @cached_property
    def parameters(self) -> Record:
        """Those that are set, under the same names in every dialect."""
        own = {
            "max_tokens": None if "max_completion_tokens" in self.extra_body else self.max_tokens,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "seed": self.seed,
            "stop": list(self.stop) or None,
        }
        return {name: value for name, value in (own | self.extra_body).items() if value is not None}

    def body(self, dialect: str, prompt: str, sample: int) -> Record:
        """The `dialect` is `anthropic`, `openai`, or `vllm` for any OpenAI-compatible server."""
        body = {"model": self.model, **self.parameters}
        messages = [{"role": "user", "content": prompt}]
        if self.seed is not None:
            body["seed"] += sample
        # OpenAI's reasoning models refuse the older name, and some servers ignore the newer.
        if dialect == "openai" and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if dialect == "anthropic" and "stop" in body:
            body["stop_sequences"] = body.pop("stop")
        if self.system and dialect == "anthropic":
            body["system"] = self.system
        elif self.system:
            messages.insert(0, {"role": "system", "content": self.system})
        return body | {"messages": messages}
