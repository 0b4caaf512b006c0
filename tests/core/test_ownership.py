"""cqbench changes only what it wrote."""

import random
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

import cqbench as api
from cqbench.cli import cli
from tests.support import (
    CAREFUL,
    CARELESS,
    HURRIED,
    ROOT,
    STARTER,
    ask,
    benchmark_flags,
    command_line,
    cqbench,
    quick_sweep,
    read_rows,
    snapshot,
    wait_for,
    write_rows,
)

pytestmark = pytest.mark.slow

EXAMPLE = STARTER / "suites"
RESULTS = STARTER / "results/careful.jsonl"


def plant(file, text="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def run(*arguments):
    """The command in this process, which is quicker than a new one."""
    cli.main(list(map(str, arguments)), standalone_mode=False)


def test_a_commit_leaves_a_users_files_in_the_store(tmp_path):
    quick_sweep({"m": CAREFUL}, tmp_path).close()
    own = next((tmp_path / "data").iterdir()).name
    names = ["data/raw/a.txt", "data/0123456789abcdef/samples.parquet", f"data/{own}/notes.txt"]
    planted = [plant(tmp_path / name) for name in [*names, "unfinished/x/a.parquet"]]
    for _ in range(3):
        quick_sweep({"m": HURRIED}, tmp_path, overwrite=True).close()
    assert [file.read_text() for file in planted] == ["mine"] * 4


def test_a_users_folder_is_not_taken_for_abandoned_scratch(tmp_path):
    mine = plant(tmp_path / "cqbench-scratch-notes/a.txt")
    cqbench("sql", "--store", ROOT / "tests/stores/format-1", "SELECT 1", env={"TMPDIR": tmp_path})
    assert list(snapshot(tmp_path)) == [mine]


def test_replaced_tables_are_deleted(tmp_path):
    counts = []
    for _ in range(4):
        quick_sweep({"m": HURRIED}, tmp_path, overwrite=True).close()
        counts.append(len(list(tmp_path.glob("data/*"))))
    assert counts[1] == counts[3]


@pytest.mark.parametrize("name", [".lock", "views.sql", "manifest.json"])
def test_a_name_makes_no_folder_a_store(tmp_path, name):
    for each in (name, "data/raw/a.txt", "unfinished/b.txt"):
        plant(tmp_path / each, "{}")
    before = snapshot(tmp_path)
    with pytest.raises(api.InputError):
        quick_sweep({"m": CAREFUL}, tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("content", [None, "", "{}"])
def test_a_store_that_lost_its_manifest_is_left_whole_and_can_be_recovered(tmp_path, content):
    quick_sweep({"m": CAREFUL}, tmp_path).close()
    gates, manifest = ask(tmp_path, "FROM gates ORDER BY ALL"), tmp_path / "manifest.json"
    manifest.unlink() if content is None else manifest.write_text(content)
    before = snapshot(tmp_path)
    with pytest.raises(api.InputError, match="To recover it, run") as refusal:
        quick_sweep({"other": HURRIED}, tmp_path)
    assert snapshot(tmp_path) == before
    run(*shlex.split(str(refusal.value).partition("run: cqbench ")[2]))
    assert ask(tmp_path, "FROM gates ORDER BY ALL") == gates


@pytest.mark.parametrize("name", ["report.md", "summary.csv"])
def test_a_report_replaces_no_file_of_the_users(tmp_path, name):
    mine = plant(tmp_path / name)
    with pytest.raises(api.InputError, match=name):
        run("report", "--results", RESULTS, "--output-dir", tmp_path)
    assert list(snapshot(tmp_path)) == [mine]


def test_a_report_replaces_the_whole_of_another(tmp_path):
    run("report", "--store", ROOT / "tests/stores/format-2", "--output-dir", tmp_path)
    edited = plant(tmp_path / "agreement.csv")
    run("report", "--results", RESULTS, "--output-dir", tmp_path)
    assert not (tmp_path / "pass_at_k.csv").exists()
    assert edited.read_text() == "mine"


@pytest.mark.parametrize("name", ["results/mine.jsonl", "rules/deep/x.yaml", "tasks.jsonl"])
def test_a_benchmark_with_a_users_file_is_not_replaced(tmp_path, name):
    subset = ["subset", "--benchmark=starter", "--size=3", "--output", tmp_path, "--overwrite"]
    run(*subset)
    run(*subset)
    plant(tmp_path / name)
    before = snapshot(tmp_path)
    with pytest.raises(api.InputError, match=name):
        run(*subset)
    assert snapshot(tmp_path) == before


def test_build_replaces_no_benchmark_with_a_users_file(tmp_path):
    source = 'def mean(items):\n    """Their mean."""\n    return sum(items) / len(items)\n'
    build = ["build", "--from-source", plant(tmp_path / "src/a.py", source).parent]
    run(*build, "--output", tmp_path / "built")
    mine = plant(tmp_path / "built/baselines/mine.jsonl")
    with pytest.raises(api.InputError, match=mine.name):
        run(*build, "--output", tmp_path / "built", "--overwrite")
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    "output",
    [
        *("rules.yaml", "predictions/a.jsonl", "link.jsonl", "mappings/pmd.csv"),
        *("benchmark/manifest.json", "store/manifest.json"),
    ],
)
def test_an_output_replaces_no_input_and_no_part_of_a_store(tmp_path, output):
    benchmark = shutil.copytree(STARTER, tmp_path / "benchmark")
    shutil.copytree(ROOT / "mappings", tmp_path / "mappings")
    rules = shutil.copy(STARTER / "rules/semgrep.yaml", tmp_path / "rules.yaml")
    part = write_rows(tmp_path / "predictions/a.jsonl", read_rows(CAREFUL))
    (tmp_path / "link.jsonl").symlink_to(part)
    shutil.copytree(ROOT / "tests/stores/format-1", tmp_path / "store")
    before = snapshot(tmp_path)
    evaluate = ["evaluate", *benchmark_flags(benchmark), "--predictions", part.parent]
    with pytest.raises(api.InputError, match=r"also an input|part of a store"):
        run(*evaluate, "--rules", rules, "--overwrite", "--output", tmp_path / output)
    assert snapshot(tmp_path) == before


def test_overwriting_keeps_the_mode(tmp_path):
    output = plant(tmp_path / "out.jsonl")
    output.chmod(0o600)
    flags = ["--results", RESULTS, "--output", output, "--overwrite"]
    run("subset-results", "--tasks", STARTER / "tasks.jsonl", *flags)
    assert (output.stat().st_mode & 0o777, len(read_rows(output))) == (0o600, 60)


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO '{}' (FORMAT csv); SELECT 1",
        "WITH é AS (/* é */ copy (SELECT 1) TO '{}' (FORMAT csv)) SELECT 1",
        "PRAGMA enable_profiling; SET profiling_output = '{}'; SELECT 1",
        "SET log_query_path = '{}'; SELECT 1",
    ],
)
def test_a_query_writes_no_file(tmp_path, query):
    with quick_sweep({"m": CAREFUL}, tmp_path) as store:
        before = snapshot(tmp_path)
        with pytest.raises(api.InputError):
            store.sql(query.format(tmp_path / "manifest.json"))
        assert store.sql("SELECT 'copy' AS \"export\"").to_pylist() == [{"export": "copy"}]
    assert snapshot(tmp_path) == before


