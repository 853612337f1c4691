"""Compares a PyMC model with an exact posterior, without sampling."""
