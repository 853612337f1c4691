"""Each adapter turns one library's models into a `Target`."""
