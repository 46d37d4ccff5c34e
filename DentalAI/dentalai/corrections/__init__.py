"""A user's corrections to findings."""
