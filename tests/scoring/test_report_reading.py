"""The report as a reader meets it: on paper, on a phone, by keyboard, and from a shared address."""

import json
import re
from collections import Counter

import pytest

from cqbench.core.paths import QUERIES
from cqbench.scoring.report.terms import not_ranked
from tests.browser import PHONE
from tests.reporting import pages
from tests.reporting.pages import rows_of, section, terms_of
from tests.scoring.imported_store import HOSTILE, RESULTS, imported_report
from tests.support import in_process, rule_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return imported_report(tmp_path_factory.mktemp("imported"))


@pytest.fixture
def page(page, report):
    page.goto((report / "report.html").as_uri())
    return page


def clean_rate(model):
    return sum(row["clean_strict"] for row in RESULTS[model]) / len(RESULTS[model])


def choose(page, language):
    """As with a mouse, which scrolls nothing into view first."""
    box = page.locator(".switch").get_by_text(language, exact=True).bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)


def top_of(part):
    return round(part.bounding_box()["y"])


def test_ranked_and_other_models_share_one_labelled_axis(page):
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        board = section(page, "Leaderboard")
        assert board.locator(".axis text").all_text_contents() == ["0%", "50%", "100%"]
        axis = board.locator(".axis").bounding_box()
        assert axis["x"] + axis["width"] < size["width"]
        for row in board.locator("tbody tr").all():
            dot = row.locator("circle").bounding_box()
            drawn = (dot["x"] + dot["width"] / 2 - axis["x"]) / axis["width"]
            model = row.locator(".name").inner_text().split("\n")[0]
            assert drawn == pytest.approx(clean_rate(model), abs=0.01)


def test_print(page):
    pages.check_print(page)


def test_widths(page):
    pages.check_widths(page)


def test_a_table_that_scrolls_shows_it_at_any_width(page):
    page.set_viewport_size({"width": 900, "height": 800})
    table = section(page, "Complexity").locator(".scroll")
    assert table.evaluate("each => each.scrollWidth > each.clientWidth")
    assert "gradient" in table.evaluate("each => getComputedStyle(each).backgroundImage")


def test_models_that_were_scored_alike_share_a_row(page):
    alike, frozen = rows_of(section(page, "How each model was scored"))
    assert set(alike[0].split(", ")) == RESULTS.keys() - {"frozen"}
    assert frozen[:2] == ["frozen", "the study's frozen results"]


def test_a_message_about_one_sample_is_called_an_example(page):
    for rule, opening in {"CloseResource": ", for example", "cert-err33-c": ""}.items():
        fold = page.locator(".rule", has=page.locator("summary", has_text=rule))
        assert terms_of(fold)[0] == f"The rule says{opening}"


def test_regressions_are_between_the_last_two_by_number(report):
    flags = ("--file=regressions", "--format=json")
    rows = json.loads(in_process("sql", "--store", report.parent / "store", *flags).stdout)
    assert {(row["before"], row["after"]) for row in rows} == {("step-900", "step-1000")}


def test_accessibility(page):
    choose(page, "Java")
    pages.check_accessibility(page)


def test_a_language_keeps_the_place_and_is_in_the_address(page):
    assert "7 models on 30 tasks\nAll languages: 210 samples" in page.inner_text("header").replace(
        "\n\n", "\n"
    )
    section(page, "Complexity").evaluate("each => scrollTo(0, each.offsetTop - 150)")
    choose(page, "Java")
    assert top_of(section(page, "Complexity")) == pytest.approx(150, abs=1)
    address, figures = page.url, rows_of(section(page, "Leaderboard"))
    assert address.endswith("#java/complexity-against-the-reference")
    page.goto("about:blank")
    for arrive in (lambda: page.goto(address), page.reload):
        arrive()
        assert re.search("on 10 tasks\n+Java: 70 samples", page.inner_text("header"))
        assert rows_of(section(page, "Leaderboard")) == figures
        assert 0 <= top_of(section(page, "Complexity")) <= 150


