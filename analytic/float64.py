"""The limits past which float64 cannot hold a posterior, so that no sampler could be right."""

FEWEST_STEPS_IN_AN_SD = 256
"""An sd must span this many floats. Rounding then moves a draw by at most 0.002 sds."""

MOST_LOST_MASS = 1e-4
"""At most this much probability may round to the edge of the support: one draw in 10,000."""
