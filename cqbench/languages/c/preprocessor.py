"""Runs clang's preprocessor on a C sample that has conditionals or macros, for `Structure`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from cqbench.analyzers.analyzer import Facts, Outcome, Sample
from cqbench.languages.c.clang import Clang
from cqbench.languages.c.scripts.edits import needs_expanding
from cqbench.runtime.supervisor import CrashError

_LINE_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*')
# Macros can expand without end, so the output goes to a file of at most 32 MB.
_LIMITED = ("/bin/sh", "-c", 'ulimit -f 65536; exec "$@" > "$0"')


class Preprocessor(Clang):
    """Gives `seen_lines`, which survive conditional compilation, and them as `preprocessed` text.

    The text has the sample's own macros expanded. Those of headers stay, since rules name them.
    """

    name = "clang"

    def analyze(self, samples: Sequence[Sample]) -> list[Outcome]:
        return [self._supervisor.attempt(partial(self._preprocess, each.code)) for each in samples]

    def _preprocess(self, code: str) -> Facts:
        seen = lines = self._own_lines(code, "-fdirectives-only")
        if needs_expanding(text := _joined(seen)):
            lines = self._own_lines(text, "-undef")
        kept = {number: line for number, line in lines.items() if line.lstrip()[:1] != "#"}
        return {"seen_lines": list(seen), "preprocessed": _joined(kept)}

    def _own_lines(self, code: str, option: str) -> dict[int, str]:
        """By number, the lines of the output that come from the sample and are not blank."""
        with self._files([code]) as [file]:
            written = file.parent.with_suffix(".i")
            command = [self._bin / "clang-18", "-E", option, "-w", *self._flags, file]
            self._supervisor.run([*_LIMITED, written, *command], self._supervisor.cpu_seconds)
            output = written.read_bytes().decode(errors="replace")
        own = f"{file.parent.name}/submission.c"
        if own not in output:
            raise CrashError("the preprocessor did not finish")
        lines: dict[int, str] = defaultdict(str)
        number, inside = 0, False
        for line in output.split("\n"):
            if marker := _LINE_MARKER.fullmatch(line):
                number, inside = int(marker[1]), marker[2].endswith(own)
                continue
            # `_Pragma` gives a directive in the middle of a line.
            if inside and line.strip():
                lines[number] += (
                    "" if line.startswith("#pragma") else line.replace(str(file), file.name)
                )
            number += 1
        return lines


def _joined(lines: dict[int, str]) -> str:
    return "".join(f"{lines.get(number, '')}\n" for number in range(1, max(lines, default=0) + 1))
