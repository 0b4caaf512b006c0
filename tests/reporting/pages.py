"""Reads a report in the browser, and checks what every report has to allow."""

import re

from tests.browser import PHONE, accessibility_faults, overflows, printed

_OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"


def section(page, title):
    return page.locator("section:visible", has=page.get_by_role("heading", name=title, level=2))


def rows_of(part):
    """The text of each cell, also in a closed fold."""
    rows = part.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [[" ".join(cell.split()) for cell in row] for row in rows]


def by_model(page, title):
    return {model: cells for model, *cells in rows_of(section(page, title))}


def terms_of(part):
    return part.locator("dt").all_text_contents()


def check_print(page):
    """Every number of every table is on the sheets, as often, and so is every folded example."""
    shown = page.locator("section:visible")
    numbers = " ".join(shown.locator("td.number").all_text_contents())
    sheets = printed(page)
    number = re.compile(r"[-+]?\d+\.\d+%?")
    wanted, found = number.findall(numbers), number.findall(sheets)
    assert wanted
    assert [each for each in set(wanted) if found.count(each) < wanted.count(each)] == []
    assert sheets.count("· sample") == shown.locator(".rule figure").count() > 0
    # Chromium would shrink a page that is too wide, and cut it off beyond some width.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 within its margins
    assert not overflows(page)
    page.emulate_media(media="screen")


def check_widths(page):
    """No table scrolls on a laptop. On a phone, each row has its first number in sight."""
    page.evaluate(_OPEN_FOLDS)
    page.set_viewport_size({"width": 1100, "height": 800})
    scrolled = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator(".scroll:visible").evaluate_all(scrolled) == 0
    page.set_viewport_size(PHONE)
    assert not overflows(page)
    cut = page.locator("tr:visible").evaluate_all(
        """rows => rows.map(row => row.querySelector('.name ~ .number'))
            .filter(cell => cell && cell.getBoundingClientRect().right > innerWidth - 16)
            .map(cell => cell.parentNode.innerText)"""
    )
    assert cut == []
    widths = page.locator("td.long:visible").evaluate_all("all => all.map(td => td.offsetWidth)")
    assert all(width > 200 for width in widths)  # or words would break in the middle


def check_accessibility(page):
    page.evaluate(_OPEN_FOLDS)
    assert accessibility_faults(page) == []
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert accessibility_faults(page, ["color-contrast", "link-in-text-block"]) == []


def intervals_without_width(folder):
    texts = (
        file.read_text() for form in ("html", "md", "tex") for file in folder.glob(f"*.{form}")
    )
    return re.findall(r"(?<![\d.+-])([-+]?\d+\.\d+) to \1(?!\d)", "".join(texts))
