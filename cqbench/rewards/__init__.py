"""Rewards for trainers: `Reward`, verl's `compute_score`, and the server that they can share."""

from cqbench.rewards.reward import Reward
from cqbench.rewards.value import graded
from cqbench.rewards.verl import compute_score, compute_score_async

__all__ = ["Reward", "compute_score", "compute_score_async", "graded"]
