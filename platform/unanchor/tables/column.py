"""A column of a table that is written out, as its codebook describes it."""

from typing import Literal, NamedTuple

Kind = Literal["text", "integer", "number", "time"]


class Column(NamedTuple):
    name: str
    kind: Kind
    meaning: str
