"""Rewrites the GNU C that tree-sitter, lizard or Semgrep cannot read, for the reader."""

import re
from collections.abc import Iterator

from ...scripts.rewriting import Edit, Source, replacing, rewritten
from .masking import masked

_TYPE_WORD = (
    r"(?:const|volatile|signed|unsigned|char|short|int|long|float|double|void|_Bool|bool|s?size_t"
    r"|(?:struct|union|enum)\s+\w+)\b"
)
_STARS = r"\*(?:\s*(?:\*|const\b))*"
_TYPE_NAME = re.compile(
    rf"\s*(?!void\s*$)(?:(?:{_TYPE_WORD}\s*)+(?:{_STARS})?|(?:const\s+)?\w+\s*{_STARS})"
    r"\s*(?:\(\s*\*\s*\)\s*\(.*\)|\[\s*\w*\s*\])?\s*",
    re.DOTALL,
)
_CALL = re.compile(r"\b(?!(?:sizeof|return|case|else|do|if|while|switch|_Alignof)\b)\w+\s*\(")
_ASM = re.compile(
    r"(\w+|[^\w\s])\s*\b(?P<keyword>(?:asm|__asm|__asm__)\b"
    r"(?:\s+_*(?:volatile|goto|inline)_*\b)*\s*\()"
)
_STATEMENT_EXPRESSION = re.compile(r"(?:(?P<sink>\b\w+\s*=|\breturn)|[;{}])\s*(?P<opening>\(\s*\{)")
_OLD_STYLE_HEADER = re.compile(
    r"\w\s*\((?P<names>[\w\s,]+)\)(?P<types>(?:\s*\w[\w\s,*\[\]]*;)+)\s*\{"
)
_CPP_KEYWORDS = (
    "new|delete|class|this|template|typename|namespace|using|operator|private|protected|public"
    "|virtual|friend|try|catch|throw|explicit|export|mutable|and|or|not|xor"
)
# Linux's and glibc's, where their place does not give them away.
_PROJECT_QUALIFIERS = (
    "__force|__maybe_unused|__always_unused|noinline|notrace|noinstr|asmlinkage|nokprobe_inline"
    "|attribute_hidden|internal_function"
)
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_NO_STRING_MACRO = r"(?!(?:return|else|case|do|sizeof|extern|L|u8|u|U)\b)"


def equivalent(code: str) -> str:
    """The same calls and declarations on the same lines, in C that needs no extension or macro."""
    return rewritten(code, masked, _REWRITES)


def _digraphs(source: Source) -> Iterator[Edit]:
    for digraph in re.finditer("|".join(_DIGRAPHS), source.mask):
        yield Edit(*digraph.span(), _DIGRAPHS[digraph[0]])


def _types_as_arguments(source: Source) -> Iterator[Edit]:
    """A macro may take a type, as `va_arg` and `container_of` do."""
    for call in _CALL.finditer(source.mask):
        start, end = call.end(), source.after(call.end() - 1) - 1
        for stop in [*(comma.start() for comma in source.outer(",", start, end)), end]:
            if stop - start < 200 and _TYPE_NAME.fullmatch(source.mask[start:stop]):
                yield Edit(start, stop, "T")
            start = stop + 1


def _assembly(source: Source) -> Iterator[Edit]:
    """Of an `asm` statement only the operands stay, as a chain of calls. A register's name goes."""
    for found in _ASM.finditer(source.mask) if "asm" in source.mask else ():
        position, end = found.start("keyword"), source.after(found.end() - 1)
        is_statement = found[1] in (";", "{", "}", ":", "#", "else", "do", ")")
        name = "asm_" * is_statement
        for operand in source.outer(r"\(", found.end(), end) if is_statement else ():
            yield Edit(position, operand.start(), name)
            position, name = source.after(operand.start()), ""
        yield Edit(position, end, name)


