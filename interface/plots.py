"""The figures of a report one at a time, and the means to draw others in the same style."""

from collections.abc import Iterable, Sequence

import numpy as np

from closedform.errors import InputError, listed
from closedform.reports import figures
from closedform.reports.figures import Figure, figures_of
from closedform.reports.panels import Panel, show, table, update
from closedform.reports.svg import EXACT, MUTED, SIMULATED, WARNING, Plot
from closedform.validation.cases.files import CaseLike, load_case
from closedform.validation.core.results import Result
from closedform.validation.core.sketches import EcdfSketch, JointSketch, MarginalSketch
from closedform.validation.verdict.sketches import density_contours

__all__ = [
    "EXACT", "MUTED", "SIMULATED", "WARNING", "Figure", "Panel", "Plot", "contours", "density",
    "ecdf", "figures_of", "show", "table", "update",
]  # fmt: skip


def density(
    result: Result, name: str, *, title: str = "", span: Sequence[float] | None = None
) -> Plot:
    """Plot the draws of one element under its exact density.

    Parameters
    ----------
    result
        It keeps figures for the three elements that are furthest off.
    name
        One of those elements, such as `mu` or `beta[0]`.
    title
        The title, in place of the usual one.
    span
        The ends of the horizontal axis, as base-10 logarithms if it has a log scale.
    """
    return figures.density(_named(name, result.sketch.marginals), title, span)


def ecdf(result: Result, name: str) -> Plot:
    """Plot the error of an empirical CDF, in the band where the KS test accepts it.

    Parameters
    ----------
    result
        It keeps figures for the three elements or conditionals that are furthest off.
    name
        One of those, such as `tau` or `mu | tau`.
    """
    return figures.ecdf(_named(name, result.sketch.ecdfs))


def contours(case: CaseLike) -> Plot:
    """Plot the contours that enclose 50%, 90% and 99% of an exact posterior.

    Parameters
    ----------
    case
        A case whose posterior has two elements.
    """
    posterior = load_case(case).posterior
    if len(names := list(posterior.marginals)) != 2:
        raise InputError(f"contours need two elements, and this case has {listed(names, 4)}")
    no_draws = np.empty((0, 2))
    return figures.joint(JointSketch((names[0], names[1]), no_draws, density_contours(posterior)))


def _named[T: (MarginalSketch, EcdfSketch)](name: str, sketches: Iterable[T]) -> T:
    by_name = {sketch.name: sketch for sketch in sketches}
    if name not in by_name:
        raise InputError(
            f"this result has no such figure for {name!r}. It has one for: "
            f"{listed(by_name) or 'nothing'}. To choose an element, check its draws with only="
        )
    return by_name[name]
