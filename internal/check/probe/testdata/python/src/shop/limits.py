"""Limits."""

LIMIT = 3  # ran