def _loop_macros(source: Source) -> Iterator[Edit]:
    """`list_for_each(item, list) step();` becomes `while (list_for_each(item, list)) step();`."""
    for macro in re.finditer(r"[;{}):#]\s*(\w*for_?each\w*)\s*\(", source.mask, re.IGNORECASE):
        end = source.after(macro.end() - 1)
        if re.compile(r"\s*[\w{*]").match(source.mask, end):
            yield Edit(macro.start(1), macro.start(1), "while (")
            yield Edit(end, end, ")")


def _statement_expressions(source: Source) -> Iterator[Edit]:
    """`x = ({ first; last; });` becomes `x = 0; { first; x = last; };`."""
    for found in _STATEMENT_EXPRESSION.finditer(source.mask):
        opening, end = found.start("opening"), source.after(found.start("opening"))
        if re.compile(r"\s*;").match(source.mask, end):
            sink = found["sink"] or ""
            marks = [mark.end() for mark in source.outer(";", found.end(), end)]
            last = ([found.end(), *marks])[-2:][0]
            if sink == "return":
                yield Edit(found.start("sink"), opening + 1)
            else:
                yield Edit(opening, opening + 1, "0;" if sink else "")
            yield Edit(last, last, f" {' '.join(sink.split())} ")
            yield Edit(end - 1, end)


def _old_style_parameters(source: Source) -> Iterator[Edit]:
    """The declarations between a function's parameter names and its body go."""
    for header in _OLD_STYLE_HEADER.finditer(source.mask):
        if set(re.findall(r"\w+", header["names"])) & set(re.findall(r"\w+", header["types"])):
            yield Edit(*header.span("types"))


_REWRITES = (
    _digraphs,
    replacing(r"\$", "_"),
    # Semgrep reads C with a grammar that has C++'s keywords.
    replacing(rf"\b(?:{_CPP_KEYWORDS})\b(?P<old>)", "_"),
    replacing(r"\b(?:__attribute(?:__)?(?=\s*\(\s*\()|_Alignas|alignas|_Pragma|__declspec)\s*\("),
    replacing(r"\b(?:_Static_assert|static_assert)\s*\([^;]*;"),
    replacing(r"\b(?:_*typeof(?:_unqual)?_*|_Atomic|_BitInt)\s*\(", "int"),
    replacing(r"\b(?:_Complex|_Thread_local|_Nonnull|_Nullable|__thread|__extension__)\b"),
    replacing(
        r"\b__(?:real|imag|const|volatile|restrict|signed(?=_*\s+(?:char|short|int|long)))_*\b"
    ),
    # A project's own qualifier, such as the kernel's `__user` or `__init`.
    replacing(
        r"\b(?!(?:struct|union|enum|return|goto|else|case|sizeof)\b)\w+\s+"
        r"(?P<old>__[a-z_]+\b(?<!__)(?<!_t))(?=\s*\*|\s+\w)"
    ),
    replacing(rf"\b(?:{_PROJECT_QUALIFIERS})\b(?!\s*[(=])"),
    _assembly,
    _loop_macros,
    replacing(r"\boffsetof\b(?=\s*\([^()]*[.\[])", "Offsetof"),
    _types_as_arguments,
    _statement_expressions,
    _old_style_parameters,
    replacing(r"(?:\bcase\b|\[)[^;:\[\]]{0,200}?[\w')]\s+(?P<old>\.\.\.)(?=\s*[\w'(-])", "+"),
    replacing(r"\bgoto(?=\s*\*)"),
    replacing(r"\[\s*(?P<old>static\b(?:\s+(?:restrict|const)\b)*)"),
    # Since C23 a declaration, or the end of a block, may follow a label.
    replacing(
        rf"(?:[;{{}}]\s*\w+|\bcase\b[^:;?]{{0,200}}):(?P<old>)(?=\s*(?:{_TYPE_WORD}|\}}))",
        ";",
    ),
    # Macros that stand for string literals, as in `"%" PRIu64`.
    replacing(rf'\b{_NO_STRING_MACRO}[A-Za-z_]\w*(?=\s*")|(?<=")\s*[A-Za-z_]\w*\b(?!\s*\()'),
)
