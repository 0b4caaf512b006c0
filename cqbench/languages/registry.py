"""Every language, in the order of reports. Other code finds a language's record here."""

from cqbench.languages.c.language import C
from cqbench.languages.java.language import JAVA
from cqbench.languages.python.language import PYTHON

LANGUAGES = {language.name: language for language in (PYTHON, JAVA, C)}
# The languages that have a defect analyzer.
DEFECTS = {name: language.defects for name, language in LANGUAGES.items() if language.defects}
NAMES_IN_WORDS = " or ".join(", ".join(LANGUAGES).rsplit(", ", 1))
