"""What `scan` must know of Python's source files, beyond their text."""

import io
import re
import tokenize
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_DECLARATION = re.compile(r"\A((?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
_NAME = re.compile(r"'(\w{1,60})'")


def decode(content: bytes) -> str:
    """As Python reads it. The analyzers get UTF-8, so a `coding:` line is made to say that."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        text = content.decode(encoding)
    except (SyntaxError, LookupError) as error:
        raise ValueError(str(error)) from None
    return text if encoding.startswith("utf-8") else _DECLARATION.sub(r"\1utf-8", text)


def is_misled(finding: Mapping[str, Any], file: Path) -> bool:
    """A module may import from its package, and an `__init__.py` may export what is in it."""

    def is_neighbour() -> bool:
        module = file.parent / name[1] if (name := _NAME.search(finding["message"])) else None
        return bool(module and (module.is_dir() or module.with_suffix(".py").is_file()))

    match finding["rule"]:
        case "no-name-in-module" if finding["message"].endswith("in module ''"):  # from . import x
            return (file.parent / "__init__.py").exists() or is_neighbour()
        case "undefined-all-variable":
            return file.name == "__init__.py" and is_neighbour()
    return file.name == "__init__.py" and finding["rule"] == "unused-import"
