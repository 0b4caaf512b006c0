"""Every language, in the order of reports. Other code finds a language's record here."""

from cqbench.inputs.replies.scanner import scan
from cqbench.languages.c.language import C
from cqbench.languages.java.language import JAVA
from cqbench.languages.python.language import PYTHON

LANGUAGES = {language.name: language for language in (PYTHON, JAVA, C)}
# The languages that have a defect analyzer.
DEFECTS = {name: language.defects for name, language in LANGUAGES.items() if language.defects}
NAMES_IN_WORDS = " or ".join(", ".join(LANGUAGES).rsplit(", ", 1))
_BY_SPELLING = {
    spelling: name
    for name, language in LANGUAGES.items()
    for spelling in (name, language.extension, *language.semgrep_aliases)
}


def language_named(name: object) -> str | None:
    """From a name as data sets and fences spell it, such as `Python` or `py`."""
    return _BY_SPELLING.get(name.strip().lower()) if isinstance(name, str) else None


def language_of_reply(reply: str) -> str | None:
    """The language that a reply's fences name. Of several, the one with the most code."""
    sizes = {
        name: sum(
            len(block.code)
            for block in scan(reply, language.reply_syntax).blocks
            if language_named(block.label) == name
        )
        for name, language in LANGUAGES.items()
    }
    return max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None
