"""Quality flags, exclusion and erasure."""
