"""The words that give away an unwritten function, in any language."""

import re

STUB_WORD = re.compile(r"\b(?:todo|fixme|implementation\s+goes\s+here)\b", re.IGNORECASE)
NOT_IMPLEMENTED = re.compile(
    r"NotImplementedError|UnsupportedOperationException|not\s+implemented", re.IGNORECASE
)
