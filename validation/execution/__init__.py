"""The places where work can run: this process, the local cores, or a Dask cluster."""
