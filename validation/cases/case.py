"""A case, checked as it is built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from closedform.analytic import FAMILIES
from closedform.analytic.family import FEWEST_STEPS_IN_AN_SD, MOST_LOST_MASS, Family
from closedform.analytic.inputs import inputs_of
from closedform.validation.cases.keys import checked_inputs
from closedform.validation.core.errors import InputError, unknown
from closedform.validation.core.settings import MOST_PARAMETERS

MODEL_OPTIONS = {"hierarchical-normal": ("centered",)}
"""Switches that change how a family's PyMC model is written, and not its posterior."""


@dataclass(frozen=True, eq=False)
class Case:
    """A family, a prior and data. `posterior` is their exact posterior."""

    family: str
    prior: Mapping[str, Any]
    data: Mapping[str, Any] = field(repr=False)
    name: str = "case"
    description: str = ""
    options: Mapping[str, bool] = field(default_factory=dict)
    posterior: Family = field(init=False, repr=False)

    def __post_init__(self) -> None:
        family = family_class(self.family)
        for key, value in self.options.items():
            if key not in MODEL_OPTIONS.get(self.family, ()):
                raise unknown("key in options:", key, MODEL_OPTIONS.get(self.family, ()))
            if not isinstance(value, bool):
                raise InputError(f"options.{key} must be true or false, not {value!r}")
        posterior = family(**checked_inputs(inputs_of(family), self.prior, self.data))
        if conflict := posterior.conflict():
            raise InputError(conflict)
        if (size := sum(map(prod, posterior.shapes.values()))) > MOST_PARAMETERS:
            raise InputError(f"{size:,} parameters are past the limit of {MOST_PARAMETERS:,}")
        check_float64_holds(posterior)
        object.__setattr__(self, "posterior", posterior)


def family_class(key: object) -> type[Family]:
    if not isinstance(key, str) or key not in FAMILIES:
        raise unknown("family", key, FAMILIES)
    module = import_module(f"closedform.analytic.families.{key.replace('-', '_')}")
    found: type[Family] = getattr(module, key.title().replace("-", ""))
    return found


def inputs(posterior: Family, section: str | None = None) -> dict[str, Any]:
    """The checked values of the prior's keys, the data's, or both."""
    specs = inputs_of(posterior).items()
    return {key: getattr(posterior, key) for key, spec in specs if section in (None, spec.section)}


def check_float64_holds(posterior: Family) -> None:
    """No sampler could be right about a posterior that its numbers cannot represent."""
    try:
        with np.errstate(all="ignore"):
            problem = _float64_problem(posterior)
    except (ArithmeticError, ValueError, IndexError):
        problem = "its update overflows. Rescale the data"
    if problem:
        keys = ", ".join(f"{spec.section}.{key}" for key, spec in inputs_of(posterior).items())
        raise InputError(f"float64 cannot hold this posterior: {problem} (see {keys})")


def _float64_problem(posterior: Family) -> str | None:
    levels = np.array([MOST_LOST_MASS, 0.16, 0.5, 0.84, 1 - MOST_LOST_MASS])
    for label, marginal in sorted(posterior.marginals.items(), key=lambda item: item[0] != "tau"):
        lowest, lower, median, upper, highest = quantiles = marginal.ppf(levels)
        low, high = marginal.support()
        if not np.all(np.abs(quantiles) < 1e305):
            return f"{label} overflows. Rescale the data, or use a less vague prior"
        if lowest < low + 1e-305 or highest >= high:
            edge = high if highest >= high else low
            return f"too much of {label} rounds to {edge:g}. Use a less vague prior, or more data"
        if (upper - lower) / 2 < FEWEST_STEPS_IN_AN_SD * np.spacing(abs(median)):
            return (
                f"{label} is {median:.6g} ± {(upper - lower) / 2:.2g}, which is too narrow for its "
                "size. Subtract a constant from the data and the prior mean"
            )
    return None if np.isfinite(posterior.log_evidence) else "its evidence overflows"
