"""Finds the source files among the paths that `cqbench scan` was given."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cqbench.core.errors import InputError
from cqbench.core.terminal import counted, tell
from cqbench.languages.registry import LANGUAGES
from cqbench.scanning.patterns import Pattern, is_left_out, patterns, read_patterns
from cqbench.scanning.settings import Settings

STANDARD_INPUT = "-"
_LANGUAGE_OF_SUFFIX = {
    f".{extension}": name
    for name, language in LANGUAGES.items()
    for extension in (language.extension, *language.other_extensions)
}


@dataclass(frozen=True)
class SourceFile:
    path: Path | None  # absolute, or None for standard input
    language: str

    @property
    def name(self) -> str:
        """Relative to the working folder."""
        return os.path.relpath(self.path) if self.path else STANDARD_INPUT


def repository_of(path: Path) -> Path | None:
    """The top folder of the git repository that a path lies in."""
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


def find_files(
    paths: Sequence[str], language: str | None, exclude: Sequence[str], settings: Settings
) -> list[SourceFile]:
    """Each file once, in order of name. A file that is named is taken even if git ignores it.

    `language` is that of standard input and of named files, and the only one sought in folders.
    """
    search = _Search(language, exclude, settings)
    files = {file for given in paths for file in search.at(given)}
    if links := search.links:
        tell(
            f"Passed over {counted(len(links), 'symbolic link')}, such as "
            f"{os.path.relpath(min(links))}. Name one to scan what it points to."
        )
    if not (files or search.has_excluded):
        raise InputError(
            f"There is no file to scan in {', '.join(paths)}: none ends in "
            f"{', '.join(search.suffixes)}, or .gitignore leaves them out."
        )
    return sorted(files, key=lambda file: file.name)


class _Search:
    def __init__(self, language: str | None, exclude: Sequence[str], settings: Settings) -> None:
        self._language = language
        self._exclude = exclude
        self._excluded = patterns(settings.folder, settings.exclude) + patterns(Path.cwd(), exclude)
        # A shell completes a path as `./vendor` or `../lib/vendor`, which is no pattern.
        self._excluded_paths = {Path(each).resolve() for each in exclude if "/" in each}
        self.suffixes = [end for end, of in _LANGUAGE_OF_SUFFIX.items() if language in (None, of)]
        self.links: set[Path] = set()
        self.has_excluded = False

    def at(self, given: str) -> Iterator[SourceFile]:
        if given == STANDARD_INPUT:
            yield SourceFile(None, self._language_of("standard input", ""))
            return
        if not os.path.exists(given):  # noqa: PTH110 (`Path("")` is the working folder)
            raise InputError(f"{given}: no such file or folder.")
        # A link to a file keeps its own name, which may be the one with the extension.
        path = Path(given)
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if not path.is_relative_to(Path.cwd()):
            self._excluded += patterns(path if path.is_dir() else path.parent, self._exclude)
        if any(self._is_excluded(each, is_folder=each.is_dir()) for each in (path, *path.parents)):
            return
        if path.is_dir():
            yield from self._walk(path)
        else:
            yield SourceFile(path, self._language_of(given, path.suffix))

    def _language_of(self, name: str, suffix: str) -> str:
        if language := _LANGUAGE_OF_SUFFIX.get(suffix, self._language):
            return language
        raise InputError(f"The language of {name} is not known. Name it with --language.")

    def _walk(self, top: Path) -> Iterator[SourceFile]:
        waiting = [(top, _ignored_above(top))]
        while waiting:
            folder, ignored = waiting.pop()
            ignored = _ignored_in(folder, ignored)
            try:
                entries = list(os.scandir(folder))
            except OSError as error:
                raise InputError(f"{folder}: {error.strerror}. --exclude leaves it out.") from None
            for entry in entries:
                path, is_folder = Path(entry.path), os.path.isdir(entry)  # noqa: PTH112
                if (
                    entry.name == ".git"
                    or not (is_folder or path.suffix in self.suffixes)
                    or is_left_out(ignored, path, is_folder=is_folder)
                    or self._is_excluded(path, is_folder=is_folder)
                ):
                    continue
                if entry.is_symlink():  # it may lead in a circle, or to what must not be printed
                    self.links.add(path)
                elif is_folder:
                    waiting.append((path, ignored))
                elif entry.is_file():
                    yield SourceFile(path, _LANGUAGE_OF_SUFFIX[path.suffix])

    def _is_excluded(self, path: Path, *, is_folder: bool) -> bool:
        is_excluded = is_left_out(self._excluded, path, is_folder=is_folder)
        is_excluded |= path in self._excluded_paths
        self.has_excluded |= is_excluded
        return is_excluded


def _ignored_in(folder: Path, outer: list[Pattern]) -> list[Pattern]:
    """What git ignores in a folder, given what it ignores around it."""
    if os.path.lexists(folder / ".git"):
        outer = read_patterns(folder / ".git/info/exclude", folder)
    return outer + read_patterns(folder / ".gitignore", folder)


def _ignored_above(folder: Path) -> list[Pattern]:
    """From the top of its repository down, or else from the working folder."""
    top = repository_of(folder) or Path.cwd()
    ignored: list[Pattern] = []
    for parent in reversed(folder.parents):
        if parent.is_relative_to(top):
            ignored = _ignored_in(parent, ignored)
    return ignored
