"""Exact posteriors, on NumPy and SciPy alone. `reference` defines what they offer."""
