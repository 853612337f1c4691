"""A user's own formula, in place of a case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from closedform.analytic.arrays import Array, Shape, Values, to_columns
from closedform.analytic.distributions import Distribution
from closedform.analytic.exact_posterior import ExactPosterior
from closedform.analytic.reference import Posterior, Slip
from closedform.analytic.slips import MISREADINGS
from closedform.errors import InputError
from closedform.validation.cases.scipy_distributions import Formula, checked_distribution
from closedform.validation.cases.user_posterior import CheckedPosterior
from closedform.validation.core.references import Marginals


def checked_formula(formula: Posterior | Mapping[str, Any]) -> Posterior:
    """A user's formula as a reference.

    Parameters
    ----------
    formula
        A whole `Posterior`, or SciPy distributions by name.

    Raises
    ------
    InputError
        If it cannot be used. A fault in `to_uniforms` is raised when that is called.
    """
    if isinstance(formula, ExactPosterior | Formulas | CheckedPosterior):
        return formula
    if isinstance(formula, Posterior):
        return CheckedPosterior(formula)
    if not formula:
        raise InputError("give at least one distribution")
    parts = tuple(checked_distribution(name, given) for name, given in formula.items())
    return Formulas({label: d for part in parts for label, d in part.elements.items()}, parts)


@dataclass(frozen=True)
class Formulas(Marginals):
    """The marginals of parameters that may be vectors."""

    parts: tuple[Formula, ...]

    @property
    def shapes(self) -> dict[str, Shape]:
        return {part.name: part.shape for part in self.parts}

    def slips(self) -> Iterator[Slip]:
        """Each misreading of one distribution's rate or sd. A vector is misread as a whole."""
        for part in self.parts:
            if (argument := part.misreadable_argument) is None:
                continue
            for key, condition, apply in MISREADINGS[argument.role]:
                misread = MisreadFormulas(self, part.with_changed(argument.name, apply))
                yield Slip(key, f"for {part.name}, {condition.format(argument.shown)}", misread)


@dataclass(frozen=True, eq=False)
class MisreadFormulas(ExactPosterior):
    """Formulas with one part changed. Like them, it makes no claim about dependence."""

    original: Formulas
    changed: Formula

    @property
    def shapes(self) -> dict[str, Shape]:
        return self.original.shapes

    @cached_property
    def marginals(self) -> dict[str, Distribution]:
        return {**self.original.marginals, **self.changed.elements}

    def to_uniforms(self, values: Values) -> dict[str, Array]:
        return {}

    def log_density(self, values: Values) -> Array:
        """As if the elements were independent."""
        columns = to_columns(values)
        return np.asarray(sum(d.logpdf(columns[label]) for label, d in self.marginals.items()))
