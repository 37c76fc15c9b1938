"""A study folder's data as frames."""
