"""Finds the compiled density for a case: its family's model, or one that the user wrote."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from math import prod
from typing import Any

import numpy as np
import pymc as pm

from closedform.analytic.arrays import Array, Values
from closedform.analytic.family import Family
from closedform.analytic.forms import Form
from closedform.analytic.inputs import inputs_of
from closedform.analytic.reference import forms_of
from closedform.errors import InputError, naming
from closedform.validation.cases.case import Case, inputs
from closedform.validation.readers.names import Names
from closedform.validation.samplers.density import Density
from closedform.validation.samplers.flat import pytensor_settings


@dataclass(frozen=True)
class Loaded:
    """A density, with its data and a start point that was guessed from those data."""

    density: Density
    packed: Array
    start: Array


_compiled: dict[object, Density] = {}


@cache
def _model_file(family: str) -> Any:
    return import_module(f"closedform.models.families.{family.replace('-', '_')}")


def of_family(case: Case, posterior: Family) -> Loaded:
    """The family's own model. Only the prior and data of `posterior` are read."""
    source = _model_file(case.family)
    values = getattr(source, "prepare", dict)(**inputs(posterior))
    # The number of observations may change from case to case. Any other length means a new model.
    shapes: dict[str, tuple[int | None, ...]] = {name: np.shape(x) for name, x in values.items()}
    for name, spec in inputs_of(posterior).items():
        if spec.axes[:1] == ("n",):
            shapes[name] = (None, *shapes[name][1:])
    key = case.family, *sorted(case.options.items()), *shapes.values()
    if key not in _compiled:
        with pytensor_settings(), pm.Model(model=None) as model:
            data = {name: pm.Data(name, values[name], shape=shapes[name]) for name in values}
            source.model(**data, **case.options)
        _compiled[key] = Density(model, {n: n for n in posterior.shapes}, list(data.values()))
    return _loaded(_compiled[key], list(values.values()), case.family, posterior)


def of_user_model(model: Any, case: Case, renames: Mapping[str, str]) -> Loaded:
    """A user's model of this case. It may have sigma or sigma2 where the family has tau."""
    if not isinstance(model, pm.Model):
        raise InputError(f"the model must be a pymc.Model, not a {type(model).__name__}")
    names = Names(case.posterior, renames)
    forms = [form.name for form in forms_of(case.posterior)]
    free = [model.name_of(rv.name) for rv in model.free_RVs]
    derived = [model.name_of(variable.name) for variable in model.deterministics]
    if len(forms) > 1 and set(forms) & set(free) and not set(forms) & set(renames):
        derived = [name for name in derived if name not in forms]  # prefer the one that is sampled
    with naming("the model"):
        parameters = {ours: theirs for theirs, ours in names.parameters(free + derived).items()}
        for name in case.posterior.shapes:
            if not set(forms if name in forms else [name]) & set(parameters):
                raise InputError(f"it has no variable {name!r}. Say which it is with names=")
        density = Density(model, parameters)
        anywhere = density.coordinates.constrain(np.zeros((1, density.dim)), density.pack())
        for name, value in anywhere.items():
            shape = names.shapes[name]
            if value.shape[1:] != shape and not value.size == prod(shape) == 1:
                raise InputError(f"{name} has shape {value.shape[1:]}, and the case has {shape}")
        return _loaded(density, [], case.family, case.posterior)


def _loaded(density: Density, data: list[Any], family: str, posterior: Family) -> Loaded:
    packed = density.pack(data)
    with np.errstate(all="ignore"):
        guess = _model_file(family).start(**inputs(posterior))
    rows = as_in(density, {name: np.asarray(x)[None] for name, x in guess.items()}, posterior.forms)
    start = density.coordinates.unconstrain(rows, packed)[0]
    return Loaded(density, packed, np.nan_to_num(start, posinf=0, neginf=0))


def as_in(density: Density, values: Values, forms: tuple[Form, ...]) -> dict[str, Array]:
    """A family's parameters as the model has them: sigma for tau, or a scalar for a 1-vector."""
    values = {**values, **{f.name: f.from_parameter(values[f.parameter]) for f in forms}}
    restated = {}
    for name, variable in density.parameters.items():
        value = values[name]
        restated[name] = value.reshape(-1, *[1] * variable.ndim) if value[0].size == 1 else value
    return restated
