"""The ways to state one parameter, such as a precision, an sd and a variance."""

from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array


@dataclass(frozen=True)
class Form:
    """A power of a positive parameter, under the name that people give it."""

    name: str
    parameter: str
    power: float
    meaning: str

    def to_parameter(self, values: Array) -> Array:
        return np.asarray(values ** (1 / self.power))


FORMS_OF_PRECISION = (
    Form("tau", "tau", 1.0, "precision"),
    Form("sigma", "tau", -0.5, "sd"),
    Form("sigma2", "tau", -1.0, "variance"),
)


def forms_of(reference: object) -> tuple[Form, ...]:
    """The forms that a reference declares for one of its parameters, with its own form first."""
    return FORMS_OF_PRECISION if getattr(reference, "tau_is_precision", False) else ()
