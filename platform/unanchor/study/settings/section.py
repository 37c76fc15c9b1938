"""What every table of study.toml has in common."""

from collections import Counter
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Entry = TypeVar("Entry")


def refuse_repeats(entries: list[Entry]) -> list[Entry]:
    if repeated := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise ValueError(f'"{repeated[0]}" appears more than once')
    return entries


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
