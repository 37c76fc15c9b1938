"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Told a job's name, and the share of it that is done."""
Tick = Callable[[float], None]
"""A `Progress` that already knows the job."""


def quietly(job: str, done: float) -> None:
    """The progress of a caller who does not want to know."""
