"""Rewrites the Java 21 that tree-sitter, lizard, PMD or Semgrep cannot read, for the reader."""

import re
from collections.abc import Iterator
from itertools import accumulate

from ...scripts.rewriting import (
    BLOCK_COMMENT,
    QUOTED,
    Edit,
    Source,
    filled,
    mask_of,
    replacing,
    rewritten,
)

_TEXT_BLOCK = r'"""(?s:\\.|[^\\])*?(?:"""|\Z)'
_HIDDEN = re.compile(rf"//[^\r\n]*|{BLOCK_COMMENT}|{_TEXT_BLOCK}|{QUOTED}")
_ESCAPE = re.compile(r"\\\\|\\u+([0-9a-fA-F]{4})")
_ESCAPED_LINE_END = "\v"
_COMMENT_ENDED_BY_ESCAPE = re.compile(rf"(//[^\r\n\v]*\v)|{_HIDDEN.pattern}")
# After the name of a type: a variable's name, or the opening of a record's components.
_PATTERN = re.compile(
    r"\s*(?:final\s+|@[\w.]+(?:\([^()]*\))?\s+)*(?P<type>[\w$.]+(?:\s*<[\w$\s.,?<>\[\]&]{0,500}>)?(?:\s*\[\s*\])*)"
    r"\s*(?:(?P<components>\()|(?<![\w$])(?P<name>(?!when\b\s*(?!when\b)[^\s:-])[A-Za-z_$][\w$]*))"
)
_LAMBDA_HEAD = re.compile(r"(?:(?<![\w$])[\w$]+|\([^()]*\))\s*->(?!\s*\{)")
_CONSTRUCTOR = re.compile(r"(?:\A|(?<=[;}]))\s*(?=[A-Z][\w$]*\s*\([^;{}]*\{)")
_TOP_LEVEL_MARK = re.compile(r"[;({]")
_DECLARATION = re.compile(
    r"\s*(?:(?:@(?!interface\b)[\w$.]+|public|abstract|final|strictfp|(?:non-)?sealed|open)\s+)*"
    r"(?:(?P<package>package)|(?P<import>import)|(?P<type>class|@?interface|enum|record|module))\s"
)
# Most code has none of these, and is then not even masked.
_SIGN_OF_LAG = re.compile(
    r'case\b|instanceof|"""|\.\.\.|(?:this|super)\s*\(|0[xX]|[^\0-\x7f]|(?m:^[A-Z]\w*\s*\()'
)


def equivalent(code: str) -> str:
    """The same calls and declarations on the same lines, for tree-sitter and Semgrep."""
    code = _unescaped(code)
    return rewritten(code, _masked, _REWRITES) if _SIGN_OF_LAG.search(code) else code


def for_lizard(code: str) -> str:
    """Lizard loses its way after any `record` or `.class`, and inside a text block."""
    is_misread = "record" in code or "class" in code or '"""' in code
    return rewritten(code, _masked, _FOR_LIZARD) if is_misread else code


def for_pmd(code: str) -> str:
    """The same code, but for two forms that PMD's parser refuses."""
    may_refuse = "yield" in code or ("when" in code and "case" in code)
    return rewritten(code, _masked, (_yields, _lambdas_in_guards)) if may_refuse else code


def is_balanced(code: str) -> bool:
    """Whether every `}` has its `{`. A spare one would close the class that wraps the code."""
    depths = accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", _masked(code)))
    return min(depths, default=0) >= 0


def is_compilation_unit(code: str) -> bool:
    """Whether it is a source file as it stands: a package, imports and types, in that order."""
    source, start, head, kinds = Source(_unescaped(code), _masked), 0, "", ""
    while mark := _TOP_LEVEL_MARK.search(source.mask, start):
        head += source.mask[start : mark.start()] + " "
        start = mark.end() if mark[0] == ";" else source.after(mark.start())
        if mark[0] != "(" and head.strip() + mark[0] != ";":
            if not (declared := _DECLARATION.match(head)):
                return False
            kinds, head = kinds + str(declared.lastgroup)[0], ""
    return not (head + source.mask[start:]).strip() and bool(re.fullmatch("p?i*t*", kinds))


def _masked(code: str) -> str:
    return _HIDDEN.sub(mask_of, code)


