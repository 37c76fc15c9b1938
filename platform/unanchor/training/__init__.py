"""Fitting the rater model and the learned orderings to a pilot."""
