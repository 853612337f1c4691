"""The families as PyMC models, written on the raw observations with no knowledge of the answer.

Each file has two functions of the family's prior and data keys. `model` adds the variables to the
model in context. `start` guesses a value for each parameter from the data, for chains to begin at.
An optional `prepare` turns the keys into `model`'s arguments, for work that is best done once.
"""

import pymc as pm

from closedform.models import Tensor


def sd_of(tau: Tensor) -> Tensor:
    """The sd that goes with a precision.

    `pm.Normal(tau=...)` has the same density, but its gradient overflows at extreme scales.
    """
    return 1 / pm.math.sqrt(tau)
