"""Read some of a product's reviews, then decide once."""
