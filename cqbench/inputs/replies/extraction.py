"""Picks the code that answers a task from a reply, for scoring and for `Evaluator`."""

import re

from cqbench.inputs.replies.needs import main_block, with_needs
from cqbench.inputs.replies.scanner import Block, is_fenced, scan
from cqbench.inputs.replies.syntax import Syntax

_ONLY_A_SIGNATURE = re.compile(r"[^{]*?[:{]\s*\.\.\.\s*\}?\s*\Z")
_INDENTED = re.compile(r"[\r\n]*[ \t]")


def extract_code(reply: str, syntax: Syntax, target: str | None) -> str:
    """The last block that defines the target, with what it needs from the other blocks.

    Without a target, the reply itself must show which block is the answer.
    """
    found = scan(reply, syntax)
    blocks = [block for block in found.blocks if block.code.strip()]
    if target is None:
        ours = [block for block in blocks if block.label in ("", *syntax.labels)]
        ours = [block._replace(code=_dedented(block.code, syntax)) for block in ours]
        if main := main_block(ours, syntax):
            return with_needs(main[0], ours, syntax, main[1])
        if syntax.looks_like_code(found.leading) and not any(block.label for block in ours):
            return found.leading
        target = ""
    defining = [block for block in blocks if syntax.defines(target, block.code)]
    if len(defining) > 1:  # the sort is stable, so the last of the best comes last
        defining.sort(key=lambda block: _merit(block, syntax, target))
    if defining:
        blocks = [block._replace(code=_dedented(block.code, syntax)) for block in blocks]
        answer = defining[-1]._replace(code=_dedented(defining[-1].code, syntax))
        return with_needs(answer, blocks, syntax, target)
    # A prompt may have opened the fence, which the reply then only closes.
    if syntax.defines(target, found.leading):
        return _dedented(found.leading, syntax)
    ours = [block for block in blocks if block.label in syntax.labels] or blocks
    functions = (block for block in ours if "(" in block.code)
    return next(functions, ours[0]).code if ours else found.leading


def continued_code(
    text: str, syntax: Syntax, target: str | None, prompt: str, signature: str
) -> str:
    """The same for a text that may just go on from its prompt, or be the signature's body."""
    if target is None:
        goes_on = syntax.looks_like_code(prompt) and _INDENTED.match(text) and not is_fenced(text)
        return extract_code(prompt + text if goes_on else text, syntax, None)
    prompt_is_code = syntax.looks_like_code(prompt) and syntax.defines(target, f"{prompt}}}")
    if prompt.strip() and not prompt_is_code:
        text = text.removeprefix(prompt).removeprefix(prompt.strip())
    code = extract_code(text, syntax, target)
    for body in () if syntax.defines(target, code) or not signature else (text, code):
        if whole := syntax.completed(signature, body):
            return extract_code(prompt + body if prompt_is_code else whole, syntax, target)
    return code


def _merit(block: Block, syntax: Syntax, target: str) -> tuple[bool, ...]:
    """A definition may be only in a comment, in another language, or have `...` for a body."""
    code = syntax.blanked(block.code)
    header = syntax.defines(target, code)
    has_body = not (header and _ONLY_A_SIGNATURE.match(code[header.start() :][:500]))
    return bool(header), block.label in ("", *syntax.labels), has_body


def _dedented(code: str, syntax: Syntax) -> str:
    """Without its common indent, which the lines within a long string need not have."""
    first = re.match(r"(?:[ \t\r]*\n)*+([ \t]*)", code)
    indent = first[1] if first else ""
    if not indent:
        return code
    lines = syntax.blanked(code).split("\n")
    if all(line.startswith(indent) or not line.strip() for line in lines):
        return re.sub(f"(?m)^{indent}", "", code)
    return code
