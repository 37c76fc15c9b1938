"""From anyone's table of decisions to the one tidy log that everything else reads."""

from unanchor.analysis.log.columns import ItemTable, LogColumns
from unanchor.analysis.log.decision_log import DecisionLog
from unanchor.analysis.log.reading import read_log

__all__ = ["DecisionLog", "ItemTable", "LogColumns", "read_log"]
