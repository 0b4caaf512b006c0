"""Keeps astroid's parsed modules warm while every sample sees them as if it were the first.

Building a module writes its attribute assignments into other modules: `doctest` sets
`builtins._`, and a sample may set `os.marker`. Each such write is noted with the module that
made it, taken back after the sample, and made again when a later sample imports that module.
This relies on the internals of the pinned astroid.
"""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import FrozenImporter, ModuleSpec
from typing import Any

from astroid import MANAGER, bases, context, nodes
from astroid.brain import brain_numpy_ndarray
from astroid.builder import AstroidBuilder
from astroid.inference_tip import clear_inference_tip_cache
from astroid.manager import AstroidManager
from astroid.nodes._base_nodes import LookupMixIn
from pylint.checkers.utils import clear_lru_caches

_find_spec = importlib.util.find_spec


def _find_without_importing(name: str) -> ModuleSpec | None:
    """astroid asks only if a module is frozen, but asking about `a.b` would run the module `a`."""
    if "." in name and name not in sys.modules:
        return FrozenImporter.find_spec(name)
    return _find_spec(name)


@dataclass(eq=False)
class _Write:
    table: dict[str, list[Any]]
    assignment: Any

    def make(self) -> None:
        self.table.setdefault(self.assignment.attrname, []).append(self.assignment)

    def take_back(self) -> None:
        name = self.assignment.attrname
        self.table[name].remove(self.assignment)
        if not self.table[name]:
            del self.table[name]


@dataclass
class Isolation:
    # What building each module did, in order: the modules it imported and the writes it made.
    _histories: dict[str, list[Any]] = field(default_factory=dict)
    _building: list[list[Any]] = field(default_factory=list)
    _imported: set[str] = field(default_factory=set)
    _writes: list[_Write] = field(default_factory=list)

    def install(self) -> None:
        vars(importlib.util)["find_spec"] = _find_without_importing
        AstroidBuilder(MANAGER)  # builds the modules that every fresh pylint starts with
        # astroid parses its whole model of an array anew for each mention of `.ndarray`.
        brain_numpy_ndarray.extract_node = cache(brain_numpy_ndarray.extract_node)
        AstroidManager.ast_from_module_name = self._noting_imports(
            AstroidManager.ast_from_module_name
        )
        AstroidBuilder.delayed_assattr = self._noting_writes(AstroidBuilder.delayed_assattr)

    def reset(self, sample_module: str) -> None:
        """Forget the sample and all that was inferred for it."""
        while self._writes:
            self._writes.pop().take_back()
        self._imported.clear()
        MANAGER.astroid_cache.pop(sample_module, None)
        self._histories.pop(sample_module, None)
        context._invalidate_cache()
        clear_inference_tip_cache()
        clear_lru_caches()
        LookupMixIn.lookup.cache_clear()
        nodes.ClassDef._metaclass_lookup_attribute.cache_clear()

    def _noting_imports(self, load: Callable[..., Any]) -> Callable[..., Any]:
        def load_and_note(manager: Any, name: str, *args: Any, **options: Any) -> Any:
            if self._building and name not in self._building[-1]:
                self._building[-1].append(name)
            if name in manager.astroid_cache:
                self._replay(name)
                return load(manager, name, *args, **options)
            history: list[Any] = []
            self._building.append(history)
            self._imported.add(name)
            try:
                module = load(manager, name, *args, **options)
            finally:
                self._building.pop()
            self._histories[name] = history
            return module

        return load_and_note

    def _replay(self, name: str) -> None:
        if name in self._imported:
            return
        self._imported.add(name)
        for event in self._histories.get(name, ()):
            if isinstance(event, _Write):
                event.make()
                self._writes.append(event)
            else:
                self._replay(event)

    def _noting_writes(self, assign: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        def assign_and_note(builder: Any, assignment: Any) -> None:
            receiver, owners = assignment.expr, []

            def infer_and_note() -> Iterator[Any]:
                del receiver.infer
                for owner in receiver.infer():
                    owners.append(owner._proxied if isinstance(owner, bases.Instance) else owner)
                    yield owner

            receiver.infer = infer_and_note
            try:
                assign(builder, assignment)
            finally:
                for owner in dict.fromkeys(owners):
                    self._note_write(owner, assignment)

        return assign_and_note

    def _note_write(self, owner: Any, assignment: Any) -> None:
        if not isinstance(owner, nodes.NodeNG) or owner.root() is assignment.root():
            return
        for table in (getattr(owner, "locals", {}), getattr(owner, "instance_attrs", {})):
            if assignment in table.get(assignment.attrname, ()):
                write = _Write(table, assignment)
                self._writes.append(write)
                if self._building:
                    self._building[-1].append(write)
