"""Shares of a whole, which lose their digits near zero if they are worked out by subtraction.

NumPy draws a Dirichlet that way when every alpha is small, and so does any sampler that takes the
last share to be one minus the others. A share of 1e-20 then comes out as 0 or as ±1e-16.
"""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.distributions import Beta

SMALLEST_TRUSTED_SHARE = 1e-12  # A subtraction from one leaves about four digits of this.
POWER_LAW_ERROR = 1e-4  # Over the shares that are redrawn, (1 − p)^b stays this close to one.


class Share(Beta):
    """The marginal of one share of a Dirichlet."""

    def redraw_lost_digits(self, x: Array, rng: np.random.Generator) -> Array:
        """`x` with its untrusted values drawn afresh, if a zero shows that digits were lost.

        Given that it is this small, a share has a density in proportion to p^(a − 1), whatever the
        other shares are. So this is a Gibbs step: it leaves right draws right, and keeps the number
        of small values for the tests to judge.
        """
        limit = min(SMALLEST_TRUSTED_SHARE, POWER_LAW_ERROR / self.b)
        is_small = np.abs(x) < limit
        if not np.any(x[is_small] <= 0):
            return x
        return np.asarray(np.where(is_small, limit * rng.power(self.a, len(x)), x))
