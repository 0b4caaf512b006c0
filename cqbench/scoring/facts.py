"""What a worker records about one piece of code. queries/scoring/judging/ judges it."""

import pyarrow as pa

METRICS = (
    "nloc",
    "ccn",
    "parameter_count",
    "max_nesting_depth",
    "distinct_operators",
    "total_operators",
    "distinct_operands",
    "total_operands",
    "halstead_volume",
    "halstead_difficulty",
    "halstead_effort",
    "maintainability_index",
)
TEXTS = pa.list_(pa.string())
SCAN_ERRORS = pa.list_(pa.struct({"type": pa.string(), "message": pa.string()}))

_DEFINITION = pa.struct(
    {
        "names": TEXTS,  # the names under which it can be the target
        "arity": pa.int32(),
        "ast_node_count": pa.int32(),
        "statement_count": pa.int32(),
        "explicit_stub": pa.bool_(),
        "constant_noop_only": pa.bool_(),
        "may_be_empty": pa.bool_(),  # it is a constructor, or is declared to be abstract
    }
)
_FUNCTION = pa.struct(
    {"name": pa.string(), "nested": pa.bool_(), **dict.fromkeys(METRICS, pa.float64())}
)
_POSITION = dict.fromkeys(("line", "column", "end_line", "end_column"), pa.int32())
_FINDING = pa.struct(
    {
        "rule": pa.string(),  # or several, separated by commas
        **_POSITION,
        "submitted": pa.struct(_POSITION),  # null where the analyzer read the submitted text
        "message": pa.string(),
        "severity": pa.string(),
        "tag": pa.string(),  # a defect rule's id or category, or a digest of the lines that matched
    }
)

# A list of findings is null if its analyzer was skipped or failed.
FACTS = pa.schema(
    {
        "key": pa.string(),
        "language": pa.string(),
        "blank": pa.bool_(),
        "parseable": pa.bool_(),  # null if the structure could not be measured
        "has_tree": pa.bool_(),  # the parser gave a syntax tree, if only one with errors
        "refused": pa.bool_(),  # the defect analyzer cannot parse it, or it is no text
        "accepted": pa.bool_(),  # its front end finds the code valid, whatever tree-sitter says
        "compiles": pa.bool_(),  # null unless the defect analyzer is a compiler, and was asked
        "token_count": pa.int32(),
        "lexical_tokens": TEXTS,
        "shape": pa.list_(pa.int32()),  # a digest of each different statement
        "definitions": pa.list_(_DEFINITION),
        "has_statements": pa.bool_(),  # it has a function, or else computes or declares something
        "complexity_status": pa.string(),
        "function_count_detected": pa.int32(),
        "functions": pa.list_(_FUNCTION),
        "diagnostics": TEXTS,
        "defects": pa.list_(_FINDING),
        "vulnerabilities": pa.list_(_FINDING),
        "semgrep_errors": SCAN_ERRORS,
        "unseen": TEXTS,  # why an analyzer that finished may still have missed something
        "failure": pa.string(),
    }
)
