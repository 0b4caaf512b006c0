"""The report's files, and the HTML report as a browser shows it."""

import csv
import re
from collections import defaultdict
from itertools import combinations

import pytest
from markdown_it import MarkdownIt

from cqbench import open_store
from cqbench.languages.java.scripts.wrapping import wrap
from cqbench.scoring.report.console import SCOPE
from cqbench.scoring.report.contents import Page
from cqbench.scoring.report.pairwise import pairwise
from tests.browser import MARKUP
from tests.mixed_store import ROWS, SCORED, SEVERAL, mixed_store, starter_rows
from tests.reporting.pages import by_model, rows_of, section
from tests.support import STARTER, evaluate, in_process, rule_of, write_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return mixed_store(tmp_path_factory.getbasetemp())


@pytest.fixture
def show(page):
    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        assert page.locator("main script, img").count() == 0
        assert SCOPE in page.inner_text("header")
        return page

    return open_report


@pytest.fixture(scope="module")
def report(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    said = in_process("report", "--store", store, "--output-dir", folder).stderr
    assert said == f"Wrote the report to {folder}. Open {folder}/report.html.\n"
    return folder


def examples(page):
    return page.locator(".rule figure").evaluate_all(
        """figures => figures.map(figure => [
            figure.parentNode.querySelector('code').textContent,
            figure.querySelector('figcaption').textContent.split(' · ').slice(0, 3),
            figure.querySelector('mark')?.textContent])"""
    )


def flagged_lines(row, rule):
    return {
        row["code"].splitlines()[found.get("submitted_line", found.get("line")) - 1]
        for found in row["defect_findings"] + row["vulnerability_findings"]
        if (found.get("check_id") or rule_of(found)) == rule
    }


def test_each_language_has_its_leaderboard_and_rules(show, report, store):
    page = show(report)
    with open_store(store) as opened:
        standings = opened.table("leaderboard").to_pylist()
    for language, label in {"all": "All languages", "java": "Java", "c": "C"}.items():
        page.locator(".switch").get_by_text(label, exact=True).click()
        *ranked, apart = rows_of(section(page, "Leaderboard"))
        assert sorted(row[:3] for row in ranked) == sorted(
            [
                str(row["rank"]),
                row["model"],
                "{:.1f}% {:.1f} to {:.1f}".format(
                    *(100 * row[f"clean_strict_at_1{end}"] for end in ("", "_lo", "_hi"))
                ),
            ]
            for row in standings
            if row["language"] == language and row["rank"]
        )
        assert apart[1] == "frozen not ranked: scored by the study"
        shown = set(page.locator(".rule:visible .language").all_inner_texts())
        assert shown == ({"Python", "Java", "C"} if language == "all" else {label})


def test_sections_hold_the_figures_or_say_what_is_missing(show, report):
    page, rows = show(report), ROWS["careless"]
    gates = "submitted parseable target_present nonstub strict_nontrivial clean_strict"
    assert by_model(page, "From submitted")["careless"] == [
        f"{sum(row[gate] for row in rows) / len(rows):.1%}" for gate in gates.split()
    ]
    cut_off = {model: cells[3] for model, cells in by_model(page, re.compile("^Samples")).items()}
    assert cut_off[SEVERAL] == str(sum(row["sample"] > 0 for row in ROWS[SEVERAL]))
    assert cut_off["careful"] == "not recorded"
    assert by_model(page, "Clean within")["careful"][1:] == ["too few samples"] * 2
    assert "record no CWEs: frozen." in section(page, "by CWE").inner_text()
    assert "no findings or code: frozen." in page.inner_text("#rules")
    pairs = {tuple(row[:2]): row[2:] for row in rows_of(section(page, "Pairwise"))}
    gap = sum(
        ours["clean_strict"] - theirs["clean_strict"]
        for ours, theirs in zip(ROWS["hurried"], rows, strict=True)
    )
    difference, verdict, *_ = pairs["hurried", "careless"]  # the store has it the other way round
    assert (difference.split()[0], verdict) == (f"{100 * gap / len(rows):+.1f}", "better")
    assert pairs["hurried", "frozen"][0].startswith("+0.0†")


def test_a_rule_opens_on_code_with_the_finding_marked(show, report):
    page = show(report)
    assert page.locator("mark:visible").count() == 0
    page.locator(".rule summary").first.click()
    assert page.locator("mark:visible").count() >= 1
    samples = {
        (model, row["task_id"], f"sample {row['sample']}"): row
        for model, rows in SCORED.items()
        for row in rows
    }
    for rule, sample, marked in examples(page):
        assert marked in flagged_lines(samples[tuple(sample)], rule)


def test_a_rule_has_its_meaning_a_link_and_distinct_examples(show, report):
    rules = (
        show(report)
        .locator(".rule")
        .evaluate_all(
            """rules => rules.map(rule => [
            rule.querySelector('code').textContent,
            rule.querySelector('dd').textContent,
            rule.querySelector('a').href,
            [...rule.querySelectorAll('pre')].map(code => code.textContent)])"""
        )
    )
    tasks, messages = defaultdict(set), defaultdict(set)
    for row in (row for rows in SCORED.values() for row in rows):
        for found in row["defect_findings"] + row["vulnerability_findings"]:
            rule = found.get("check_id") or rule_of(found)
            tasks[rule].add(row["task_id"])
            text = found.get("extra", found).get("message") or found["description"]
            messages[rule].add(text.strip())
    assert len(rules) > 20
    for rule, meaning, link, code in rules:
        assert meaning in messages[rule]
        assert rule.lower().split("-")[-1].split(".")[-1] in link.lower() or "cwe.mitre" in link
        assert 1 <= len(set(code)) == len(code) <= min(3, len(tasks[rule]))
    assert max(len(code) for *_, code in rules) > 1


def test_names_stay_text_in_the_other_files(report):
    tokens = MarkdownIt().enable("table").parse((report / "report.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {SEVERAL, SCOPE} <= {child.content for child in inline if child.type == "text"}
    assert [child.type for child in inline if child.type != "text"] == [
        *("link_open", "link_close", "image", "image")
    ]
    with (report / "summary.csv").open() as file:
        assert f"'{SEVERAL}" in {row["model"] for row in csv.DictReader(file)}
    for name in ("quality_rates", "odc_heatmap"):  # read as mathtext, the name would stop them
        assert (report / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (report / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def as_the_original_evaluator_wrote_it(row):
    """No protocol, no rule set, and Java lines of the wrapped file only."""
    numbers = [line.number for line in wrap(row["code"])]

    def placed(found):
        return {key: value for key, value in found.items() if key != "submitted_line"} | {
            "beginline": numbers.index(found["submitted_line"], 1) + 1,
            "description": MARKUP + " word" * 20_000,
        }

    kept = {key: value for key, value in row.items() if key not in ("protocol", "rule_set")}
    findings = list(map(placed, row["defect_findings"]))
    return kept | {"defect_findings": findings, "vulnerability_findings": []}


@pytest.mark.parametrize("with_code", [True, False])
def test_report_of_a_results_file(show, tmp_path, with_code):
    rows = {
        row["task_id"]: row | {"code": row["code"].replace("\n", f" // {MARKUP}\n")}
        for row in ROWS["careless"]
        if row["language"] == "java" and row["code"]
    }
    next(iter(rows.values())).update(static_analysis_status="failed", vulns_total=None)
    results = write_rows(
        tmp_path / "m.jsonl", map(as_the_original_evaluator_wrote_it, rows.values())
    )
    flags = ["--predictions", write_rows(tmp_path / "code.jsonl", rows.values())] * with_code
    in_process("report", "--results", results, "--output-dir", tmp_path, *flags)
    page = show(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 200_000
    assert " to " in rows_of(section(page, "Leaderboard"))[0][2]
    assert "there is one model" in section(page, "Pairwise").inner_text()
    assert "failed on 1 sample." in section(page, "by CWE").inner_text()
    assert re.fullmatch(f"{re.escape(MARKUP)}( word)+…", page.text_content(".rule dd"))
    assert ("holds no code" in page.inner_text("#rules")) != with_code
    assert ("of the wrapped file" in page.text_content("figcaption")) != with_code
    for rule, (_, task_id, _), marked in examples(page):
        lines = {line[:100] for line in flagged_lines(rows[task_id], rule)}
        assert marked[:100] in lines if with_code else marked is None


def test_report_of_results_with_tests(show, tmp_path):
    """Only Python has tests here, and every other task passes them. A fifth of the C compiles."""
    rows = [
        row
        | {"passed": bool(n % 2) if row["language"] == "python" else None}
        | {"compiles": n % 5 == 0 if row["language"] == "c" else None}
        for n, row in enumerate(starter_rows("results/hurried"))
    ]
    results = write_rows(tmp_path / "m.jsonl", rows)
    in_process("report", "--results", results, "--output-dir", tmp_path)
    page = show(tmp_path)
    tested = [row for row in rows if row["passed"] is not None]
    clean, passed = (sum(row[gate] for row in tested) for gate in ("clean_strict", "passed"))
    both = sum(row["clean_strict"] and row["passed"] for row in tested)
    [[_, _, combined, correct, *_]] = rows_of(section(page, "Leaderboard"))
    assert (combined.split()[0], correct.split()[0]) == (f"{both / 10:.1%}", "50.0%")
    assert "10 of 30 tasks" in section(page, "Leaderboard").inner_text()
    shares = [f"{1 - both / each:.1%}" for each in (passed, clean)]
    assert by_model(page, "Clean against correct") == {"m": ["10", *shares]}
    assert by_model(page, re.compile("^Samples"))["m"][-1] == "20.0%"
    page.locator(".switch").get_by_text("Java", exact=True).click()
    assert "Clean and correct" not in page.inner_text("main")


@pytest.mark.parametrize("field", [{"passed": "no"}, {"compiles": 0}, {"shape": [None]}])
def test_a_wrong_type_in_a_results_file_is_refused(tmp_path, field):
    results = write_rows(tmp_path / "m.jsonl", [starter_rows("results/careful")[0] | field])
    said = in_process("report", "--results", results, "--output-dir", tmp_path, status=2).stderr
    assert next(iter(field)) in said


def test_skipped_analysis_is_not_shown_as_zero(show, tmp_path):
    results = tmp_path / "results.jsonl"
    evaluate(STARTER, STARTER / "baselines/careful.jsonl", results, "--structural-only")
    in_process("report", "--results", results, "--output-dir", tmp_path)
    page = show(tmp_path)
    [[_, model, clean, nontrivial, *others]] = rows_of(section(page, "Leaderboard"))
    assert model == "results not ranked: no analyzer ran"
    assert [clean, *others] == ["not analyzed"] * 3
    assert nontrivial.startswith("100.0%")
    for title in ("Findings among", "by ODC", "by CWE", "Rules and examples"):
        assert "No analyzer ran" in section(page, title).inner_text()
        assert rows_of(section(page, title)) == []


@pytest.mark.parametrize(
    ("p", "printed"), [(0.0123, "0.0123"), (3.21e-12, "3.2e-12"), (1e-308, "<1e-300")]
)
def test_many_pairs_have_verdicts_and_readable_p_values(p, printed):
    pairs = list(combinations(map(str, range(23)), 2))
    figures = {"delta": 0.5, "ci_lo": 0.4, "ci_hi": 0.6, "n": 99, "same_scoring": True}
    rate = "clean_strict_at_1"
    figures |= {"p_value": p, "p_holm": p}
    comparisons = {(a, b, rate): {"model": a, "baseline": b, **figures} for a, b in pairs}
    standing = {"filler": None, "tested": 0, "ranked": True, "ranked_by": rate, rate: 0.5}
    standings = [{"model": str(number), **standing} for number in range(23)]
    shown = pairwise(Page("all", standings, {}, {}, {}, {}, {}, comparisons, [], {}), rate)
    matrix, rest, listed = shown.tables
    assert [*matrix.header[1:], *rest.header[1:]] == [str(number) for number in range(1, 24)]
    assert (matrix.rows[0][2].text, matrix.rows[1][1].text) == ("+50.0", "-50.0")
    assert matrix.rows[0][2].hint.endswith(printed)
    assert [cell.text for cell in listed.rows[0][-4:]] == ["better", "99", printed, printed]
    assert not shown.notes


def test_a_refused_report_writes_nothing(store, tmp_path):
    results = write_rows(tmp_path / "summary.json", starter_rows("results/careless"))
    others = write_rows(tmp_path / "others.jsonl", starter_rows("baselines/careful"))
    before = results.read_bytes(), sorted(store.iterdir()), sorted(tmp_path.iterdir())
    for message, folder, *flags in (
        ("is a store", store, "--store", store),
        ("also an input", tmp_path, "--results", results),
        ("is a file", others, "--results", results),
        ("that was scored", tmp_path / "new", "--results", results, "--predictions", others),
    ):
        assert message in in_process("report", "--output-dir", folder, *flags, status=2).stderr
    assert (results.read_bytes(), sorted(store.iterdir()), sorted(tmp_path.iterdir())) == before
