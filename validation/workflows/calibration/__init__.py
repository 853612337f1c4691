"""One verdict over many data sets drawn from the prior."""
