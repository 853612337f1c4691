"""Everything that runs a PyMC model. `chains` and `target` alone do without importing PyMC."""
