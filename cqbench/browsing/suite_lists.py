"""The lists of test suites and solutions."""

from cqbench.browsing import columns
from cqbench.browsing.address import Address
from cqbench.browsing.columns import Link, count, matching, name, narrowed, outcome, share, text
from cqbench.browsing.filters import SUITES
from cqbench.browsing.lists import List
from cqbench.reporting.layout import Row


def _of_group(path: str, **keys: str) -> Link:
    """For a summary's row, which is about one model and one group of problems."""

    def link(row: Row, _: Address) -> Address:
        group = {"library": row["library"], "perturbation": row["perturbation_type"]}
        own = {name: row[key] for name, key in keys.items()}
        chosen = {name: value for name, value in group.items() if value != "all"}
        return Address.of(path, model=row["model"], **chosen, **own)

    return link


def _problem_page(*, matches: bool = False) -> Link:
    def link(row: Row, address: Address) -> Address:
        own = {"problem": row["instance_id"]}
        own |= {name: row[name] for name in ("model", "sample") if name in row}
        own |= {"outcome": row["kind"]} if "kind" in row else {}
        return Address.of("/problem", **SUITES.given(address, matches=matches) | own)

    return link


def _group(row: Row) -> str:
    return next((row[key] for key in ("library", "perturbation_type") if row[key] != "all"), "")


_SAMPLES, _PROBLEM = _of_group("/suite-samples"), _problem_page()
_PICKS = _of_group("/picks", suite_model="suite_model")
_MODEL = name("model", "Model", _of_group("/problems"), _group)
_NUMBER = name("instance_id", "Problem", _PROBLEM)
_ORDER = "natural_order(model), model, library, perturbation_type"
_WAYS = {"by_agreement": "By agreement", "at_random": "At random", "best_possible": "Best possible"}

SUMMARIES = [
    List(
        "suite_rates",
        "Test suites",
        "A suite is faithful if it has tests and the problem's reference solution passes them all.",
        [
            _MODEL,
            share("phi_all", "Faithful", narrowed(_SAMPLES, outcome="faithful"), drawn=True),
            share("phi_parsed", "Faithful if parsed", narrowed(_SAMPLES, outcome="faithful")),
            share("parse_rate", "Parsed", narrowed(_SAMPLES, outcome="parsed")),
            share("assertion_pass_rate", "Tests that pass", narrowed(_SAMPLES, outcome="parsed")),
            count("suites", "Suites", narrowed(_SAMPLES, outcome="suite")),
            count("problems", "Problems", narrowed(_of_group("/problems"), outcome="suite")),
        ],
        f"phi_all DESC, {_ORDER}",
        search="model",
    ),
    List(
        "error_kinds",
        "Why tests fail",
        "The errors that a model's tests end in, on the reference solution.",
        [
            text("kind", "Error"),
            _MODEL,
            share(
                "share",
                "Share of tests",
                narrowed(_of_group("/suite-samples", error="kind"), outcome="suite"),
            ),
            count(
                "tests",
                "Tests",
                narrowed(_of_group("/suite-samples", error="kind"), outcome="suite"),
            ),
        ],
        f"tests DESC, kind, {_ORDER}",
        search="model kind",
        size=10,
    ),
    List(
        "pass_at_k",
        "Solutions",
        "pass@k is the chance that one of k solutions passes the problem's own test.",
        [
            _MODEL,
            share("pass_at_k", "pass@k", narrowed(_SAMPLES, outcome="correct"), drawn=True),
            count("k", "k", None),
            count(
                "answered",
                "Problems answered",
                narrowed(_of_group("/problems"), outcome="solution"),
            ),
        ],
        f"k, pass_at_k DESC, {_ORDER}",
        search="model",
        size=20,
    ),
    List(
        "agreement",
        "Picking a solution",
        "How often the solution that agrees best with a model's tests is correct.",
        [
            _MODEL,
            *(share(key, label, _PICKS) for key, label in _WAYS.items()),
            columns.change("gain", "Gain", _PICKS),
            text("suite_model", "Tests of"),
            count("problems", "Problems", _PICKS),
        ],
        f"by_agreement DESC, suite_model, {_ORDER}",
        search="model suite_model",
    ),
]
PROBLEMS = List(
    "problems",
    "Problems",
    "Each rate is the share of the problem's suites, or of its solutions.",
    [
        _NUMBER,
        matching("Matching", _problem_page(matches=True)),
        share("faithful", "Faithful", narrowed(_PROBLEM, outcome="faithful")),
        count("suites", "Suites", narrowed(_PROBLEM, outcome="suite")),
        share("correct", "Correct", narrowed(_PROBLEM, outcome="correct")),
        count("solutions", "Solutions", narrowed(_PROBLEM, outcome="solution")),
        text("library", "Library"),
        text("perturbation_type", "Perturbation"),
    ],
    "instance_id",
    search="instance_id library perturbation_type",
    filters=SUITES,
)
SUITE_SAMPLES = List(
    "suite_samples",
    "Suites and solutions",
    "Each with its first error. The search covers models, problems and errors.",
    [
        _NUMBER,
        outcome("outcome", "Outcome", _PROBLEM),
        text("model", "Model"),
        count("sample", "Sample", _PROBLEM),
        count("tests", "Tests", _PROBLEM),
        count("tests_passed", "Passed", _PROBLEM),
        text("error", "Error"),
    ],
    "instance_id, kind DESC, model, sample",
    search="model instance_id error",
    filters=SUITES,
    is_long=True,
)


def _solutions(row: Row, _: Address) -> Address:
    return Address.of(
        "/problem", problem=row["instance_id"], model=row["model"], outcome="solution"
    )


PICKS = List(
    "picks",
    "Picks by agreement",
    "The solution that agrees best with a model's tests, and the chance that a pick is correct.",
    [
        name(
            "instance_id",
            "Problem",
            lambda row, _: Address.of("/problem", problem=row["instance_id"]),
        ),
        *(share(key, label, _solutions) for key, label in _WAYS.items()),
        count(
            "sample",
            "Picked sample",
            lambda row, at: _solutions(row, at).changed(sample=row["sample"]),
        ),
        count("tied", "Tied", _solutions),
        text("model", "Solutions of"),
        text("suite_model", "Tests of"),
    ],
    "instance_id, model, suite_model",
    search="model suite_model instance_id",
    filters=SUITES,
)
# Drawn as code, so it has no columns.
PROBLEM = List(
    "problem", "Suites and solutions", "", [], "kind DESC, model, sample", filters=SUITES, size=24
)
