"""Files made from a study's results."""
