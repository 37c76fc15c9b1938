"""What every dashboard page has at hand."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import g, redirect, render_template, request
from werkzeug.wrappers import Response

from unanchor.store.overview import count_by_mode
from unanchor.store.schema import Mode
from unanchor.store.study_store import Store, Study
from unanchor.study.snapshot import Snapshot
from unanchor.tasks.panel.chair import is_panel
from unanchor.web.admin import formats

ACTOR = "dashboard"
MODES: dict[Mode, str] = {"live": "Live", "sandbox": "Sandbox", "trial": "Trial"}


@dataclass(frozen=True)
class Dashboard:
    store: Store
    folder: Path
    study: Study
    mode: Mode
    csrf: str | None
    """None until signed in."""

    @property
    def snapshot(self) -> Snapshot:
        return self.store.snapshot(self.study.fingerprint)

    def link(self, page: str, /, **query: object) -> str:
        """A relative address that stays with the same kind of data."""
        query = {"data": self.mode} | query
        if query["data"] == "live":
            del query["data"]
        encoded = urlencode({name: value for name, value in query.items() if value})
        return f"./{page}?{encoded}" if encoded else f"./{page}"

    def go(self, page: str, /, **query: object) -> Response:
        return redirect(self.link(page, **query), 303)

    def render(self, template: str, /, **context: Any) -> str:
        with self.store.read() as connection:
            counts = count_by_mode(connection)
        return render_template(
            f"admin/{template}.html",
            link=self.link,
            csrf=self.csrf,
            mode=self.mode,
            modes=MODES,
            counts=counts,
            frozen_at=self.study.frozen_at,
            design=self.snapshot.settings,
            is_panel=is_panel(self.snapshot),
            show=formats,
            **context,
        )


def current_dashboard() -> Dashboard:
    dashboard: Dashboard = g.dashboard
    return dashboard


def given(name: str) -> str:
    """A field of the query or the form. PostgreSQL refuses the null character."""
    return request.values.get(name, "").replace("\0", "").strip()


def page_number() -> int:
    return request.args.get("page", 1, type=int)
