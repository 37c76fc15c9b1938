"""A decision log in, results out. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unanchor.analysis.adjustment import Adjustment, adjust
    from unanchor.analysis.log import DecisionLog, ItemTable, LogColumns, read_log
    from unanchor.analysis.models.contrasts import accuracy_contrasts
    from unanchor.analysis.models.effects import order_effect
    from unanchor.analysis.ranking import Ranking, rank
    from unanchor.analysis.report.page import render_report
    from unanchor.analysis.results import Analysis, analyze

__all__ = [
    "Adjustment",
    "Analysis",
    "DecisionLog",
    "ItemTable",
    "LogColumns",
    "Ranking",
    "accuracy_contrasts",
    "adjust",
    "analyze",
    "order_effect",
    "rank",
    "read_log",
    "render_report",
]
_LIGHTEST_FIRST = (
    "log",
    "models.contrasts",
    "models.effects",
    "ranking",
    "results",
    "adjustment",
    "report.page",
)


def __getattr__(name: str) -> object:
    """Import on first use, since the last two modules load scikit-learn and matplotlib."""
    if name in __all__:
        for module in _LIGHTEST_FIRST:
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
