"""Results as pages for people: reports in one file, and what a notebook shows."""

MAX_ROWS = 1000
"""The rules, itemsets or leaves that a report shows by default."""
