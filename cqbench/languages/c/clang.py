"""The pinned clang, with only the pinned headers, as `tidy` and `preprocessor` run it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cqbench.analyzers.analyzer import Analyzer, Setup
from cqbench.core.forks import lazy
from cqbench.core.scratch import subfolder
from cqbench.toolchain.environment import Environment

CLANG = Environment(
    "clang",
    (
        "clang-tools=18.1.8",
        "clang-18=18.1.8",
        "sysroot_linux-64=2.34",
        "kernel-headers_linux-64=5.14.0",
    ),
)


class Clang(Analyzer):
    @staticmethod
    def environment(setup: Setup) -> Environment:
        return CLANG

    @contextmanager
    def _files(self, codes: Sequence[str]) -> Iterator[list[Path]]:
        """Each sample alone in a folder, whose name no other sample can guess and print."""
        with subfolder(self._supervisor.folder) as folder:
            files = [Path(folder, secrets.token_hex(6), "submission.c") for _ in codes]
            for file, code in zip(files, codes, strict=True):
                file.parent.mkdir()
                file.write_bytes(code.encode())
            yield files

    @lazy
    def _bin(self) -> Path:
        return self._installed.prefix / "bin"

    @lazy
    def _header_folders(self) -> list[Path]:
        own = [CLANG.prefix / "lib/clang/18/include"] if self._setup.protocol.clang_headers else []
        return [*own, CLANG.prefix / "x86_64-conda-linux-gnu/sysroot/usr/include"]

    @lazy
    def _flags(self) -> list[str]:
        return [
            "--no-default-config",
            "--target=x86_64-unknown-linux-gnu",
            # Without these flags, clang searches the host for other compilers for every file.
            *("--sysroot=/dev/null", "--gcc-toolchain=/dev/null", "-nogpulib", "-nogpuinc"),
            "-nostdinc",
            *(f"-isystem{folder}" for folder in self._header_folders),
            "-ferror-limit=0",
        ]
