"""Routing may spare Semgrep a rule only where that rule cannot match."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqbench.analyzers import prefilters
from cqbench.analyzers.semgrep_routing import Router
from cqbench.languages.c.language import C
from cqbench.languages.c.tidy_checks import scored_checks

PIECES = [
    "a",
    "b",
    "AB",
    "ab",
    "_",
    "(a|bb)",
    "(ab)?",
    "b*",
    "(?:a|)",
    "[ab]",
    ".",
    r"\b",
    "(?i:ab)",
    "|",
]
SELECT = {"metavariable-regex": {"metavariable": "$S", "regex": "select"}}


def router(condition):
    entry = {
        "needed": condition,
        "semgreps": condition,
        "anchors": prefilters.anchors(condition) or [],
    }
    return Router([{"rule": {"languages": ["regex"]}, **entry}], C.scope)


@given(
    st.sampled_from(["", "(?i)", ".*"]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
    st.lists(st.text("abAB_ \n", max_size=8), min_size=20),
)
def test_a_regex_routes_exactly_the_texts_that_it_matches(opening, pieces, texts):
    expression = opening + "".join(pieces)
    routing = router(prefilters.from_semgrep(["Regexp", expression]))
    assert [bool(routing.route(text)) for text in texts] == [
        bool(re.search(expression, text)) for text in texts
    ]


@pytest.mark.parametrize(
    ("pattern", "regex", "text", "routed"),
    [
        ("$X = ...", "^secret$", "my_secret = 1", True),
        ("$X = ...", "^secret$", "other = 1", False),
        ("$X = ...", "^(?!int)", "int a = 1", True),
        ('f("$X")', "select", 'f("sel" + "ect")', True),
        ("(java.sql.Statement $X).f()", ".", "Other s; s.f();", False),
        ("(String $X).f()", ".", '"text".f();', True),
    ],
)
def test_conditions_from_metavariables(pattern, regex, text, routed):
    rule = {
        "patterns": [
            {"pattern": pattern},
            {"metavariable-regex": {"metavariable": "$X", "regex": regex}},
        ]
    }
    assert bool(router(prefilters.of_rule(rule, lambda _: True)).route(text)) == routed


@pytest.mark.parametrize(
    ("pattern", "inner", "text", "routed"),
    [
        ("exec($X)", {}, "exec(a)", True),
        ("exec($X)", {}, "execute(a)", False),
        ('f("exec", $X)', {}, 'f("ex" + "ec", executor)', True),
        ("$X.f()", {"pattern": "(Context $C)"}, "Context c; c.f();", True),
        ("$X.f()", {"pattern": "(Context $C)"}, "OtherContext c; c.f();", False),
        ("$X.f()", {"pattern-not": "(Context $C)"}, "c.f();", True),
        ("$X.f()", {"pattern": "(Context $C)", "language": "generic"}, "c.f();", True),
        ('f("$X")', {"pattern": "(Context $C)"}, 'f("a" + b)', True),
        ("($X $V).f()", {"pattern": "exec"}, '"a".f();', True),
        ("f(($V: $X))", {"pattern": "exec"}, 'f("a")', True),
        ("f($X, $V)", {"pattern": "exec"}, "f(a, b)", False),
        ('f("$S", $X)', {"patterns": [SELECT]}, 'f("sel" + "ect", a)', True),
        ("f($S, $X)", {"patterns": [SELECT]}, 'f("sel" + "ect", a)', False),
    ],
)
def test_a_name_must_be_there_whole(pattern, inner, text, routed):
    parts = [{"pattern": pattern}, {"metavariable-pattern": {"metavariable": "$X", **inner}}]
    condition = prefilters.of_rule({"patterns": parts}, lambda p: "exec" not in p or "exec")
    assert bool(router(condition).route(text)) == routed


@given(st.dictionaries(st.text("ab-", min_size=1, max_size=4), st.booleans()))
def test_globs_switch_on_exactly_the_wanted_checks(checks):
    globs = scored_checks(
        [f"x{name}" for name in checks], [f"x{name}" for name in checks if checks[name]]
    )
    for name, wanted in checks.items():
        matching = [
            g
            for g in globs.split(",")
            if re.fullmatch(g.removeprefix("-").replace("*", ".*"), f"x{name}")
        ]
        assert (not matching[-1].startswith("-")) == wanted
