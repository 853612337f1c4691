"""One path for each thing that closedform does. Every interface goes through these."""