def _unescaped(code: str) -> str:
    """Java decodes its Unicode escapes before all else, so one can even end a comment."""
    if "\\u" not in code:
        return code

    def decoded(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16)) if escape[1] else ""
        if character in ("\r", "\n"):
            return _ESCAPED_LINE_END
        return character if character and " " <= character <= "~" else escape[0]

    code = _ESCAPE.sub(decoded, code)
    code = _COMMENT_ENDED_BY_ESCAPE.sub(lambda m: filled(m[0], " ") if m[1] else m[0], code)
    return code.replace(_ESCAPED_LINE_END, " ")


def _record_patterns(source: Source) -> Iterator[Edit]:
    """`Shape.Box(int side)` becomes `Shape.Box it`."""
    for keyword in re.finditer(r"\b(?:instanceof|case)\b", source.mask):
        pattern = _PATTERN.match(source.mask, keyword.end())
        if pattern and pattern["components"]:
            yield Edit(pattern.end() - 1, source.after(pattern.end() - 1), " it")


def _case_patterns(source: Source) -> Iterator[Edit]:
    """`case Type name when guard` becomes `case (it instanceof Type name && (guard))`."""
    for keyword in re.finditer(r"\bcase\b", source.mask):
        pattern = _PATTERN.match(source.mask, keyword.end())
        if pattern and pattern["name"] and (end := _end_of_label(source, pattern.end())):
            yield Edit(keyword.end(), keyword.end(), " (it instanceof")
            if when := re.compile(r"\s*(when)\b").match(source.mask, pattern.end(), end):
                yield Edit(*when.span(1), "&& (")
            yield Edit(end, end, "))" if when else ")")


def _end_of_label(source: Source, start: int) -> int | None:
    conditions = 0
    for mark in source.outer(r"->|::|[?:;]|\bcase\b", start):
        if mark[0] == "case":
            break
        if mark[0] in ("->", ";") or (mark[0] == ":" and not conditions):
            return mark.start()
        conditions += {"?": 1, ":": -1}.get(mark[0], 0)
    return None


def _bare_constructors(source: Source) -> Iterator[Edit]:
    """Outside a class, a constructor without modifiers reads as a call unless it gets a type."""
    if _CONSTRUCTOR.search(source.mask):
        for header in source.outer(_CONSTRUCTOR.pattern, 0):
            yield Edit(header.end(), header.end(), "void ")


def _text_blocks(source: Source) -> Iterator[Edit]:
    """Semgrep ends a text block at an escaped quote."""
    for block in re.finditer(r'"+(?:[\r\n]+"+)+', source.mask):
        for escape in re.compile(r"\\.").finditer(source.text, *block.span()):
            if escape[0] == '\\"':
                yield Edit(*escape.span(), "''")


def _lambdas_in_guards(source: Source) -> Iterator[Edit]:
    """Of a lambda in a case label only the body stays, if that is an expression."""
    for keyword in re.finditer(r"\bcase\b", source.mask):
        end = _end_of_label(source, keyword.end()) or 0
        if "switch" in source.mask[keyword.end() : end]:
            continue  # its arrows are no lambda's
        for head in _LAMBDA_HEAD.finditer(source.mask, keyword.end(), end):
            yield Edit(*head.span())


def _yields(source: Source) -> Iterator[Edit]:
    """`yield !done;` becomes `yield(!done);`."""
    for keyword in re.finditer(r"(?<![\w$.])yield(\s*)(?=~|!(?!=))", source.mask):
        end = next(source.outer(r";|\byield\b", keyword.end()), None)
        if end and end[0] == ";":
            yield Edit(*keyword.span(1), "(")
            yield Edit(end.start(), end.start(), ")")


_REWRITES = (
    _record_patterns,
    _case_patterns,
    _text_blocks,
    _bare_constructors,
    # Outside a class, a constructor reads as a method, which cannot call another constructor.
    replacing(r"\{\s*(?:this|super)(?P<old>)(?=\s*\()", "_"),
    replacing(r"@[\w.]+\s*(?=\.\.\.)"),
    replacing(r"\b0[xX][\w.]{1,100}[pP][+-]?\w+", "0.0"),
    replacing(r"[^\0-\x7f\w\s]|\\u", "_"),
)
_FOR_LIZARD = (
    replacing(r"\brecord\s+[\w$]+\s*(?:<[^(){};]*>\s*)?\(", "class Record"),
    replacing(r"\brecord\b", "recorD"),
    replacing(r"\.\s*(?P<old>class)\b", "clasS"),
    replacing(r'(?m)"""+$|^"+', '""'),
)
