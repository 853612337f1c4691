"""The defaults that users see."""

ALPHA = 0.001
RESOLUTION = 0.03
CHAINS = 4
FITS = 2000
DRAWS_PER_FIT = 250
