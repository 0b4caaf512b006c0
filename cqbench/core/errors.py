"""The errors that reach a user as one message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class CqbenchError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(CqbenchError):
    """A file or an option cannot be used as given. Nothing was written."""


class ToolError(CqbenchError):
    """An analyzer or the cluster could not be set up or started."""


def require_type(kind: type, **arguments: object) -> None:
    """Check a Python caller's arguments, as the command line checks its options."""
    for name, value in arguments.items():
        if not isinstance(value, kind):
            raise InputError(f"`{name}` must be of the type {kind.__name__}, unlike {value!r}.")


@contextmanager
def optional_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the import of a library that only an extra of the package installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ToolError(
            f"{purpose} needs `{error.name}`. In cqbench's folder, run: pip install '.[{extra}]'"
        ) from None
