"""Java's role tokens, for the script `tokens`."""

import tree_sitter_java

from ...scripts import roles
from ...scripts.tree_roles import TreeRoles

_INTEGERS = [f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")]
_FLOATS = ["decimal_floating_point_literal", "hex_floating_point_literal"]
_CLASSES = ("class", "interface", "enum", "record", "annotation_type")

role_tokens = TreeRoles(
    tree_sitter_java.language(),
    fixed={
        **dict.fromkeys(_INTEGERS + _FLOATS, roles.NUMBER),
        "string_literal": roles.STRING,
        "character_literal": roles.STRING,
        "type_identifier": roles.TYPE,
        "null_literal": "null",
        "void_type": "void",
        "boolean_type": "boolean",
    },
    names={"identifier": roles.VARIABLE},
    keywords={"type_identifier": {"var"}},
    places={
        **{(f"{kind}_declaration", "name"): roles.CLASS for kind in _CLASSES},
        ("method_declaration", "name"): roles.FUNCTION,
        ("method_invocation", "name"): roles.FUNCTION,
        ("annotation_type_element_declaration", "name"): roles.FUNCTION,
        # Outside its class, a constructor's name reads as a type. Inside, it is to be the same.
        ("constructor_declaration", "name"): roles.TYPE,
        ("compact_constructor_declaration", "name"): roles.TYPE,
        ("record_pattern", None): roles.TYPE,
        ("formal_parameter", "name"): roles.PARAMETER,
        ("catch_formal_parameter", "name"): roles.PARAMETER,
        ("spread_parameter", None): roles.PARAMETER,
        ("lambda_expression", "parameters"): roles.PARAMETER,
        ("inferred_parameters", None): roles.PARAMETER,
        ("element_value_pair", "key"): roles.PARAMETER,
        ("field_access", "field"): roles.ATTRIBUTE,
        ("field_declaration", "declarator"): roles.ATTRIBUTE,
        ("constant_declaration", "declarator"): roles.ATTRIBUTE,
        ("enum_constant", "name"): roles.ATTRIBUTE,
        ("import_declaration", None): roles.MODULE,
        ("package_declaration", None): roles.MODULE,
        ("annotation", "name"): roles.ANNOTATION,
        ("marker_annotation", "name"): roles.ANNOTATION,
    },
    after={"::": roles.FUNCTION},
    passing={
        ("scoped_identifier", "scope"),
        ("scoped_identifier", "name"),
        ("variable_declarator", "name"),
    },
)
