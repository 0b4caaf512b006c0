"""The words that mark an unwritten function, for every language's reader."""

import re

STUB_WORD = re.compile(r"\b(?:todo|fixme|implementation\s+goes\s+here)\b", re.IGNORECASE)
NOT_IMPLEMENTED = re.compile(
    r"NotImplementedError|UnsupportedOperationException|not\s+implemented", re.IGNORECASE
)
