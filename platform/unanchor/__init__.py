"""Run, and learn from, studies of people who judge items one after another."""

__version__ = "0.2.0"
