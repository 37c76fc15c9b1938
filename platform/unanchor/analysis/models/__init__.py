"""The statistics: from a tidy log to estimates with intervals."""
