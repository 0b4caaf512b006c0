"""Where Semgrep's engine gives up without reporting an error, and how `semgrep.py` makes it go on.

It stops following taint through a function after 0.2 s of CPU time, and constants after 0.15 s:
so little that a slower core, a busy neighbour or a large batch's heap changes the findings. No
option lifts those limits, so the rare file that meets one goes to a copy of the engine, made in
memory, in which they are out of reach. Only the supervisor's limits then apply.
"""

import os
import re
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cqbench.core.errors import ToolError

# Two limits have options. Past the first, a tainted variable is forgotten without even a warning.
OPTIONS = ("-max_tainted_vars", "0", "-max_taint_set_size", "0")
WARNINGS = {
    "SEMGREP_LOG_LEVEL": "warning",
    "SEMGREP_LOG_SRCS": "semgrep.tainting,semgrep.analyzing,commons.pcre",
}
LIMIT_MET = re.compile(r": (?:Fixpoint timeout|Already tracking too many).*")
REGEX_FAILED = re.compile(r"\(commons\.pcre\): PCRE error: ([\w.]+)")

_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_NEVER = struct.pack("<d", 1e9)
# By offset in semgrep-core 1.120.0: what is there, and what the copy has. `nm` finds each symbol.
_CHANGES = {
    # Limits_semgrep: the seconds for taint, the seconds for constants, and 10 fields of an object.
    0x7CC53F8: (struct.pack("<d", 0.2), _NEVER),
    0x7CC5408: (struct.pack("<d", 0.15), _NEVER),
    0x155796B: (b"\xbe\x15\x00\x00\x00", b"\xbe\xff\xff\xff\x00"),
    # Spacegrep.File_type.classify: its answers "binary" and "minified" become "text".
    0x1B1637F: (b"\xb8\x07", b"\xb8\x01"),
    0x1B163B0: (b"\xb8\x05", b"\xb8\x01"),
}


def may_be_skipped(text: str) -> bool:
    """Whether generic rules may pass over this file, because its start looks minified or binary."""
    start = text.encode()[:4096]
    return len(start) > max(500, 150 * start.count(b"\n")) or bool(_CONTROL.search(start))


@contextmanager
def without_limits(core: Path) -> Iterator[Path]:
    """The path of the copy, which lasts as long as the block."""
    with os.fdopen(os.memfd_create(core.name), "r+b") as copy, core.open("rb") as original:
        shutil.copyfileobj(original, copy)
        copy.flush()
        for offset, (before, after) in _CHANGES.items():
            if os.pread(copy.fileno(), len(before), offset) != before:
                raise ToolError(f"{core} is not the pinned Semgrep. Run `cqbench doctor`.")
            os.pwrite(copy.fileno(), after, offset)
        yield Path(f"/proc/{os.getpid()}/fd/{copy.fileno()}")