def test_keyboard_and_links(page):
    contents = page.locator(".contents a:visible")
    assert contents.all_inner_texts() == page.locator("h2:visible").all_inner_texts()
    dead = "all => all.filter(link => !document.getElementById(link.hash.slice(1))).length"
    assert page.locator("a[href^='#']").evaluate_all(dead) == 0
    contents.last.focus()
    for key in ("Tab", "ArrowRight", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**#java/rules")
    assert 0 < top_of(section(page, "Rules and examples")) < 100
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    link = page.evaluate("document.activeElement.href")
    assert re.match(r"https://(docs.pmd-code.org|cwe.mitre.org)/", link)
    page.go_back()
    assert page.url.endswith("#java")


def test_checkpoints_in_order_with_what_got_worse(page):
    part = section(page, "Checkpoints: step-*")
    worse, steps = map(rows_of, part.locator("table").all())
    models = ["step-20", "step-100", "step-900", "step-1000"]
    assert [row[1] for row in steps] == models
    dots = [dot.bounding_box() for dot in part.locator(".curve circle").all()]
    across, up = ([dot[axis] - dots[0][axis] for dot in dots] for axis in "xy")
    assert [x / across[-1] for x in across] == pytest.approx([0, 80 / 980, 880 / 980, 1], abs=0.01)
    rises = [clean_rate(model) - clean_rate(models[0]) for model in models]
    assert [y / up[1] for y in up] == pytest.approx([each / rises[1] for each in rises], abs=0.01)
    assert up[1] < 0

    assert [row[:2] for row in worse] == [
        ["100 the best", "900"],
        ["900", "1,000"],
        ["100 the best", "1,000"],
    ]
    _, _, change, verdict, others, rules = worse[-1]
    assert change.startswith(f"{100 * (clean_rate('step-1000') - 1):+.1f}")
    assert (verdict, others.split()[0]) == ("worse", "defect-free")
    broken = Counter(
        rule
        for row in RESULTS["step-1000"]
        for rule in {
            found.get("check_id") or rule_of(found)
            for found in row["defect_findings"] + row["vulnerability_findings"]
        }
    )
    rule, rise = rules.split(", ")[0].split()
    assert broken[rule] == max(broken.values())
    assert rise == f"+{100 * broken[rule] / 30:.1f}"


def test_words_are_explained_where_they_are_met(page):
    for part in page.locator("section:visible").all():
        text, terms = part.inner_text().lower(), " ".join(terms_of(part)).lower()
        for word in ("strict-nontrivial", "the study"):
            assert word not in text or word in terms, text[:40]
    assert "Not ranked (scored by the study)" in terms_of(section(page, "Leaderboard"))
    assert "Verdict" in terms_of(section(page, "Pairwise"))
    assert {"ODC", "Checking"} < set(terms_of(section(page, "by ODC")))
    weakness = section(page, "by CWE").get_by_role("cell", name="CWE-89 SQL Injection")
    assert weakness.locator("a").get_attribute("href").endswith("/definitions/89.html")


def test_every_reason_for_no_rank_is_explained():
    query = (QUERIES / "scoring/views/leaderboard.sql").read_text()
    reasons = re.findall(r"THEN '(.+)'", query)
    assert len(reasons) >= 7
    assert all(not_ranked(reason).meaning for reason in [*reasons, "filler: 90% of its answers"])


def test_a_hostile_name_is_text_and_no_interval_is_a_point(page, report):
    assert HOSTILE in [row[1] for row in rows_of(section(page, "Leaderboard"))]
    assert page.locator("img").count() == 0
    assert pages.intervals_without_width(report) == []
    table = (report / "leaderboard.tex").read_text("ascii")
    assert re.search(r"1 & .*step-.*100 & 100.0\\% .*\n.*88.4 to 100.0", table)
    assert table.count("\\label") == (report / "comparisons.tex").read_text().count("\\label") == 4
