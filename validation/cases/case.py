"""A case, checked as it is built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from math import prod
from typing import Any

from closedform.analytic import FAMILIES
from closedform.analytic.family import Family
from closedform.analytic.inputs import inputs_of
from closedform.validation.cases.keys import checked_inputs
from closedform.validation.cases.representable import check_float64_holds
from closedform.validation.core.errors import InputError, unknown
from closedform.validation.core.settings import MOST_PARAMETERS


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
            if key not in family.options:
                raise unknown("key in options:", key, family.options)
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


def known_sds(posterior: Family) -> list[str]:
    """The data keys that give the sd of the observations, as a case file's reader names them."""
    specs = inputs_of(posterior).items()
    return [f"data.{key}" for key, spec in specs if spec.section == "data" and spec.role == "sd"]
