"""Finds a point at which a PyMC model has a finite density."""

from collections.abc import Iterator

import numpy as np

from closedform.errors import InputError, listed
from closedform.models import Array
from closedform.models.adapters.pymc.frozen import FrozenModel

# The search widens by these steps. The longest are for counts and locations, not for logarithms.
DISTANCES = 2.0 ** np.arange(-1, 21)
TRIES_AT_A_DISTANCE = 64


def possible_start(flat: FrozenModel) -> Array:
    """PyMC's initial point, or else a point near it that has a finite density.

    Raises
    ------
    InputError
        If none is found. It names the terms that are not finite at the initial point.
    """
    # An ordered variable with no initial value starts on its boundary, where all are equal.
    initial = np.nan_to_num(flat.initial_point, posinf=0, neginf=0)
    for points in _candidates(initial, flat.is_discrete):
        is_possible = np.isfinite(flat.rows_of_parts(points, flat.pack())).all(axis=1)
        if is_possible.any():
            return np.array(points[is_possible.argmax()])
    raise InputError(
        "the model's log density is not finite at its initial point or anywhere that was tried "
        f"around it, because of {listed(_terms_at_fault(flat, initial))}. Check that the data "
        "are possible under the model, or give its variables an initval"
    )


def _candidates(initial: Array, is_discrete: Array) -> Iterator[Array]:
    yield initial[None]
    rng = np.random.default_rng(0)
    for distance in DISTANCES:
        moves = rng.uniform(-1, 1, (TRIES_AT_A_DISTANCE, len(initial)))
        # Many bounds on the same side, such as counts below latent totals, are only met together.
        moves = distance * np.vstack([moves, np.ones_like(initial), -np.ones_like(initial)])
        whole_moves = np.round(moves) * is_discrete
        yield initial + moves * ~is_discrete
        if is_discrete.any():
            yield initial + whole_moves
            yield initial + whole_moves + moves * ~is_discrete


def _terms_at_fault(flat: FrozenModel, point: Array) -> list[str]:
    model = flat.model
    variables = [*model.free_RVs, *model.observed_RVs, *model.potentials]
    faults = []
    for variable, term in zip(variables, flat.flatten(flat.terms), strict=True):
        function = flat.in_numpy(term)
        try:
            with np.errstate(all="ignore"):
                value = function(point, flat.pack())
        except (IndexError, ValueError) as error:
            headline, _, _ = str(error).partition("\n")
            faults.append(f"{variable.name} ({headline})")
        else:
            if not np.isfinite(value):
                faults.append(f"{variable.name} ({value})")
    return faults or ["the Jacobian of a transform"]