def test_overwriting_one_language_keeps_the_others(tmp_path):
    code = "SELECT language, task_id, code FROM samples WHERE model = '{}' ORDER BY ALL"
    quick_sweep({"m": CAREFUL, "a": CAREFUL, "b": HURRIED}, tmp_path, languages=[]).close()
    quick_sweep({"m": HURRIED}, tmp_path, overwrite=True).close()
    careful, hurried, mixed = (ask(tmp_path, code.format(model)) for model in "abm")
    assert mixed == careful[:40] + hurried[40:]
    assert ask(tmp_path, "SELECT n FROM rates WHERE model = 'm' AND language = 'all'") == [(60,)]

    before = snapshot(tmp_path)
    quick_sweep({"m": HURRIED}, tmp_path).close()
    quick_sweep({"m": CAREFUL}, tmp_path, languages=["c"]).close()
    other = api.Method(protocol="published", structural_only=True)
    with pytest.raises(api.InputError, match="c, java"):
        quick_sweep({"m": HURRIED}, tmp_path, overwrite=True, method=other)
    assert snapshot(tmp_path) == before


def test_rescoring_one_language_keeps_the_baselines_others(tmp_path):
    quick_sweep([], tmp_path, languages=[]).close()
    quick_sweep([], tmp_path, rescore_baselines=True).close()
    assert ask(tmp_path, "SELECT DISTINCT n FROM rates WHERE language = 'all'") == [(60,)]


