"""DS-1000 itself: a seeded sample without TensorFlow and PyTorch, or all with --all-problems."""

import random
import re
import textwrap
from collections import Counter, defaultdict
from contextlib import closing

import pytest

import cqbench
from cqbench.execution.trials import heavy_libraries
from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.suites.frames import INSERT, exec_context, indent_of
from cqbench.suites.problems import Problems
from cqbench.suites.suite import Test as SuiteTest
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, PYTORCH, SANDBOX, TENSORFLOW
from perf.plain_python import in_fresh_interpreters
from tests.needs import reference
from tests.support import ROOT, read_rows, reply_with, write_rows
from tests.support import cqbench as command

pytestmark = pytest.mark.slow

WRITTEN = ROOT / "tests/cases/suites/model-written.jsonl"
ODD_PROBLEMS = {183, 308, 397, 519, 819, 862, 930}


@pytest.fixture(scope="module")
def problems():
    reference("ds1000/seaborn-data")
    return Problems.find(reference("ds1000/ds1000.jsonl.gz"))


@pytest.fixture(scope="module")
def everything(request):
    return request.config.getoption("--all-problems")


@pytest.fixture(scope="module")
def light(problems):
    return {id_ for id_, each in problems.by_id.items() if not heavy_libraries(each.code_context)}


def shape_of(problem):
    """Where its frame puts the solution, and what follows it."""
    after = exec_context(problem.code_context).partition(INSERT)[2].strip()
    if problem.plots:
        return "matplotlib"
    if indent_of(problem.reference_code):
        return "function_unpack_after" if "test_input" in after else "function_unpack_before"
    if re.fullmatch(r"result\s*=[\w ,()\[\]]+", after) and not re.search(r"\w\(", after):
        return "top_alias_after"
    return "top_code_after" if after else "top_nothing_after"


@pytest.fixture(scope="module")
def chosen(problems, light, everything):
    if everything:
        return set(problems.by_id)
    shapes = defaultdict(list)
    for id_ in sorted(light):
        shapes[shape_of(problems.by_id[id_])].append(id_)
    draw = random.Random(7).sample
    return ODD_PROBLEMS.union(*(draw(ids, 6) for ids in shapes.values()))


@pytest.fixture(scope="module")
def answers(problems, chosen, tmp_path_factory):
    """The store with the three models' published answers."""
    folder = tmp_path_factory.mktemp("answers")
    for file in reference("ds1000/answers").iterdir():
        rows = [row for row in read_rows(file) if row["metadata"]["problem_id"] in chosen]
        write_rows(folder / "in" / file.name.replace("-answers", ""), rows)
    flags = ["--problems", problems.file.path, "--store", folder / "store"]
    print(command("suites", "correctness", folder / "in", *flags).stdout)
    with cqbench.open_store(folder / "store") as store:
        yield store


def test_correctness_is_the_official_runners(answers, chosen):
    ours = answers.sql("FROM correctness WHERE model = 'gpt-4-0613'").to_pylist()
    passed = {row["instance_id"]: row["passed"] for row in ours}
    expected = read_rows(reference("ds1000/expected-gpt-4-0613.jsonl"))
    official = [row for row in expected if row["problem_id"] in chosen]
    differing = {r["problem_id"] for r in official if r["passed"] != passed[r["problem_id"]]}
    print(f"{len(official) - len(differing)} of {len(official)} agree; not {sorted(differing)}")
    assert len(official) >= 35
    assert not differing


def test_the_published_scores(answers, everything):
    if not everything:
        pytest.skip("only a sample of DS-1000: `make test-ds1000` takes all of it")
    overall = answers.sql("FROM pass_at_k WHERE library = 'all' AND perturbation_type = 'all'")
    assert len(overall) == 3
    for row in overall.to_pylist():
        text = reference(f"ds1000/published/{row['model']}-result.txt").read_text()
        published = float(re.search(r"mean +([\d.]+)", text)[1])
        print(f"{row['model']}: {row['pass_at_k']:.3f}; published {published:.3f}")
        assert row["problems"] == 1000
        assert row["pass_at_k"] == pytest.approx(published, abs=0.01)


def official_test(problem):
    """The problem's own first input and check, as a model might have written them."""
    frame = exec_context(problem.code_context)
    unpacking = re.findall(r".*(?:= test_input|torch.load.*)\n", frame)
    # With no program, `test_execution` only writes the files that the generator reads.
    files = "_own['range'] = lambda _: (); _own['test_execution'](''); del _own['range']\n"
    setup = (
        f"_own = {{}}; exec({problem.code_context!r}, _own)\n{files}"
        "test_input, _expected = _own['generate_test_case'](1)\n"
        + textwrap.dedent("".join(unpacking))
        + frame.partition(INSERT)[0] * problem.plots  # the frame's own figure was closed
    )
    return {"setup": setup, "check": "assert _own['exec_test'](result, _expected)"}


def is_one_test(problem):
    return (
        "for i in range(1):" in problem.code_context and "test_string" not in problem.code_context
    )


