"""Markdown documents from the templates in templates/publishing."""

import re
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unanchor.analysis.account import moment

_MARKUP = re.compile(r"[\\`*\[\]<>&|~#]|(?<![^\W_])_|_(?![^\W_])")


def _as_text(value: object) -> str:
    """Users' text stays on its line, and is not read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def template_bytes(name: str) -> bytes:
    return (files("unanchor.templates") / "publishing" / name).read_bytes()


def render(template: str, /, **values: Any) -> str:
    documents = Environment(
        loader=PackageLoader("unanchor.templates", "publishing"),
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    documents.filters["moment"] = moment
    return documents.get_template(template).render(values)
