"""Simulated raters, and what `simulate` and `power` do with them."""