@pytest.mark.heavy
def test_the_frame_fits_every_shape(problems, chosen, answers, tmp_path):
    """Sample 0 is the reference, sample 1 does nothing, and sample 2 is GPT-4's answer."""
    published = answers.sql("FROM correctness WHERE model = 'gpt-4-0613'").to_pylist()
    answer = {row["instance_id"]: row["code"] for row in published}
    suites, solutions = [], []
    for id_ in sorted(chosen):
        problem = problems.by_id[id_]
        suites.append({"instance_id": id_, "raw_text": reply_with(official_test(problem))})
        codes = [problem.reference_code, indent_of(problem.reference_code) + "None", answer[id_]]
        solutions += [{"instance_id": id_, "extracted_code": code} for code in codes]
    with cqbench.judge_agreement(
        write_rows(tmp_path / "solutions.jsonl", solutions),
        suites=write_rows(tmp_path / "suites.jsonl", suites),
        problems=problems.file.path,
        store=tmp_path / "store",
    ) as store:
        rows = store.sql(
            "SELECT instance_id, string_agg(passes, '' ORDER BY sample) AS marks, "
            "arg_max(correct, sample) AS answer_is_correct FROM agreement_runs GROUP BY ALL"
        ).to_pylist()
    odd = {row["instance_id"] for row in rows if not row["marks"].startswith("10")}
    print(f"{len(rows) - len(odd)} of {len(rows)} tell right from wrong; not {odd}")
    assert len(rows) == len(chosen)
    assert not odd

    # Where that test is all of the official one, the two must agree on a real answer.
    whole = [row for row in rows if is_one_test(problems.by_id[row["instance_id"]])]
    differing = [row for row in whole if row["marks"].endswith("1") != row["answer_is_correct"]]
    print(f"{len(whole) - len(differing)} of {len(whole)} real answers agree; not {differing}")
    assert {row["answer_is_correct"] for row in whole} == {True, False}
    assert differing == []


def test_what_a_test_loads_is_there_and_seeded(problems, everything, tmp_path):
    tests = ["import seaborn as sns; raise Exception(len(sns.load_dataset('tips')))"]
    if everything:
        graph = "import tensorflow as tf, torch; v1 = tf.compat.v1; v1.disable_eager_execution()\n"
        tests += [
            f"{graph}raise Exception(v1.Session().run(tf.random.uniform([1]))) # {n}"
            for n in (1, 2)
        ]
    replies = [{"instance_id": 0, "raw_text": reply_with({"setup": t, "check": ""})} for t in tests]
    file = write_rows(tmp_path / "m.jsonl", replies)
    with cqbench.judge_faithfulness(
        file, problems=problems.file.path, store=tmp_path / "s"
    ) as store:
        first, *draws = store.table("faithfulness")["error"].to_pylist()
    assert first == "Exception: 244"
    assert all(each == draws[0] and each.startswith("Exception: [0.") for each in draws)


def test_every_library_can_be_imported_late(everything):
    """Such an import is done under the filter on system calls, and a warm one is not."""
    light = "gensim, matplotlib.pyplot, seaborn, sklearn.ensemble, statsmodels.api, xgboost, yaml"
    code = f"pass; import {light}"
    heavy = "; import keras, torch; torch.eye(9).inverse(), keras.ops.ones(2) + 1"
    libraries = [LIBRARIES, *[TENSORFLOW, PYTORCH] * everything]
    ensure_all([SANDBOX, *libraries])
    with closing(Sandbox(libraries)) as sandbox:
        assert sandbox.run(Program([code + heavy * everything], 60)) is None


def spoil(reply):
    return re.sub(r"(?:from [\w.]+ )?import [\w., ]+\\n", "", reply).replace("result", "reslt", 1)


@pytest.mark.heavy
def test_verdicts_are_those_of_a_fresh_interpreter(problems, light, everything, tmp_path):
    rollouts = read_rows(WRITTEN)
    assert len({row["instance_id"] for row in rollouts}) == 60
    if not everything:
        rollouts = random.Random(7).sample([r for r in rollouts if r["instance_id"] in light], 10)
    # Without their imports and with a name misspelt, they show whether a warm process forgives.
    spoilt = [row | {"raw_text": spoil(row["raw_text"])} for row in rollouts]
    files = [
        write_rows(tmp_path / f"{name}.jsonl", own)
        for name, own in [("written", rollouts), ("spoilt", spoilt)]
    ]
    with cqbench.judge_faithfulness(
        files, problems=problems.file.path, store=tmp_path / "s"
    ) as store:
        rows = store.table("faithfulness").to_pylist()
    tests = [(row["instance_id"], SuiteTest(row["setup_code"], row["check_code"])) for row in rows]
    printed = in_fresh_interpreters(problems, tests)
    print(Counter((row["model"], row["ref_pass"]) for row in rows))
    assert [row["ref_pass"] for row in rows] == [text is None for text in printed]
    assert {row["ref_pass"] for row in rows} == {True, False}
    for row, text in zip(rows, printed, strict=True):
        assert text is None or row["error"] in text.replace(": \n", ": ")
