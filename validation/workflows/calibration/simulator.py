"""Draws parameters and data sets from a user's PyMC model."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
import pymc as pm
import pytensor
from pymc.variational.minibatch_rv import MinibatchRandomVariable
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.traversal import ancestors

from closedform.analytic.arrays import Array, to_columns
from closedform.errors import InputError, listed
from closedform.validation.samplers.chains import integer_seed
from closedform.validation.samplers.density import Density
from closedform.validation.samplers.flat import observed_data
from closedform.validation.samplers.prior import Prior

# The first draws show whether the transforms leave enough of the prior for a whole calibration.
TRIAL_DRAWS = 20


@dataclass(frozen=True)
class Simulator:
    """A user's model, in which simulated data can take the place of the observed data."""

    density: Density
    labels: list[str]
    """Of each element of the free variables."""
    observed: list[Array]
    start: Array
    joint: Prior
    """Draws the free variables, and then the observed ones."""

    def data_set(self, rng: np.random.Generator) -> tuple[dict[str, Array], Array]:
        """One row of parameters from the prior, and the packed data that they generate."""
        drawn = self.joint.draw(self.density.pack(self.observed), 1, integer_seed(rng))
        free = len(self.density.parameters)
        truth = dict(zip(self.density.parameters, drawn[:free], strict=True))
        return truth, self.density.pack([rows[0] for rows in drawn[free:]])

    def fingerprint(self) -> bytes:
        """Pickles differ from run to run, so use the graph's text and the numbers in it."""
        density = self.density
        graph = density.flatten([*density.terms, *map(density.log_jacobian, density.slices)])
        digest = hashlib.sha256(pytensor.dprint(graph, file="str").encode())
        leaves = (
            v for v in ancestors(graph) if v.owner is None and not isinstance(v, SharedVariable)
        )
        for array in (*(getattr(leaf, "data", None) for leaf in leaves), self.start):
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
    values = _give_own_values(model, observed)
    density = Density(model, {rv.name: rv.name for rv in model.free_RVs}, values)
    joint, packed = Prior(density, [*model.free_RVs, *model.observed_RVs]), density.pack(observed)
    try:
        trial = dict(
            zip(density.parameters, density.prior.draw(packed, TRIAL_DRAWS, 0), strict=True)
        )
        _check_shapes(model, observed, joint, packed)
    except NotImplementedError as error:
        raise InputError(f"its priors must be proper, to be drawn from: {error}") from None

    start = _initial_point(density, packed)
    if not np.isfinite(start).all():  # as when the elements of an ordered vector all start equal
        start = np.median(density.coordinates.unconstrain(trial, packed), axis=0)
    return Simulator(density, list(to_columns(trial)), observed, start, joint)


def _check_it_generates_data(model: Any) -> None:
    if not model.observed_RVs or not model.free_RVs:
        raise InputError("it needs both free and observed variables")
    if model.potentials:
        names = listed(potential.name for potential in model.potentials)
        raise InputError(f"data cannot be simulated through a Potential ({names})")
    for rv in model.observed_RVs:
        if isinstance(rv.owner.op, MinibatchRandomVariable):
            raise InputError(f"data cannot be simulated for {rv.name}, which has a total_size")


def _check_shapes(model: Any, observed: list[Array], joint: Prior, packed: Array) -> None:
    """Data that only broadcast against their variable are not one draw from it."""
    try:
        simulated = joint.draw(packed, 1, 0)[len(model.free_RVs) :]
    except ValueError:  # a vague prior gives some values that NumPy refuses, and fits count those
        return
    for rv, data, (drawn,) in zip(model.observed_RVs, observed, simulated, strict=True):
        if drawn.shape != data.shape:
            raise InputError(f"{rv.name} has shape {drawn.shape}, and its data have {data.shape}")


def _give_own_values(model: Any, observed: list[Array]) -> list[Any]:
    """Give each observed variable a placeholder for its data, in place, and return those.

    PyMC uses the data themselves as the variable's value. They may also be a predictor, or be
    merged with an equal constant, and those other uses must not change with the simulated data.
    """
    values = []
    for rv, data in zip(model.observed_RVs, observed, strict=True):
        value = rv.type.clone(shape=data.shape)(name=rv.name)
        model.values_to_rvs.pop(model.rvs_to_values[rv], None)  # two variables may share one
        model.rvs_to_values[rv], model.values_to_rvs[value] = value, rv
        values.append(value)
    return values


def _initial_point(density: Density, packed: Array) -> Array:
    """Where PyMC would start, on the unconstrained scale."""
    model = density.model
    with density.settings():
        graphs = pm.initial_point.make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            return_transformed=True,
        )
    with np.errstate(all="ignore"):
        values = next(density.random_function(graphs)(packed, 0))
    return np.concatenate(values, axis=None, dtype=float)
