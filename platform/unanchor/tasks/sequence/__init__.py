"""Judge a list of items one after another."""
