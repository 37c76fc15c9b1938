"""The parts that a report is made of."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.figure import Figure

from unanchor.analysis.wording import TextTable
from unanchor.plotting import to_svg


class Picture(NamedTuple):
    figure: Figure
    alt: str
    caption: str

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(to_svg(self.figure).encode()).decode()


@dataclass
class Section:
    """Its parts are shown in the order of these fields."""

    title: str
    paragraphs: dict[str, str] = field(default_factory=dict)
    """By the words that lead each, which may be empty."""
    sentences: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)
    """By a name fit for a file."""
    tables: list[TextTable] = field(default_factory=list)
    folded: dict[str, list[TextTable]] = field(default_factory=dict)
    """Tables that are shown on request, by the words that offer them."""

    def __bool__(self) -> bool:
        return bool(self.paragraphs or self.sentences or self.pictures or self.tables)
