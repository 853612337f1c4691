"""A user's own formula, in place of a case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from closedform.analytic.arrays import Array, Shape, Values, all_labels, to_columns
from closedform.analytic.distributions import Distribution
from closedform.analytic.family import ExactPosterior, Family, Posterior
from closedform.analytic.slips import MISREADINGS, Slip, slips_of
from closedform.validation.cases.scipy_distributions import Formula, checked_distribution
from closedform.validation.core.errors import InputError, listed, unknown
from closedform.validation.core.references import Marginals

GIVEN = " | "
CDF_ROUNDING = 1e-12  # a CDF that is a sum of terms can overshoot 0 or 1 by its last digits
SAME_CDF = 1e-6  # two routes to one CDF agree this well, even if one is a numerical integral
COMPARED_DRAWS = 200  # enough to tell a conditional from a marginal, and quick for a slow CDF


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
    if isinstance(formula, Family | Formulas | CheckedPosterior):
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

    def own_slips(self) -> Iterator[Slip]:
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


class CheckedPosterior(Posterior):
    """A user's `Posterior`, held to its contract, so that no element goes untested unnoticed."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        self._shapes = _checked_shapes(posterior.shapes)
        self._labels = dict.fromkeys(all_labels(self._shapes))
        if not isinstance(posterior.marginals, Mapping):
            raise InputError("marginals must be a dictionary, which may be empty")
        self._marginals: dict[str, Distribution] = {}
        for label, given in posterior.marginals.items():
            if label not in self._labels:
                raise unknown("element in marginals:", label, self._labels)
            elements = checked_distribution(label, given).elements
            if label not in elements:
                raise InputError(f"the marginal of {label} must be the distribution of one number")
            self._marginals[label] = elements[label]

    @property
    def shapes(self) -> Mapping[str, Shape]:
        return self._shapes

    @property
    def marginals(self) -> Mapping[str, Distribution]:
        return self._marginals

    def to_uniforms(self, values: Values) -> dict[str, Array]:
        given = self._posterior.to_uniforms(values)
        if not isinstance(given, Mapping):
            raise InputError(f"to_uniforms must return a dictionary, not {type(given).__name__}")
        covered = {self._element_of(key) for key in given} | self._marginals.keys()
        if missing := [label for label in self._labels if label not in covered]:
            raise InputError(
                f"nothing would test {listed(missing)}: give each element a marginal, "
                "or a key in to_uniforms"
            )
        draws = len(next(iter(values.values())))
        uniforms = {key: _checked_uniforms(key, u, draws) for key, u in given.items()}
        self._check_bare_keys(uniforms, values, slice(None, None, max(draws // COMPARED_DRAWS, 1)))
        return uniforms

    def own_slips(self) -> Iterator[Slip]:
        return slips_of(self._posterior)

    def _check_bare_keys(self, uniforms: Values, values: Values, rows: slice) -> None:
        """A key that is also a marginal's stands for that marginal, so the two must agree."""
        columns = to_columns({name: x[rows] for name, x in values.items()})
        for label in filter(self._marginals.__contains__, uniforms):
            gap = np.abs(uniforms[label][rows] - self._marginals[label].cdf(columns[label]))
            if np.any(gap > SAME_CDF):
                raise InputError(
                    f"to_uniforms gives {label!r} a CDF that differs from its marginal's. "
                    f"If it is a conditional, use a key such as '{label}{GIVEN}the others'"
                )

    def _element_of(self, key: object) -> str:
        """The longest label that is the key, or its start before " | ". Labels may hold " | "."""
        label = key
        while isinstance(label, str) and label:
            if label in self._labels:
                return label
            label = label.rpartition(GIVEN)[0]
        raise unknown("element in to_uniforms:", key, self._labels)


def _checked_shapes(given: Any) -> dict[str, Shape]:
    example = "such as {'mu': (), 'beta': (3,)}"
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"shapes must be a dictionary of parameters, {example}")
    for name, shape in given.items():
        is_shape = isinstance(shape, tuple | list) and all(
            isinstance(length, Integral) and int(length) > 0 for length in shape
        )
        if not isinstance(name, str) or not is_shape:
            raise InputError(f"shapes has {name!r}: {shape!r}, but must be {example}")
    return {name: tuple(map(int, shape)) for name, shape in given.items()}


def _checked_uniforms(key: str, given: Any, draws: int) -> Array:
    uniforms = np.asarray(given)
    if uniforms.dtype.kind not in "fiu":
        raise InputError(f"to_uniforms must give real numbers for {key!r}, not {uniforms.dtype}")
    if uniforms.shape != (draws,):
        raise InputError(
            f"to_uniforms gave shape {uniforms.shape} for {key!r}, "
            f"and must give one number for each draw: ({draws},)"
        )
    outside = uniforms[(uniforms < -CDF_ROUNDING) | (uniforms > 1 + CDF_ROUNDING)]
    if len(outside):
        raise InputError(
            f"to_uniforms gave {outside[0]:.6g} for {key!r}. It must give a CDF, from 0 to 1, "
            "or NaN for a draw outside the support"
        )
    return np.asarray(np.clip(uniforms, 0, 1), dtype=float)
