"""Maps between a sampler's points and the parameters on their own scale.

A parameter is either a free variable of the model, or is derived from auxiliary free variables, as
theta is from the offsets of a non-centred model.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import jacobian

from closedform.analytic.arrays import Array, Values
from closedform.errors import InputError, listed
from closedform.models import Tensor
from closedform.validation.samplers.flat import FlatModel, plain, substitute, total, typed_like

NEWTON_STEPS = 200


class Coordinates:
    def __init__(self, flat: FlatModel, parameters: Mapping[str, Tensor]) -> None:
        self.flat, self.parameters = flat, parameters
        self._direct = {name: v for name, v in parameters.items() if v in flat.slices}
        self._derived = {name: v for name, v in parameters.items() if v not in flat.slices}
        self._auxiliary = [rv for rv in flat.slices if rv not in self._direct.values()]
        self._auxiliary_axes = np.r_[*(flat.slices[rv] for rv in self._auxiliary), :0].astype(int)
        variables = [*flat.slices, *self._derived.values()]
        with flat.settings():
            graphs = flat.flatten(flat.model.replace_rvs_by_values(variables))
        self._own_scale = dict(zip(variables, graphs, strict=True))

    def constrain(self, points: Array, packed: Array) -> dict[str, Array]:
        values = [np.asarray(value, dtype=float) for value in self._backward(packed, points)]
        return dict(zip(self.parameters, values, strict=True))

    def unconstrain(self, values: Values, packed: Array) -> Array:
        size = len(next(iter(values.values())))
        direct = [np.asarray(values[name], dtype=float) for name in self._direct]
        points = np.array(self._forward(packed, np.zeros((size, self.flat.dim)), *direct)[0])
        if self._derived or self._auxiliary:
            derived = [values[name].reshape(size, -1) for name in self._derived]
            self._solve_for_auxiliaries(points, np.hstack([np.zeros((size, 0)), *derived]), packed)
        return points

    def log_density(self, points: Array, packed: Array) -> Array:
        """The model's log density of the parameters themselves, however it is parameterised."""
        rows = max(2**21 // len(packed), 1)  # each row copies the data several times
        pieces = []
        for start in range(0, len(points), rows):
            value, *slope = self._log_density(packed, points[start : start + rows])
            pieces.append(value - np.linalg.slogdet(slope[0]).logabsdet if slope else value)
        return np.concatenate(pieces)

    def _solve_for_auxiliaries(self, points: Array, goal: Array, packed: Array) -> None:
        """Newton's method, in place. Steps are capped, or they could overshoot an exponential."""
        axes = self._auxiliary_axes
        if goal.shape[1] != len(axes):
            raise InputError(
                f"its free variables ({listed(rv.name for rv in self.flat.slices)}) are not "
                f"one to one with the parameters {listed(self.parameters)}"
            )
        for _ in range(NEWTON_STEPS):
            reached, slope = self._derive(packed, points)
            try:
                step = np.linalg.solve(slope, (goal - reached)[..., None])[..., 0]
            except np.linalg.LinAlgError:
                raise InputError(f"its free variables do not fix {listed(self._derived)}") from None
            cap = 2 + np.abs(points[:, axes])
            points[:, axes] += np.clip(step, -cap, cap)
            if not np.any(np.abs(step) > 1e-7 * cap):
                break

    @cached_property
    def _backward(self) -> Any:
        return self.flat.batched([self._own_scale[v] for v in self.parameters.values()])

    @cached_property
    def _forward(self) -> Any:
        """Gives the coordinates of the direct parameters, and leaves the rest as they are."""
        flat, model = self.flat, self.flat.model
        given = {
            rv: pt.tensor(shape=(None,) * rv.ndim, dtype="float64") for rv in self._direct.values()
        }
        own_scale = {rv: typed_like(rv, given.get(rv, self._own_scale[rv])) for rv in flat.slices}
        pieces = []
        for rv, part in flat.slices.items():
            if rv in given:
                value = own_scale[rv]
                if transform := model.rvs_to_transforms[rv]:
                    with flat.settings():
                        value = transform.forward(value, *rv.owner.inputs)
                pieces.append((plain(value).ravel() - flat.centre[part]) / flat.scale[part])
            else:
                pieces.append(flat.point[part])
        # A transform's bounds may depend on other variables, free or observed.
        observed = {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
        point = substitute([pt.concatenate(pieces)], own_scale | observed)
        return flat.batched(flat.flatten(point), list(given.values()))

    @cached_property
    def _derivation(self) -> tuple[Tensor, Tensor]:
        """The derived parameters as one vector, and its slope along the auxiliary axes."""
        vector = pt.concatenate([self._own_scale[v].ravel() for v in self._derived.values()])
        with self.flat.settings():
            slope = jacobian(vector, self.flat.point, vectorize=True)
        return vector, slope[:, self._auxiliary_axes]

    @cached_property
    def _derive(self) -> Any:
        return self.flat.batched(self._derivation)

    @cached_property
    def _log_density(self) -> Any:
        flat = self.flat
        value = flat.flatten([total([*flat.terms, *map(flat.log_jacobian, self._auxiliary)])])
        return flat.batched([*value, self._derivation[1]] if self._derived else value)
