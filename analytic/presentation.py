"""How a family is shown in reports."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from closedform.analytic.arrays import Array


class Presentation:
    """A model and its update, as a textbook states them.

    In a formula, a {field} names an attribute. Reports show each formula once with the names, and
    once with the attributes' values.
    """

    model: ClassVar[tuple[str, ...]]
    """One line for each distribution."""
    update: ClassVar[Mapping[str, str]]
    """The formula for each updated hyperparameter, by the name of its attribute."""
    method: ClassVar[str] = ""
    """A sentence on how the posterior is worked out, where `update` does not show that."""
    notation: ClassVar[str] = ""
    """A sentence that defines the symbols in `update` that are not keys of the case."""

    @property
    def hyperparameters(self) -> dict[str, Array]:
        """The value of each updated hyperparameter."""
        return {name: np.squeeze(getattr(self, name)) for name in self.update}
