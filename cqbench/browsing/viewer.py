"""`cqbench view`: serves the pages of a store, and follows the store as it changes."""

import threading
from contextlib import closing
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from cqbench.browsing import answers, columns
from cqbench.browsing.address import Address
from cqbench.browsing.highlighting import highlighted
from cqbench.browsing.pages import PAGES, Page, tabs
from cqbench.browsing.snapshot import Snapshot
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import printable, tell
from cqbench.reporting.report import environments
from cqbench.scoring.explanations import CWE_CREDIT
from cqbench.store.manifest import read_manifest
from cqbench.web.application import application
from cqbench.web.server import bound, run

_TEMPLATES = Path(__file__).parent / "templates"
# What many pages read and takes long to compute, each after those that it reads.
_HELD = (
    *("leaderboard", "checkpoints", "tasks", "resamples"),
    *("suite_samples", "agreement_picks", "suite_estimates", "pass_at_k", "problems"),
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Viewer:
    def __init__(self, location: Location, benchmark: str | None = None) -> None:
        self._location, self._benchmark = location, benchmark
        self._turn = threading.Lock()  # a query uses every core anyway
        self._snapshot: Snapshot | None = None
        self._templates = environments(_TEMPLATES)["html"].overlay(finalize=_visible)
        self._templates.globals |= {
            "highlighted": highlighted,
            "code_lines": answers.code_lines,
            "tone": columns.tone,
            "fault": columns.fault,
            "at": Address.of,
            "NO_CODE": answers.NO_CODE,
            "CWE_CREDIT": CWE_CREDIT,
        }
        # The first page of a task takes twice as long as later ones, so draw it before any request.
        for task in self.snapshot().tasks_like("")[:1]:
            self.page(Address.of("/task", task=task))

    def page(self, address: Address) -> tuple[int, str]:
        """The HTTP status, and the HTML."""
        status, shown = 503, {}
        with self._turn:
            try:
                shown = tabs(snapshot := self.snapshot())
                status = 404
                if address.path not in PAGES:
                    raise InputError(f"There is no page {quoted(address.path)}.")
                status, page = 200, PAGES[address.path](snapshot, address)
            except (InputError, OSError) as error:
                page = Page("Nothing to show", "", template="error", context={"error": str(error)})
        template = self._templates.get_template(f"{page.template}.html.jinja")
        frame = {"page": page, "address": address, "tabs": shown, "store": self._location.shown}
        return status, template.render({**page.context, **frame})

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.close()
        self._snapshot = None

    def snapshot(self) -> Snapshot:
        """The store as it is now. A page comes from one snapshot, and shows no half change."""
        if self._snapshot and self._snapshot.store.manifest == read_manifest(self._location):
            return self._snapshot
        self.close()
        snapshot = Snapshot(self._location, self._benchmark)
        tell(f"Reading {self._location}.")
        try:
            snapshot.hold_summaries()
            snapshot.hold(*_HELD)
            snapshot.hold_answers(list(snapshot.models))
            _ = snapshot.choices
        except BaseException:
            snapshot.close()
            raise
        self._snapshot = snapshot
        return snapshot


def _visible(value: object) -> object:
    """Spell out control characters, which could make code read as other than it is."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def view(store: Location, benchmark: str | None, port: int) -> None:
    with bound("127.0.0.1", port, None) as listener, closing(Viewer(store, benchmark)) as viewer:
        app = application("cqbench", None, max_body_bytes=0, described=False)
        style = environments(_TEMPLATES)["html"].get_template("view.css").render()

        @app.get("/style.css")
        def style_sheet() -> Response:
            return Response(style, headers=_HEADERS, media_type="text/css")

        @app.api_route("/{path:path}", methods=["GET", "HEAD"])
        def page(path: str, request: Request) -> Response:
            status, html = viewer.page(Address(f"/{path}", request.query_params.multi_items()))
            return HTMLResponse(html, status, _HEADERS)

        run(app, listener)
