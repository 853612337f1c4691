"""Draws from the prior that a model's log density describes.

PyMC's random draws ignore transforms, but a sampler reaches only the values that a transform can
give. `pm.Normal(..., transform=ordered)` draws in any order, and yet its density is that of normals
given that they are in order. So a draw is rejected whole if a transform cannot give one of its
values. What is left follows the joint density exactly, in hierarchical models too.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched, islice
from typing import TYPE_CHECKING

import numpy as np

from closedform.errors import InputError
from closedform.models import Array, Tensor

if TYPE_CHECKING:
    from closedform.models.adapters.pymc.flat import FlatModel

# Drawing is given up once this many have been rejected, plus this many for each that was kept.
# A transform that keeps one draw in 1,000 is then refused with a probability near exp(-20).
FIRST_REJECTIONS = 20_000
REJECTIONS_PER_DRAW = 2_000
# This is relative to the largest element, and is well above float32's rounding.
ROUND_TRIP_TOLERANCE = 1e-4


class Prior:
    """Draws of some of a model's variables, within what the model's transforms allow.

    Parameters
    ----------
    flat
        The model.
    variables
        The variables to draw, which may be free, derived or observed.
    """

    def __init__(self, flat: "FlatModel", variables: Sequence[Tensor]) -> None:
        transforms = flat.model.rvs_to_transforms
        self._count = len(variables)
        self._transformed = [rv for rv in flat.model.free_RVs if transforms[rv] is not None]
        graphs = list(variables)
        with flat.settings():
            for rv in self._transformed:
                unconstrained = transforms[rv].forward(rv, *rv.owner.inputs)
                graphs += [rv, transforms[rv].backward(unconstrained, *rv.owner.inputs)]
        self._draws = flat.random_function(graphs)

    def draw(self, packed: Array, size: int, seed: int) -> list[Array]:
        """For each variable, an array of `size` draws.

        Raises
        ------
        InputError
            If a transform rules out nearly every draw.
        """
        with np.errstate(all="ignore"):
            rows = list(islice(self._allowed_draws(packed, seed), size))
        return [np.array(column) for column in zip(*rows, strict=True)]

    def _allowed_draws(self, packed: Array, seed: int) -> Iterator[list[Array]]:
        rejections: Counter[str] = Counter()
        allowance = FIRST_REJECTIONS
        for drawn in self._draws(packed, seed):
            name = self._first_out_of_reach(drawn[self._count :])
            if name is None:
                allowance += REJECTIONS_PER_DRAW
                yield drawn[: self._count]
                continue
            rejections[name] += 1
            if rejections.total() > allowance:
                culprit, _ = rejections.most_common(1)[0]
                raise InputError(
                    f"the transform of {culprit} rules out "
                    "nearly every draw from its prior. Put the constraint in the prior itself, "
                    "as with a cumulative sum of positive steps, pm.ZeroSumNormal or pm.Dirichlet"
                )

    def _first_out_of_reach(self, round_trips: Sequence[Array]) -> str | None:
        """The name of a variable whose transform cannot give its value, if there is one."""
        for rv, (value, returned) in zip(self._transformed, batched(round_trips, 2), strict=True):
            if not _is_within_reach(value, returned):
                return str(rv.name)
        return None


def _is_within_reach(value: Array, returned: Array) -> bool:
    """Whether a value came back from a trip through its transform."""
    if np.any(value == 0) or not np.isfinite(value).all():
        # Underflow or overflow is no constraint, and to reject such a draw would bend the prior.
        return True
    tolerance = ROUND_TRIP_TOLERANCE * np.abs(value).max(initial=0)
    return bool(np.all(np.abs(returned - value) <= tolerance))
