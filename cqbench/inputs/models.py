"""Decides which rows are one model's, and names the models, once the sample reader has read all.

Rows are gathered in *groups*: those of one run's files with the same `model` and settings. Groups
with one name are one model, unless they differ in a setting or answer the same samples.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.inputs.records import well_formed
from cqbench.inputs.sources import Source

Settings = tuple[tuple[str, str], ...]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Author(NamedTuple):
    tag: str
    settings: Settings = ()  # such as the temperature

    @property
    def name(self) -> str:
        return "/".join([self.tag, *(f"{key}={value}" for key, value in self.settings)])


@dataclass(eq=False)
class Group:
    run: tuple[str, ...]  # empty for files that were given a name
    cell: Settings  # of the key=value folders
    column: str | None  # the rows' `model`
    settings: Settings  # of the rows' columns
    sources: list[Source] = field(default_factory=list)
    counts: Counter[Hashable] = field(default_factory=Counter)  # of samples, by task
    slots: set[int] = field(default_factory=set)  # the samples, as plain integers to save memory
    answers: int = 0

    @property
    def tag(self) -> str:
        source = self.sources[0]
        if named := source.given_name or source.cell.get("model") or self.column:
            return well_formed(named)
        if source.cell:
            return well_formed(self.run[-len(source.cell) - 2])
        return well_formed(self.run[-1] or self.run[-2] if self.sources[1:] else source.file.stem)

    @property
    def is_named_by_file(self) -> bool:
        return bool(self.run) and not (self.sources[0].cell or self.column)


@dataclass(frozen=True)
class Model:
    author: Author
    groups: list[Group]

    @property
    def name(self) -> str:
        return self.author.name

    @property
    def inputs(self) -> dict[str, str]:
        """Each file's name and SHA-256."""
        return {source.label: source.sha256 for group in self.groups for source in group.sources}


def name_models(groups: Iterable[Group], always_named: Iterable[str] = ()) -> list[Model]:
    """A setting is part of a name where it tells models apart, or is among `always_named`."""
    models: dict[Author, list[Group]] = {}
    for base, alike in _grouped(groups, lambda group: Author(group.tag, group.cell)).items():
        _require_one_run_of_a_stem(alike)
        columns = {group.column for group in alike} - {None}
        settings = [dict(group.settings) for group in alike]
        differing = {key for own in settings for key in own if _differ(settings, key)}
        shown = differing | ({*always_named} - dict(base.settings).keys())
        for group in alike:
            tag = f"{base.tag}/{group.column}" if len(columns) > 1 and group.column else base.tag
            own = tuple(pair for pair in group.settings if pair[0] in shown)
            models.setdefault(Author(tag, base.settings + own), []).append(group)
    named = [model for author, own in models.items() for model in _by_run(author, own)]
    for name, same in _grouped(named, lambda model: model.name).items():
        if len(same) > 1:
            raise _clash(name, (model.groups[0] for model in same))
    return sorted(named, key=lambda model: model.author)


def _by_run(author: Author, groups: list[Group]) -> list[Model]:
    """Runs that answer different samples are pieces of one model. Others are named apart."""
    slots = [group.slots for group in groups]
    if len(slots) == 1 or sum(map(len, slots)) == len(set().union(*slots)):
        return [Model(author, groups)]
    runs = _grouped(groups, lambda group: group.run)
    if len(runs) == 1 or () in runs:
        raise _clash(author.name, groups)
    shared = set.intersection(*map(set, runs))
    return [
        Model(author._replace(tag=_with_parts(author.tag, run, shared)), own)
        for run, own in runs.items()
    ]


def _with_parts(tag: str, run: tuple[str, ...], shared: set[str]) -> str:
    return well_formed("/".join([tag, *(part for part in run if part and part not in shared)]))


def _require_one_run_of_a_stem(groups: list[Group]) -> None:
    """Two runs' `predictions.jsonl` are two models far more often than two halves of one."""
    runs = _grouped((group for group in groups if group.is_named_by_file), lambda group: group.run)
    if len(runs) > 1:
        raise _clash(groups[0].tag, (own[0] for own in runs.values()))


def _clash(name: str, groups: Iterable[Group]) -> InputError:
    first, second, *_ = (group.sources[0].file for group in groups)
    return InputError(
        f"{first} and {second} would both be {quoted(name)}. Name each with NAME=PATH; files "
        "given one name are one model."
    )


def _differ(settings: list[dict[str, str]], key: str) -> bool:
    return len({own[key] for own in settings if key in own}) > 1


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
