"""A case, checked as it is built."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

from closedform.analytic.families import family_class, family_names
from closedform.analytic.family import Family
from closedform.analytic.inputs import inputs_of
from closedform.errors import InputError, unknown
from closedform.validation.cases.keys import checked_inputs
from closedform.validation.cases.representable import check_float64_holds
from closedform.validation.core.settings import MOST_PARAMETERS


@dataclass(frozen=True, eq=False)
class Case:
    """A family, a prior and data.

    Parameters
    ----------
    family
        The family's name, such as "normal-gamma".
    prior, data
        A number or an array for each of the family's keys.
    name, description
        What results call the case, and what they say about it.
    options
        Switches that change how the family's model is written, and not its posterior.

    Attributes
    ----------
    posterior
        The exact posterior.

    Raises
    ------
    InputError
        If a key is missing, unknown or invalid, or if float64 cannot hold the posterior.
    """

    family: str
    prior: Mapping[str, Any]
    data: Mapping[str, Any] = field(repr=False)
    name: str = "case"
    description: str = ""
    options: Mapping[str, bool] = field(default_factory=dict)
    posterior: Family = field(init=False, repr=False)

    def __post_init__(self) -> None:
        family = _family_named(self.family)
        _check_options(self.options, family.options)
        posterior = family(**checked_inputs(inputs_of(family), self.prior, self.data))
        if conflict := posterior.conflict():
            raise InputError(conflict)
        if (size := sum(map(prod, posterior.shapes.values()))) > MOST_PARAMETERS:
            raise InputError(f"{size:,} parameters are past the limit of {MOST_PARAMETERS:,}")
        check_float64_holds(posterior)
        object.__setattr__(self, "posterior", posterior)


def _family_named(name: object) -> type[Family]:
    if not isinstance(name, str) or name not in family_names():
        raise unknown("family", name, family_names())
    return family_class(name)


def _check_options(options: Mapping[str, object], known: Collection[str]) -> None:
    for key, value in options.items():
        if key not in known:
            raise unknown("key in options:", key, known)
        if not isinstance(value, bool):
            raise InputError(f"options.{key} must be true or false, not {value!r}")


def inputs(posterior: Family, section: str | None = None) -> dict[str, Any]:
    """The checked values of the prior's keys, the data's, or both."""
    specs = inputs_of(posterior).items()
    return {key: getattr(posterior, key) for key, spec in specs if section in (None, spec.section)}


def known_sds(posterior: Family) -> list[str]:
    """The data keys that give the sd of the observations, such as `data.sigma`."""
    specs = inputs_of(posterior).items()
    return [f"data.{key}" for key, spec in specs if spec.section == "data" and spec.role == "sd"]
