"""The usual slips in writing a model, each as the exact posterior that it leads to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.family import Family
from closedform.analytic.inputs import Role, inputs_of


@dataclass(frozen=True)
class Slip:
    key: str
    condition: str
    """Completes "...the posterior that results if"."""
    posterior: Family


def _inverse(value: Array) -> Array:
    return np.linalg.inv(value) if np.ndim(value) == 2 else 1 / value


MISREADINGS: dict[Role, list[tuple[str, str, Callable[[Array], Array]]]] = {
    "rate": [("rate-as-scale", "{} is inverted: a rate read as a scale, or the reverse", _inverse)],
    "sd": [
        ("sd-for-variance", "the sd {} is read as a variance", np.sqrt),
        ("sd-for-variance", "the variance {}² is read as an sd", np.square),
        ("sd-for-precision", "the sd {} is read as a precision", lambda sd: sd**-0.5),
        ("sd-for-precision", "the precision 1/{}² is read as an sd", lambda sd: sd**-2.0),
        ("sd-for-precision", "the variance {}² is read as a precision", _inverse),
    ],
    "precision": [("variance-for-precision", "{} is read as a variance factor", _inverse)],
}

JACOBIANS = {"log or logit": -1.0}
JACOBIANS_OF_TAU = {"sigma": -1.5, "sigma2": -2.0}
"""What each shape parameter loses if the Jacobian of sampling on that scale is left out."""


def slips_of(family: Family) -> Iterator[Slip]:
    """Some may be improper, or the same as `family`. Neither kind fits draws that failed."""
    roles = {name: spec.role for name, spec in inputs_of(family).items() if spec.role}
    for name, role in roles.items():
        for key, condition, misread in MISREADINGS.get(role, []):
            changed = family.with_inputs({name: misread(np.asarray(getattr(family, name)))})
            yield Slip(key, condition.format(name), changed)

    if shapes := [name for name, role in roles.items() if role == "shape"]:
        scales = JACOBIANS | (JACOBIANS_OF_TAU if family.tau_is_precision else {})
        for scale, loss in scales.items():
            changes = {name: getattr(family, name) + loss for name in shapes}
            condition = f"the Jacobian is missing, on the {scale} scale"
            yield Slip("missing-jacobian", condition, family.with_inputs(changes))
        changes = {name: getattr(family, name) + 1 for name in shapes}
        yield Slip("extra-jacobian", "the Jacobian is added twice", family.with_inputs(changes))

    yield Slip("data-twice", "the data are counted twice", family.counting_data(2))
    yield Slip("prior-returned", "the data are ignored, leaving the prior", family.counting_data(0))
