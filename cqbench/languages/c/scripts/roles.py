"""C's role tokens, for the script `tokens`."""

import tree_sitter_c

from ...scripts import roles
from ...scripts.tree_roles import TreeRoles

role_tokens = TreeRoles(
    tree_sitter_c.language(),
    fixed={
        "number_literal": roles.NUMBER,
        "string_literal": roles.STRING,
        "char_literal": roles.STRING,
        "system_lib_string": roles.MODULE,
        "preproc_arg": roles.MACRO,  # the grammar leaves a macro's body unparsed
        "primitive_type": roles.TYPE,
        "type_identifier": roles.TYPE,
    },
    names={
        "identifier": roles.VARIABLE,
        "statement_identifier": roles.VARIABLE,
        "field_identifier": roles.ATTRIBUTE,
    },
    # The grammar also takes `size_t` and the like for primitive types.
    keywords={"primitive_type": {"bool", "char", "double", "float", "int", "void"}},
    places={
        ("function_declarator", "declarator"): roles.FUNCTION,
        ("call_expression", "function"): roles.FUNCTION,
        ("parameter_declaration", "declarator"): roles.PARAMETER,
        ("parameter_list", None): roles.PARAMETER,
        ("preproc_params", None): roles.PARAMETER,
        ("attribute", "name"): roles.ANNOTATION,
        ("attribute_specifier", None): roles.ANNOTATION,
        ("preproc_def", "name"): roles.MACRO,
        ("preproc_function_def", "name"): roles.MACRO,
        ("preproc_ifdef", "name"): roles.MACRO,
        ("preproc_elifdef", "name"): roles.MACRO,
        ("preproc_if", "condition"): roles.MACRO,
        ("preproc_elif", "condition"): roles.MACRO,
        ("preproc_defined", None): roles.MACRO,
        ("macro_type_specifier", "name"): roles.MACRO,
    },
    passing={
        ("argument_list", None),
        ("pointer_declarator", "declarator"),
        ("array_declarator", "declarator"),
        ("parenthesized_declarator", None),
        ("field_expression", "field"),
        ("binary_expression", "left"),
        ("binary_expression", "right"),
        ("unary_expression", "argument"),
    },
)
