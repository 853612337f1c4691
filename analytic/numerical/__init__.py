"""Exact answers by numerical means, from a plain log density."""
