"""verl's reward function. Its configuration names it as `pkg://cqbench.rewards`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from cqbench.engine.jobs import Resources
from cqbench.rewards.reward import Reward, in_thread, rollout
from cqbench.rewards.rollouts import labelled
from cqbench.rewards.value import figures
from cqbench.scoring.method import Method


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: object = None,
    extra_info: Mapping[str, Any] | None = None,
    *,
    benchmark: str | None = None,
    static_only: bool = False,
    url: str | None = None,
    rules: str | None = None,
    mappings: str | None = None,
    workers: int | None = None,
    **_: object,
) -> dict[str, float]:
    """The keywords come from verl's `reward_kwargs`. `extra_info` may name the benchmark."""
    info = dict(extra_info or {})
    benchmark = benchmark or (None if url else info.get("benchmark"))
    reward = _reward(benchmark, static_only, url, rules, mappings, workers)
    fields = labelled(ground_truth) | labelled(info)
    if str(fields.get("label")) == str(fields.get("task_id")):  # an id, even with no benchmark
        fields.pop("label", None)
    [verdict] = reward.verdicts([rollout(solution_str, **fields)])
    return {"score": reward.value(verdict), **figures(verdict)}


async def compute_score_async(*arguments: Any, **named: Any) -> dict[str, float]:
    """The same for coroutines, which leaves their event loop free."""
    return await in_thread(partial(compute_score, *arguments, **named))


_rewards: dict[object, Reward] = {}


def _reward(
    benchmark: str | None,
    static_only: bool,
    url: str | None,
    rules: str | None,
    mappings: str | None,
    workers: int | None,
) -> Reward:
    """One for each setting, also when many threads ask at once."""
    setting = benchmark, static_only, url, rules, mappings, workers
    if setting not in _rewards:
        method = Method(rules=rules, mappings=mappings)
        new = Reward(benchmark, method, static_only, resources=Resources(workers), url=url)
        _rewards.setdefault(setting, new)
    return _rewards[setting]
