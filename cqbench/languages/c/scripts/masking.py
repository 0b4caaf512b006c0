"""Hides C's comments, literals and directives, for `equivalents` and for the repair of errors."""

import re

from ...scripts.rewriting import BLOCK_COMMENT, QUOTED, filled, mask_of

_TO_LINE_END = r"(?:\\\r?\n|[^\r\n])*"
_HIDDEN = re.compile(rf"//{_TO_LINE_END}|{BLOCK_COMMENT}|{QUOTED}")
_DIRECTIVE = re.compile(rf"(?<![^\r\n\ufeff])[^\S\r\n]*(?:#|%:){_TO_LINE_END}")


def masked(code: str) -> str:
    """A directive becomes a run of `#` on each of its lines."""
    return _DIRECTIVE.sub(lambda directive: filled(directive[0], "#"), _HIDDEN.sub(mask_of, code))