def test_a_users_model_and_a_baseline_of_its_name_both_stay(tmp_path):
    mine = write_rows(tmp_path / "reference.jsonl", read_rows(CARELESS))
    quick_sweep(mine, tmp_path / "store", languages=[]).close()
    submitted = "SELECT model, not_submitted FROM rates WHERE language = 'all' ORDER BY ALL"
    both = [("reference", 2), ("reference (baseline)", 0)]
    assert ask(tmp_path / "store", submitted)[-2:] == both


def test_demo_keeps_a_users_model_that_has_a_baselines_name(tmp_path):
    code = "SELECT task_id, code FROM samples WHERE model = 'careful' ORDER BY ALL"
    quick_sweep({"careful": CARELESS}, tmp_path / "store", languages=[]).close()
    mine = ask(tmp_path / "store", code)
    cqbench("demo", "--output-dir", tmp_path)
    assert ask(tmp_path / "store", code) == mine


def test_a_finished_sweep_leaves_another_runs_checkpoints(tmp_path):
    flags = ["--benchmark=starter", "--store", tmp_path, "--no-cache", "--language=c"]
    first = ["sweep", f"a={CARELESS}", *flags]
    running = subprocess.Popen(command_line(*first, "--shard-size=1", "--workers=1"))
    wait_for(lambda: list(tmp_path.glob("unfinished/*/*.parquet")))
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130
    cqbench("sweep", f"b={CAREFUL}", *flags)
    assert "resumed" in cqbench(*first).stderr
    assert not (tmp_path / "unfinished").exists()


def random_command(draw, root):
    def folder():
        return root / draw.choice(["a", "b", "a/data", "c/store", "c/report"])

    store, out, model = folder(), folder(), draw.choice([CAREFUL, HURRIED])
    quick = ["--benchmark=starter", "--structural-only", "--language=c", "--overwrite"]
    suites = ["--problems=example", "--store", store, "--overwrite"]
    rollouts, tasks = EXAMPLE / "rollouts/hurried.jsonl", benchmark_flags(STARTER)
    copy = f"COPY (SELECT 1) TO '{folder() / 'manifest.json'}'; SELECT 1"
    return draw.choice(
        [
            *[["sweep", f"m={model}", *quick, "--store", store]] * 4,
            ["report", "--store", store, "--output-dir", out],
            ["report", "--results", RESULTS, "--output-dir", out],
            ["subset", "--benchmark=starter", "--size=2", "--output", out, "--overwrite"],
            ["suites", "parse", rollouts, "--output-dir", out, "--overwrite"],
            ["suites", "faithfulness", rollouts, *suites, "--output-dir", out],
            ["sql", "--store", store, copy],
            [
                "evaluate",
                *tasks,
                "--structural-only",
                "--predictions",
                model,
                "--output",
                out / "r",
            ],
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_commands_change_no_file_of_the_users(tmp_path, seed):
    draw, mine, succeeded = random.Random(seed), {}, 0
    tempting = [
        *(
            ".lock",
            "data/raw/a",
            "data/0011223344556677/verdicts.parquet",
            "unfinished/f/a.parquet",
        ),
        *("report.md", "summary.csv", "results/mine.jsonl", "baselines/deep/a", "r"),
        "rollouts/domain=ds1000/role=tests_py/model=hurried/data.parquet",
        "faithfulness/domain=ds1000/model=hurried/data.parquet",
    ]
    for _ in range(25):
        with suppress(api.InputError):
            run(*random_command(draw, tmp_path))
            succeeded += 1
        assert mine.items() <= snapshot(tmp_path).items()
        folders = sorted(path for path in tmp_path.glob("*") if any(path.iterdir()))
        if folders and draw.random() < 0.6:
            file = plant(draw.choice(folders) / draw.choice(tempting), str(draw.random()))
            mine[file] = snapshot(file.parent)[file]
    assert succeeded > 5
    assert len(mine) > 5
