"""What the `prompts` and `generate` commands of both jobs share: their options and messages."""

import json
from typing import TYPE_CHECKING, Any

import click

from cqbench.cli.options import Command, Decorator, grouped, overwrite
from cqbench.core.terminal import counted, tell
from cqbench.languages.registry import LANGUAGES

if TYPE_CHECKING:
    from cqbench.generation.endpoint import Endpoint
    from cqbench.generation.prompts import Prompts
    from cqbench.generation.sampling import Sampling

TRAINERS = ("trl", "verl")
_MODELS_OWN = "; not for Anthropic.  [default: the model's own]"


def _count(*flags: str, default: int, help: str, least: int = 1) -> Decorator:
    kind = click.IntRange(min=least)
    return click.option(
        *flags, type=kind, metavar="N", default=default, show_default=True, help=help
    )


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError("""give a JSON object, such as '{"top_k": 20}'""")
    return value


def _required_model(context: click.Context, option: click.Parameter, model: str | None) -> str:
    if model is None and context.params.get("runner") not in TRAINERS:
        raise click.MissingParameter(ctx=context, param=option)
    return model or ""


def _sampling(extra_body: dict[str, Any] | None, **values: Any) -> "Sampling":
    from cqbench.generation.sampling import Sampling

    return Sampling(extra_body=extra_body or {}, **values)


def _endpoint(**values: Any) -> "Endpoint":
    from cqbench.generation.endpoint import Endpoint

    return Endpoint(**values)


languages = click.option(
    "--language",
    "languages",
    type=click.Choice(LANGUAGES),
    multiple=True,
    help="Only tasks in this language; may be repeated.",
)
sampling = grouped(
    "sampling",
    _sampling,
    model=click.option(
        "--model",
        metavar="NAME",
        callback=_required_model,
        help="The model to ask, as its server names it.",
    ),
    samples=_count("--samples", "-n", default=1, help="Requests for each task."),
    max_tokens=_count("--max-tokens", default=4096, help="The longest reply, reasoning included."),
    temperature=click.option(
        "--temperature",
        type=click.FloatRange(0, 2),
        metavar="T",
        help=f"The sampling temperature{_MODELS_OWN}",
    ),
    top_p=click.option(
        "--top-p",
        type=click.FloatRange(0, 1),
        metavar="P",
        help=f"The share of probability to sample from{_MODELS_OWN}",
    ),
    seed=click.option(
        "--seed",
        type=int,
        metavar="N",
        help="The seed of each task's sample 0; sample 1 has N + 1. Not for Anthropic.",
    ),
    stop=click.option(
        "--stop", metavar="TEXT", multiple=True, help="End a reply at this text; may be repeated."
    ),
    system=click.option("--system", metavar="TEXT", help="A system prompt."),
    extra_body=click.option(
        "--extra-body",
        type=_json_object,
        metavar="JSON",
        help="An object of further fields for every request; null removes a field.",
    ),
)
endpoint = grouped(
    "endpoint",
    _endpoint,
    base_url=click.option(
        "--base-url",
        metavar="URL",
        required=True,
        help="The server, such as `http://localhost:8000/v1`.",
    ),
    api=click.option(
        "--api",
        type=click.Choice(["openai", "anthropic"]),
        help="The API that the server speaks.  [default: `openai`, except at Anthropic's address]",
    ),
    api_key_env=click.option(
        "--api-key-env",
        metavar="NAME",
        help="The variable that holds the key.  [default: `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, "
        "but only for that vendor's address or localhost]",
    ),
    concurrency=_count("--concurrency", default=16, help="Requests under way at one time."),
    retries=_count("--retries", default=8, least=0, help="Further tries of a request that fails."),
    request_timeout=_count("--request-timeout", default=600, help="Seconds to wait for a reply."),
)
answers = _together(
    click.option(
        "--output",
        metavar="FILE",
        required=True,
        help="The JSON Lines file of answers, to write or to resume.",
    ),
    click.option(
        "--store", metavar="FOLDER", help="Score the answers into this store, once all are there."
    ),
    click.option(
        "--name", metavar="NAME", help="The model's name in the store.  [default: --model]"
    ),
    click.option(
        "--overwrite",
        is_flag=True,
        help="Replace what the store has under that name. Saved answers are never replaced.",
    ),
)


def batch(*trainers: str) -> Decorator:
    return _together(
        click.option("--output", metavar="FILE", required=True, help="The file to write."),
        click.option(
            "--format",
            "runner",
            type=click.Choice(["openai", "vllm", "anthropic", *trainers]),
            is_eager=True,  # --model depends on it
            default="openai",
            show_default=True,
            help=f"The batch runner{' or trainer' * bool(trainers)} that will read the file.",
        ),
        click.option(
            "--max-batch-tokens",
            type=click.IntRange(min=1),
            metavar="N",
            help="Split into files of at most N input tokens, by a high estimate, to fit an "
            "account's limit of queued tokens.",
        ),
        overwrite,
    )


def write_batch(prompts: "Prompts", scorer: str, flags: str, **settings: Any) -> None:
    """Write the requests, and name the command that will score their results."""
    from cqbench.generation.batch_files import write_requests

    files = write_requests(prompts, **settings)
    for file, count in files.items():
        tell(f"Wrote {counted(count, 'request')} to {file}.")
    if settings["max_batch_tokens"] and len(files) > 1:
        tell("Send each part only when the one before it has finished.")
    results = "NAME=FOLDER_OF_RESULTS" if len(files) > 1 else "RESULTS.jsonl"
    tell(f"Run the batch, then: cqbench {scorer} {results} {flags} --store STORE")
