"""The tokens that stand for names and literals, so that naturalness ignores what they are called.

Each language's `scripts/roles.py` gives them, and the script `tokens` calls that.
"""

NUMBER = "NUM"
STRING = "STR"

FUNCTION = "FUNCTION"
CLASS = "CLASS"
TYPE = "TYPE"
PARAMETER = "PARAMETER"
ATTRIBUTE = "ATTRIBUTE"
MODULE = "MODULE"
ANNOTATION = "ANNOTATION"
MACRO = "MACRO"
VARIABLE = "VARIABLE"
