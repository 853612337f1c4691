"""The ways to state one parameter, such as a precision, an sd and a variance."""

from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array


@dataclass(frozen=True)
class Form:
    """A power of a positive parameter, under the name that people give it.

    Attributes
    ----------
    name
        What it is called in draws and models, such as "sigma".
    parameter
        The reference's parameter that it restates, such as "tau". That is a single number.
    power
        The form is the parameter raised to this power.
    meaning
        The word for it in messages, such as "sd".
    """

    name: str
    parameter: str
    power: float
    meaning: str

    @property
    def is_own(self) -> bool:
        """Whether this is the parameter itself."""
        return self.name == self.parameter

    def to_parameter(self, values: Array) -> Array:
        """The parameter, from values of this form."""
        return np.asarray(values ** (1 / self.power))

    def from_parameter(self, parameter: Array) -> Array:
        """This form, from values of the parameter."""
        return np.asarray(parameter**self.power)

    def log_jacobian(self, parameter: Array) -> Array:
        """log |d form / d parameter|, which turns the form's log density into the parameter's."""
        return np.asarray(np.log(abs(self.power)) + (self.power - 1) * np.log(parameter))


FORMS_OF_PRECISION = (
    Form("tau", "tau", 1.0, "precision"),
    Form("sigma", "tau", -0.5, "sd"),
    Form("sigma2", "tau", -1.0, "variance"),
)
"""The forms of a parameter `tau` that is the precision of a normal."""
