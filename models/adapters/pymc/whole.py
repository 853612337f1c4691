"""Turns any PyMC or Bambi model into a `ModelTarget`."""

import sys
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import pymc as pm

from closedform.errors import InputError
from closedform.models.adapters.pymc.bambi import BambiTarget, Rewriting
from closedform.models.adapters.pymc.free import AxisLabels, FreeTarget
from closedform.models.adapters.pymc.frozen import FrozenModel
from closedform.models.adapters.pymc.start import possible_start
from closedform.models.target import ModelTarget

# Each holds on to its model's data, so only the latest few are kept.
MOST_MODELS_KEPT = 8


def model_target(model: Any) -> ModelTarget:
    """A model's posterior, given the data that it holds now.

    A model that has not changed since it was last given is not compiled again.

    Parameters
    ----------
    model : pymc.Model or bambi.Model
        A Bambi model is built if it has not been.

    Returns
    -------
    ModelTarget
        Its parameters are a PyMC model's free variables, or those that a Bambi fit holds.

    Raises
    ------
    InputError
        If the model has no free variables, if its density is random, as with minibatches, or if no
        point with a finite density is found.
    """
    # Bambi is optional, and whoever has one of its models has imported it.
    bambi = sys.modules.get("bambi")
    if bambi and isinstance(model, bambi.Model):
        if not model.built:
            model.build()
        return BambiTarget(*_fields(model.backend.model, model.formula.main), Rewriting.of(model))
    if not isinstance(model, pm.Model):
        raise InputError(f"expected a PyMC or Bambi model, not {type(model).__name__}")
    return FreeTarget(*_fields(model, model.name or "model"))


def _fields(model: Any, title: str) -> tuple[Any, FrozenModel, Any, str, AxisLabels]:
    flat = _frozen(model)
    return possible_start(flat), flat, flat.pack(), title, _axis_labels(model, flat)


def _frozen(model: Any) -> FrozenModel:
    # An initial value may be an array, which has no hash. The frozen model keeps its id in use.
    starts = [id(model.rvs_to_initial_values.get(rv)) for rv in model.free_RVs]
    transforms = [id(model.rvs_to_transforms[rv]) for rv in model.free_RVs]
    slot = _slot_for((*model.basic_RVs, *model.potentials, *transforms, *starts))
    if not slot or not slot[0].is_up_to_date:
        slot[:] = [FrozenModel(model)]
    return slot[0]


@lru_cache(maxsize=MOST_MODELS_KEPT)
def _slot_for(_structure: Hashable) -> list[FrozenModel]:
    """The place for the latest frozen form of a model, which new data replace."""
    return []


def _axis_labels(model: Any, flat: FrozenModel) -> AxisLabels:
    labels = {}
    for name, shape in flat.shapes.items():
        dims = model.named_vars_to_dims.get(name) or [None] * len(shape)
        axes = tuple(
            _labels_along(model.coords.get(dim), length)
            for dim, length in zip(dims, shape, strict=True)
        )
        if any(axes):
            labels[name] = axes
    return labels


def _labels_along(coords: Any, length: int) -> tuple[str, ...] | None:
    """Labels that repeat, or that are left from data of another length, would mislead."""
    labels = () if coords is None else tuple(map(str, coords))
    return labels if labels and len(set(labels)) == len(labels) == length else None
