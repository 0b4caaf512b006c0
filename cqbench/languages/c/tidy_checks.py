"""Chooses the checks that a batch of files needs, as `ClangTidy`'s value of `--checks`."""

import re
from collections.abc import Collection, Sequence
from os.path import commonprefix

# The valist checkers keep pointers into the first file of a process, and misjudge the others.
NEEDS_OWN_PROCESS = re.compile(r"(?<![a-z])va_|\bv\w*(?:printf|scanf)")

# Checks that are off unless a file has what they look for.
_ONLY_IF = {
    "-clang-analyzer-valist.*": NEEDS_OWN_PROCESS,
    # These spend a third of a file's time on system headers, and report only names like `_name`.
    "-bugprone-reserved-identifier,-cert-dcl37-c,-cert-dcl51-cpp": re.compile(
        r"(?<!\w)_", re.ASCII
    ),
    # These follow Apple's, MPI's and Fuchsia's libraries along every path.
    "-clang-analyzer-osx.*,-clang-analyzer-optin.osx.*,"
    "-clang-analyzer-optin.mpi.*,-clang-analyzer-fuchsia.*": re.compile(
        r"\b_?(?:C[FGMV]|DA|IO|NS|OS|Sec)[A-Z][a-zA-Z]*[a-z]|MPI_|xpc_|dispatch_|Ref\b|__attribute|\[\["
    ),
}
# These checks match only C++ or Objective-C, yet each would be built and tried for every file.
_NOT_FOR_C = re.compile(
    r"(abseil|boost|fuchsia|objc|zircon|cppcoreguidelines-pro)-|modernize-(?!macro)"
    r"|google-(?!readability)|llvm-(prefer|twine)|llvmlibc-(?!restrict)"
    r"|portability-std-allocator-const|hicpp-ignored-remove-result|bugprone-dangling-handle"
)


def scored_checks(known: Sequence[str], wanted: Collection[str]) -> str:
    """The wanted checks in few globs, since clang-tidy tries every glob again for every file."""
    own = [name for name in known if not name.startswith("clang-analyzer-")]
    on = {name for name in wanted if not _NOT_FOR_C.match(name)}
    # Unscored analyzer checks stay on: some model the C library for the scored ones.
    return ",".join(["-*", *_globs("", own, on, inherited=False), "clang-*"])


def idle_checks(codes: Sequence[str]) -> str:
    """What to append to `scored_checks` for these files."""
    return "".join(f",{off}" for off, sign in _ONLY_IF.items() if not any(map(sign.search, codes)))


def _globs(prefix: str, names: list[str], on: set[str], *, inherited: bool) -> list[str]:
    """The shortest list of prefix globs that switches exactly `on` among `names`."""
    if all((name in on) == inherited for name in names):
        return []
    if all((name in on) != inherited for name in names):
        # The longer its fixed part, the sooner a glob is found not to match.
        return [f"{'-' * inherited}{commonprefix(names)}*"]  # noqa: RUF071, these are no paths
    branches: dict[str, list[str]] = {}
    for name in names:
        branches.setdefault(name[: len(prefix) + 1], []).append(name)

    def below(state: bool) -> list[str]:
        exact = [f"{'-' * state}{prefix}"] if prefix in branches and (prefix in on) != state else []
        longer = (item for item in branches.items() if item[0] != prefix)
        return exact + [glob for item in longer for glob in _globs(*item, on, inherited=state)]

    if len(branches) == 1:
        return below(inherited)
    return min(below(inherited), [f"{'-' * inherited}{prefix}*", *below(not inherited)], key=len)
