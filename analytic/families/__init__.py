"""The conjugate families, one a file, and the pieces that several of them share."""
