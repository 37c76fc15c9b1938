"""A fair estimate for each item, from the answers of a few raters."""

from unanchor.analysis.ranking.results import Ranking, rank

__all__ = ["Ranking", "rank"]
