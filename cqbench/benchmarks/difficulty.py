"""Checks a task against its own `difficulty`, apart from the SQL that may have selected it."""

from pydantic import BaseModel, ValidationError

_STRATA = {
    (True, True): "mixed_consensus",
    (True, False): "defect_consensus",
    (False, True): "vulnerability_consensus",
    (False, False): "no_consensus",
}


class Difficulty(BaseModel):
    score: int | None
    model_issue_counts: dict[str, int | None]
    complexity_qualified_models: dict[str, bool]
    difficulty_qualified_models: dict[str, bool]
    consensus_odc: list[str]
    consensus_cwes: list[str]


def selection_fault(stratum: str, difficulty: object, threshold: int) -> str | None:
    try:
        evidence = Difficulty.model_validate(difficulty)
    except ValidationError as error:
        return f"`{'.'.join(map(str, ['difficulty', *error.errors()[0]['loc']]))}` is unusable"
    counts = {
        model: count
        for model, count in evidence.model_issue_counts.items()
        if count is not None and evidence.complexity_qualified_models.get(model)
    }
    qualified = {model for model, count in counts.items() if count >= threshold}
    if qualified != {model for model, said in evidence.difficulty_qualified_models.items() if said}:
        return "the qualified models are not those that the counts give"
    shown = _STRATA[bool(evidence.consensus_odc), bool(evidence.consensus_cwes)]
    if stratum != shown:
        return f"the stratum is {stratum}, but the evidence gives {shown}"
    if stratum != "no_consensus" and len(qualified) < 2:
        return "fewer than two outputs qualify"
    if evidence.score != (sorted(counts.values())[-2] if len(counts) > 1 else None):
        return "`score` is not the second-highest count"
    return None
