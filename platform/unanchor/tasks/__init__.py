"""Task types: what a participant is asked to do, step by step."""
