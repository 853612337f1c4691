"""Ordinary PyMC models with no closed form, right draws of them, and faults of known size."""
