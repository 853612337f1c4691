"""A Bambi model, with the parameters that its fits hold in place of its free variables.

After sampling, Bambi changes its draws in three ways. It drops the offsets of non-centred group
effects and keeps the effects. It moves each intercept from centred predictors to the original ones.
And it puts the axis of the groups last. The vectors stay those that Bambi's sampler moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Self

import numpy as np
from pytensor.graph.traversal import ancestors

from closedform.models import Array, Values
from closedform.models.adapters.pymc.free import AxisLabels, FreeTarget

OFFSET = "_offset"
GROUP_AXIS = "__factor_dim"


@dataclass(frozen=True)
class Rewriting:
    """The map between a Bambi model's free variables and its draws. Arrays have a row for each.

    Attributes
    ----------
    scales
        For each non-centred effect, the name of its sd. An effect comes after its sd.
    predictor_means
        For each intercept, the means of the columns of each term that was centred.
    axis_orders
        For each parameter, the model's axes in the order that the draws have them.
    """

    scales: Mapping[str, str]
    predictor_means: Mapping[str, Mapping[str, Array]]
    axis_orders: Mapping[str, tuple[int, ...]]

    @classmethod
    def of(cls, model: Any) -> Self:
        """The map for a Bambi model that has been built."""
        built = model.backend.model
        scales = _scales(built)
        names = [_kept_name(rv.name, scales) for rv in built.free_RVs]
        orders = {name: _axis_order(built, name) for name in names}
        return cls(scales, _predictor_means(model), orders)

    def to_draws(self, free: Values) -> dict[str, Array]:
        """The parameters of a fit, from the free variables."""
        values = dict(free)
        for effect, scale in self.scales.items():
            offset = values[effect + OFFSET]
            values[effect] = offset * _aligned(values[scale], offset)
        for intercept in self.predictor_means:
            values[intercept] = values[intercept] - self._shift(intercept, values)
        return {name: _reordered(values[name], order) for name, order in self.axis_orders.items()}

    def to_free(self, draws: Values) -> dict[str, Array]:
        """The free variables, among others, from the parameters of a fit."""
        values = {
            name: _reordered(draws[name], np.argsort(order))
            for name, order in self.axis_orders.items()
        }
        for intercept in self.predictor_means:
            values[intercept] = values[intercept] + self._shift(intercept, values)
        for effect, scale in self.scales.items():
            values[effect + OFFSET] = values[effect] / _aligned(values[scale], values[effect])
        return values

    def _shift(self, intercept: str, values: Values) -> Array:
        """What the centred terms add to the linear predictor at the means of their columns."""
        rows, *response_axes = values[intercept].shape
        shift = np.zeros((rows, prod(response_axes)))
        for term, means in self.predictor_means[intercept].items():
            shift += means @ values[term].reshape(rows, len(means), prod(response_axes))
        return shift.reshape(values[intercept].shape)


@dataclass(frozen=True, eq=False)
class BambiTarget(FreeTarget):
    """A Bambi model, whose parameters are those of its fit's `posterior`."""

    rewriting: Rewriting = field(repr=False)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self._by_axis_of_draws(super().shapes)

    @property
    def axis_labels(self) -> AxisLabels:
        return self._by_axis_of_draws(self.labels)

    @property
    def coordinates(self) -> dict[str, slice]:
        scales = self.rewriting.scales
        return {_kept_name(name, scales): part for name, part in super().coordinates.items()}

    def _constrain_rows(self, points: Array) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            return self.rewriting.to_draws(super()._constrain_rows(points))

    def _unconstrain_rows(self, values: Values) -> Array:
        with np.errstate(all="ignore"):
            return super()._unconstrain_rows(self.rewriting.to_free(values))

    def _by_axis_of_draws[T](self, free: Mapping[str, tuple[T, ...]]) -> dict[str, tuple[T, ...]]:
        """Facts about each axis of free variables, by the names and axes of the draws."""
        kept = {_kept_name(name, self.rewriting.scales): axes for name, axes in free.items()}
        orders = self.rewriting.axis_orders
        return {name: tuple(axes[axis] for axis in orders[name]) for name, axes in kept.items()}


def _kept_name(free_name: str, scales: Mapping[str, str]) -> str:
    effect = free_name.removesuffix(OFFSET)
    return effect if effect in scales else free_name


def _scales(built: Any) -> dict[str, str]:
    """An effect is its offset times its sd, whose name may be an alias, so the graph is asked."""
    scales = {}
    for effect in built.deterministics:
        offset = built.named_vars.get(effect.name + OFFSET)
        if offset in built.free_RVs:
            named = {*built.free_RVs, *built.deterministics} - {effect}
            (scale,) = named.intersection(ancestors([effect], blockers=named)) - {offset}
            scales[effect.name] = scale.name
    return scales


def _predictor_means(model: Any) -> dict[str, dict[str, Array]]:
    means = {}
    for built in model.backend.distributional_components.values():
        component = built.component
        if model.center_predictors and component.intercept_term and component.common_terms:
            means[_name_of(component.intercept_term)] = {
                _name_of(term): np.column_stack([term.data]).mean(axis=0)
                for term in component.common_terms.values()
            }
    return means


def _name_of(term: Any) -> str:
    return str(term.alias or term.name)


def _axis_order(built: Any, name: str) -> tuple[int, ...]:
    """Bambi sorts axes in the order of the model's coords, but with those of groups last."""
    dims = built.named_vars_to_dims.get(name)
    if not dims:
        return tuple(range(built[name].ndim))
    ranked = sorted(built.coords, key=lambda dim: dim.endswith(GROUP_AXIS))
    return tuple(dims.index(dim) for dim in ranked if dim in dims)


def _reordered(rows: Array, order: Any) -> Array:
    return rows.transpose(0, *(axis + 1 for axis in order))


def _aligned(scale: Array, effect: Array) -> Array:
    """Rows of an sd, with axes of length one for those that only its effect has."""
    return np.expand_dims(scale, tuple(range(1, 1 + effect.ndim - scale.ndim)))
