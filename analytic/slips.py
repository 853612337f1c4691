"""The usual slips in writing a model, each as the exact posterior that it leads to."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.family import Family, Posterior, Slip
from closedform.analytic.inputs import Role, inputs_of

__all__ = ["MISREADINGS", "Slip", "slips_of"]


@runtime_checkable
class DeclaresSlips(Protocol):
    def own_slips(self) -> Iterator[Slip]: ...


class Misreading(NamedTuple):
    """One meaning of a number taken for another. The key names the pair, in either direction."""

    key: str
    condition: str
    """With {} for the number's name."""
    apply: Callable[[Array], Array]


def _inverse(value: Array) -> Array:
    return 1 / value


MISREADINGS: dict[Role, list[Misreading]] = {
    "rate": [
        Misreading(
            "rate-as-scale", "{} is inverted: a rate read as a scale, or the reverse", _inverse
        )
    ],
    "sd": [
        Misreading("sd-for-variance", "the sd {} is read as a variance", np.sqrt),
        Misreading("sd-for-variance", "the variance {}² is read as an sd", np.square),
        Misreading("sd-for-precision", "the sd {} is read as a precision", lambda sd: sd**-0.5),
        Misreading("sd-for-precision", "the precision 1/{}² is read as an sd", lambda sd: sd**-2.0),
        Misreading("variance-for-precision", "the variance {}² is read as a precision", _inverse),
    ],
    "precision": [
        Misreading("variance-for-precision", "{} is read as a variance factor", _inverse)
    ],
}

JACOBIANS = {"log or logit": -1.0}
JACOBIANS_OF_TAU = {"sigma": -1.5, "sigma2": -2.0}
"""What each shape parameter loses if the Jacobian of sampling on that scale is left out."""


def slips_of(reference: Posterior) -> Iterator[Slip]:
    """The slips that a reference declares: by the roles of its inputs, then in `own_slips`.

    Nothing costly is worked out until a slip's posterior is used. Some are the same as `reference`.
    Some are improper, and then give NaN or raise ValueError or ArithmeticError when they are used.
    So does one that needs an integral over a tau whose gamma shape is under a third.
    """
    if isinstance(reference, Family):
        yield from _misread_inputs(reference)
        yield from _wrong_jacobians(reference)
        yield Slip("data-twice", "the data are counted twice", reference.counting_data_twice())
        condition = "the data are ignored, leaving the prior"
        yield Slip("prior-returned", condition, reference.counting_data(0))
    if isinstance(reference, DeclaresSlips):
        yield from reference.own_slips()


def _misread_inputs(family: Family) -> Iterator[Slip]:
    for name, spec in inputs_of(family).items():
        value = np.asarray(getattr(family, name))
        for key, condition, apply in MISREADINGS.get(spec.role, []) if spec.role else []:
            # A matrix can only be mistaken for its inverse.
            misread = np.linalg.inv(value) if spec.domain == "positive definite" else apply(value)
            yield Slip(key, condition.format(name), family.with_inputs({name: misread}))


def _wrong_jacobians(family: Family) -> Iterator[Slip]:
    shapes = [name for name, spec in inputs_of(family).items() if spec.role == "shape"]
    if not shapes:
        return

    def with_shapes_moved(change: float) -> Family:
        return family.with_inputs({name: getattr(family, name) + change for name in shapes})

    for scale, loss in (JACOBIANS | (JACOBIANS_OF_TAU if family.tau_is_precision else {})).items():
        condition = f"the Jacobian is missing, on the {scale} scale"
        yield Slip("missing-jacobian", condition, with_shapes_moved(loss))
    yield Slip("extra-jacobian", "the Jacobian is added twice", with_shapes_moved(1))
