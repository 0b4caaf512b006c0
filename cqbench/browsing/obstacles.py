"""Says why a comparison could miss a fall, so that `diff --fail-if-worse` does not pass on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cqbench.browsing.filters import RATES
from cqbench.core.terminal import counted
from cqbench.reporting.layout import Row
from cqbench.scoring.tables import TEST_RATES

_FEWEST_TASKS = 6  # five losses of five have a p-value of 0.0625


@dataclass(frozen=True)
class Side:
    model: Row  # of `models`
    rates: Row  # of `rates`, in the language that is compared

    @property
    def name(self) -> str:
        return str(self.model["model"])

    def tasks(self, rate: str) -> int:
        """How many it has this rate on."""
        if self.rates[rate] is None:
            return 0
        return int(self.rates["tested" if rate in TEST_RATES else "n"])


def obstacles(before: Side, after: Side, deciding: Mapping[str, Row | None]) -> list[str]:
    """`deciding` has each rate's row of differences.sql, if it has one."""
    found = (_of_rate(before, after, rate, row) for rate, row in deciding.items())
    return list(dict.fromkeys(obstacle for own in found for obstacle in own))


def _of_rate(before: Side, after: Side, rate: str, row: Row | None) -> Iterator[str]:
    label, compared = RATES[rate].label, row["tasks"] if row else 0
    if lacking := before.tasks(rate) - compared:
        yield (
            f"{label}: {after.name} has no such result on {lacking:,} of the "
            f"{counted(before.tasks(rate), 'task')} of {before.name}."
        )
    elif compared < _FEWEST_TASKS:
        yield f"{label}: no change is significant on fewer than {_FEWEST_TASKS} tasks."
    if before.model["protocol"] != after.model["protocol"]:
        yield "The two were scored under different protocols."
    elif row and not row["same_scoring"] and ("clean" in rate or "free" in rate):
        yield "The two were scored with different rule sets."
