"""The PyMC model of each family, one a file."""
