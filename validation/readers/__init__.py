"""Readers of draws. `sources.read_draws` picks one from the tables in `files` and `objects`."""
