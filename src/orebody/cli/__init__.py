"""The `orebody` command: parse, call, show."""
