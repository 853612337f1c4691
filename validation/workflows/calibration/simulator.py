"""Draws parameters and data sets from a user's PyMC model."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
import pytensor
from pytensor.graph import Constant
from pytensor.graph.traversal import ancestors

from closedform.analytic.arrays import Array, to_columns
from closedform.errors import InputError, listed
from closedform.models.adapters.pymc import internals
from closedform.models.adapters.pymc.flat import FlatModel
from closedform.models.adapters.pymc.graphs import observed_data
from closedform.models.adapters.pymc.prior import Prior
from closedform.models.adapters.pymc.target import PyMCTarget
from closedform.validation.samplers.protocol import integer_seed

# The first draws show whether the transforms leave enough of the prior for a whole calibration.
TRIAL_DRAWS = 20


@dataclass(frozen=True)
class Simulator:
    """A user's model, in which simulated data can take the place of the observed data.

    Attributes
    ----------
    flat
        The model. Its parameters are its free variables, and its inputs are its observed data.
    labels
        The label of each element of the free variables.
    observed
        The user's own data, for each observed variable.
    start
        An unconstrained point for every fit to begin at.
    joint
        Draws the free variables, and then the observed ones.
    """

    flat: FlatModel
    labels: list[str]
    observed: list[Array]
    start: Array
    joint: Prior

    def data_set(self, rng: np.random.Generator) -> tuple[dict[str, Array], PyMCTarget]:
        """Simulate one data set.

        Returns
        -------
        dict
            One row of parameters from the prior.
        PyMCTarget
            The posterior of the data that they generated, unscaled.
        """
        flat = self.flat
        drawn = self.joint.draw(flat.pack(self.observed), 1, integer_seed(rng))
        free = len(flat.parameters)
        truth = dict(zip(flat.parameters, drawn[:free], strict=True))
        data = [rows[0] for rows in drawn[free:]]
        return truth, PyMCTarget(self.start, flat, flat.pack(data))

    def fingerprint(self) -> bytes:
        """Identifies the model by its graph's text and numbers, as pickles vary from run to run."""
        flat = self.flat
        graph = flat.flatten([*flat.terms, *map(flat.log_jacobian, flat.slices)])
        digest = hashlib.sha256(pytensor.dprint(graph, file="str").encode())
        constants = [v.data for v in ancestors(graph) if isinstance(v, Constant)]
        for array in (*constants, self.start):
            if isinstance(array, np.ndarray):
                digest.update(array.tobytes())
        return digest.digest() + repr([x.shape for x in self.observed]).encode()


@cache
def simulator_of(pickled: bytes) -> Simulator:
    """The simulator of a pickled model, built once in each process.

    Raises
    ------
    InputError
        If data cannot be simulated from the density that the model describes.
    """
    model = cloudpickle.loads(pickled)
    _check_it_generates_data(model)
    observed = observed_data(model)
    placeholders = [
        internals.replace_data_by_placeholder(model, rv, data.shape)
        for rv, data in zip(model.observed_RVs, observed, strict=True)
    ]
    flat = FlatModel(model, {rv.name: rv.name for rv in model.free_RVs}, placeholders)
    joint = Prior(flat, [*model.free_RVs, *model.observed_RVs])
    packed = flat.pack(observed)
    try:
        drawn = flat.prior.draw(packed, TRIAL_DRAWS, seed=0)
        _check_shapes(model, observed, joint, packed)
    except NotImplementedError as error:
        raise InputError(f"its priors must be proper, to be drawn from: {error}") from None
    trial = dict(zip(flat.parameters, drawn, strict=True))

    start = _initial_point(flat, packed)
    if not np.isfinite(start).all():
        # PyMC's start can be impossible, as when the elements of an ordered vector are all equal.
        start = np.median(flat.coordinates.unconstrain(trial, packed), axis=0)
    return Simulator(flat, list(to_columns(trial)), observed, start, joint)


def _check_it_generates_data(model: Any) -> None:
    if not model.observed_RVs or not model.free_RVs:
        raise InputError("it needs both free and observed variables")
    if model.potentials:
        names = listed(potential.name for potential in model.potentials)
        raise InputError(f"data cannot be simulated through a Potential ({names})")
    for rv in model.observed_RVs:
        if internals.has_total_size(rv):
            raise InputError(f"data cannot be simulated for {rv.name}, which has a total_size")


def _check_shapes(model: Any, observed: list[Array], joint: Prior, packed: Array) -> None:
    """Data that only broadcast against their variable are not one draw from it."""
    try:
        simulated = joint.draw(packed, 1, 0)[len(model.free_RVs) :]
    except ValueError:
        # A vague prior gives some values that NumPy refuses. The fits will count those.
        return
    for rv, data, (drawn,) in zip(model.observed_RVs, observed, simulated, strict=True):
        if drawn.shape != data.shape:
            raise InputError(f"{rv.name} has shape {drawn.shape}, and its data have {data.shape}")


def _initial_point(flat: FlatModel, packed: Array) -> Array:
    """Where PyMC would start, on the unconstrained scale."""
    with flat.settings():
        graphs = internals.initial_values(flat.model)
    with np.errstate(all="ignore"):
        values = next(flat.random_function(graphs)(packed, 0))
    return np.concatenate(values, axis=None, dtype=float)
