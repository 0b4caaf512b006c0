"""What `cqbench serve` is sent and what it answers, with its limits. The client reads these too."""

from typing import Any

from pydantic import BaseModel, Field

from cqbench.rewards.rollouts import Rollout
from cqbench.scoring.verdict import Verdict

MAX_BODY_BYTES = 32 << 20
MAX_SAMPLES = 4096  # in all the requests that are being answered, and so also in one


class Batch(BaseModel, extra="forbid"):
    samples: list[Rollout]
    run_tests: bool | None = Field(None, description="By default, as the server was started.")


class Scores(BaseModel):
    rewards: list[float | None] = Field(
        description="Null for a sample without tests, unless the server has --static-only."
    )
    verdicts: list[Verdict]


class OpenRlhfBatch(BaseModel):
    query: list[str] = Field(description="Each prompt with its reply.")
    prompts: list[str]
    labels: list[Any] | None = Field(None, description="Each a task's id, or the tests.")


class OpenRlhfScores(BaseModel):
    rewards: list[float]
    scores: list[float]
    extra_logs: dict[str, list[float]]
