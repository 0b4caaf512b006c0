"""Decides which groups of rows make up a model, and names it, once the sample reader has read all.

`step-100.jsonl` and `step-900.jsonl` whose rows both say `"model": "qwen"` answer the same samples,
so they are `qwen/step-100` and `qwen/step-900`. Such a `python.jsonl` and `java.jsonl` are `qwen`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, combinations, count
from os.path import commonprefix
from typing import NamedTuple, TypeVar

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.inputs.groups import Group, Settings
from cqbench.inputs.records import well_formed
from cqbench.inputs.sources import Source

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_CHECKPOINT = re.compile(r"(?i)(?:step|checkpoint|ckpt|epoch|iter)\D{0,2}\d")
_FILE_OF_ERRORS = re.compile(r"(?i)err|fail")
_REMEDY = "Name each with NAME=PATH; files given one name are one model."


class ModelName(NamedTuple):
    tag: str
    settings: Settings = ()  # such as the temperature

    def __str__(self) -> str:
        return "/".join([self.tag, *(f"{key}={value}" for key, value in self.settings)])

    @staticmethod
    def of(name: str) -> "ModelName":
        """The parts of a name that a store has as text."""
        tag, slash, last = name.rpartition("/")
        key, equals, value = last.partition("=")
        if not (tag and slash and key and equals):
            return ModelName(name)
        before = ModelName.of(tag)
        return ModelName(before.tag, (*before.settings, (key, value)))


@dataclass(frozen=True)
class Model:
    parts: ModelName
    groups: list[Group]

    @property
    def name(self) -> str:
        return str(self.parts)

    @property
    def sources(self) -> dict[str, Source]:
        """By path."""
        return {source.file.path: source for group in self.groups for source in group.sources}

    @property
    def inputs(self) -> dict[str, str]:
        """Each file's name and SHA-256."""
        inputs: dict[str, str] = {}
        for source in self.sources.values():
            if inputs.setdefault(source.label, source.sha256) != source.sha256:
                inputs[free_label(source.label, inputs)] = source.sha256
        return inputs


def free_label(label: str, taken: Container[str]) -> str:
    """Files of one name in different folders are `a.jsonl`, `a.jsonl (2)` and so on."""
    labels = chain([label], (f"{label} ({number})" for number in count(2)))
    return next(each for each in labels if each not in taken)


def name_models(groups: Collection[Group], always_named: Collection[str] = ()) -> list[Model]:
    """A setting is part of a name where it tells models apart, or is among `always_named`."""
    attempts = _later_attempts([group for group in groups if group.is_named_by_file])
    models = [
        model
        for base, namesakes in _grouped(
            (g for g in groups if g not in attempts), _base_name
        ).items()
        for name, alike in _by_columns(base, namesakes, always_named).items()
        for model in _by_run(name, alike)
    ]
    for model in models:
        model.groups.extend(later for later, first in attempts.items() if first in model.groups)
    for name, same in _grouped(models, lambda model: model.name).items():
        if len(same) > 1:
            raise _clash(name, (model.groups[0] for model in same))
    return sorted(models, key=lambda model: model.parts)


def _base_name(group: Group) -> ModelName:
    source = group.source
    tag = source.given_name or source.cell.get("model") or group.row_model or source.default_name
    return ModelName(well_formed(tag), group.folder_settings)


def _by_columns(
    base: ModelName, groups: list[Group], always_named: Collection[str]
) -> dict[ModelName, list[Group]]:
    """Tell apart, by their `model` and their settings, groups that have one name so far."""
    has_several_models = len({group.row_model for group in groups} - {None}) > 1
    keys = {key for group in groups for key, _ in group.row_settings}
    named = {key for key in keys if _tells_apart(key, groups)}
    named |= set(always_named) - dict(base.settings).keys()

    def name(group: Group) -> ModelName:
        tag = (
            f"{base.tag}/{group.row_model}" if has_several_models and group.row_model else base.tag
        )
        settings = tuple(pair for pair in group.row_settings if pair[0] in named)
        return ModelName(tag, base.settings + settings)

    return _grouped(groups, name)


def _tells_apart(key: str, groups: list[Group]) -> bool:
    """Whether some task is answered under two values. Within a run, null is a value too."""
    runs = {group.source.run for group in groups if key in dict(group.row_settings)}
    value_for: dict[Hashable, str | None] = {}
    for group in (group for group in groups if group.source.run in runs):
        value = dict(group.row_settings).get(key)
        if any(value_for.setdefault(task, value) != value for task in group.counts):
            return True
    return False


def _by_run(name: ModelName, groups: list[Group]) -> list[Model]:
    """Runs that answer different samples are pieces of one model. Others are named apart."""
    runs = _grouped(groups, lambda group: () if group.source.given_name else group.source.run)
    if len(runs) == 1:
        if _overlap(groups):
            raise _clash(str(name), groups)
        return [Model(name, groups)]
    # Two runs' `predictions.jsonl` are two models far more often than two halves of one.
    if len(by_file := [own[0] for own in runs.values() if own[0].is_named_by_file]) > 1:
        raise _clash(str(name), by_file)
    shared = set.intersection(*map(set, runs))
    labels = {run: [part for part in run if part and part not in shared] for run in runs}
    are_checkpoints = all(_CHECKPOINT.search("/".join(label)) for label in labels.values())
    if not (are_checkpoints or _overlap(groups)):
        return [Model(name, groups)]
    return [
        Model(name._replace(tag=well_formed("/".join([name.tag, *labels[run]]))), own)
        for run, own in runs.items()
    ]


def _overlap(groups: list[Group]) -> bool:
    samples = [group.samples for group in groups]
    return len(groups) > 1 and sum(map(len, samples)) > len(set().union(*samples))


def _later_attempts(groups: list[Group]) -> dict[Group, Group]:
    """Among files with no other name, a batch's errors and its second attempt, with its results.

    Other files that look like pieces of one run are refused, since each would be a partial model.
    """
    first_of: dict[Group, Group] = {}
    for neighbours in _grouped(groups, lambda group: group.source.run[:-1]).values():
        results = [group for group in neighbours if group.answers]
        for errors in (group for group in neighbours if group.failures and not group.samples):
            if owner := _nearest(errors, [g for g in results if _may_own(g, errors)]):
                first_of[errors] = owner
        failed = {group: set(group.failures) for group in results}
        for errors, owner in first_of.items():
            failed.get(owner, set()).update(errors.failures)
        for group in results:
            earlier = [
                g
                for g in results
                if group.samples <= failed[g] - g.samples and _may_be_one_model(g, group)
            ]
            if owner := _nearest(group, earlier):
                first_of[group] = owner
        _require_no_pieces([group for group in results if group not in first_of])
    for later in first_of:
        for _ in first_of:  # a third attempt follows a second
            first_of[later] = first_of.get(first_of[later], first_of[later])
    return {later: first for later, first in first_of.items() if first not in first_of}


def _may_be_one_model(first: Group, second: Group) -> bool:
    return not (first.served_by and second.served_by) or first.served_by == second.served_by


def _may_own(results: Group, errors: Group) -> bool:
    """A file of failures may be another model's, unless it has the rest of a batch or says so."""
    is_rest = errors.is_batch and results.samples.isdisjoint(errors.failures)
    is_named = bool(_FILE_OF_ERRORS.search(errors.source.file.stem))
    return results.formats == errors.formats and (is_rest or is_named)


def _nearest(group: Group, candidates: list[Group]) -> Group | None:
    """The one whose file's name begins most like this group's."""

    def shared_letters(other: Group) -> int:
        return len(commonprefix([group.source.file.name, other.source.file.name]))  # noqa: RUF071

    by_length = _grouped(candidates, shared_letters)
    best = by_length[max(by_length)] if by_length else []
    if len(best) > 1:
        raise InputError(
            f"{group.source.file} may belong to {best[0].source.file} or to "
            f"{best[1].source.file}. {_REMEDY}"
        )
    return next(iter(best), None)


def _require_no_pieces(groups: list[Group]) -> None:
    for first, second in combinations(groups, 2):
        stems = {re.sub(r"\d+", "", group.source.run[-1]) for group in (first, second)}
        are_batches = first.is_batch and second.is_batch and _may_be_one_model(first, second)
        are_alike = first.source.run != second.source.run and (len(stems) == 1 or are_batches)
        if are_alike and first.samples.isdisjoint(second.samples):
            raise InputError(
                f"{first.source.file} and {second.source.file} answer different tasks, so they may "
                f"be parts of one model's run. {_REMEDY}"
            )


def _clash(name: str, groups: Iterable[Group]) -> InputError:
    first, second, *_ = (group.source.file for group in groups)
    return InputError(f"{first} and {second} would both be {quoted(name)}. {_REMEDY}")


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
