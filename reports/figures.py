"""The figures of reports and lessons. Exact is always orange, and simulated is always blue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from closedform.reports.svg import EXACT, SIMULATED, WARNING, Plot
from closedform.validation.core.results import (
    EcdfSketch,
    JointSketch,
    MarginalSketch,
    Parameter,
    Result,
)

MOST_WITHOUT_OVERVIEW = 3
CHAIN_SHADES = (SIMULATED, "#93c5fd", "#60a5fa", "#1e3a8a")


@dataclass(frozen=True)
class Figure:
    caption: str
    """How to read it."""
    plots: Sequence[Plot]


def figures_of(result: Result) -> list[Figure]:
    sketch = result.sketch
    density_caption = "The draws (blue) should fill the exact density (orange)."
    if any(marginal.unreached for marginal in sketch.marginals):
        density_caption += " The chains never reached the purple region."
    what = "the ranks" if result.fits and not result.exact else "the draws"
    figures = [
        Figure(
            "Each parameter's error, with three Monte Carlo errors either side. "
            "Nearly every whisker should cross the orange line.",
            overview(result.parameters) if len(result.parameters) > MOST_WITHOUT_OVERVIEW else [],
        ),
        Figure(density_caption, [density(marginal) for marginal in sketch.marginals]),
        Figure(
            f"The ECDF of {what} minus the exact CDF. It should stay inside the band, which allows "
            "for autocorrelation. A hump is a shift, and an S is a wrong spread.",
            [ecdf(one) for one in sketch.ecdfs],
        ),
        Figure(
            "Joint draws on exact contours, which should enclose 50%, 90% and 99% of them.",
            [joint(sketch.joint)] if sketch.joint else [],
        ),
        Figure(
            "Traces, thinned. The chains should overlap, with no drift and no flat stretch.",
            [trace(marginal) for marginal in sketch.marginals],
        ),
    ]
    return [figure for figure in figures if figure.plots]


def density(sketch: MarginalSketch, title: str = "", span: ArrayLike | None = None) -> Plot:
    tallest = sketch.heights.max()
    top = max(tallest, min(sketch.density.max(), 2 * tallest or np.inf))  # it may have a pole
    title, span = title or f"Density of {sketch.name}", sketch.edges if span is None else span
    plot = Plot(title, span, [0, top], sketch.name, log_x=sketch.logarithmic, y_ticks=False)
    if sketch.unreached:
        plot.band(sketch.unreached, 0, 2 * top, WARNING, opacity=0.2)
    plot.bars(sketch.edges, sketch.heights, SIMULATED)
    return plot.line(sketch.grid, sketch.density, EXACT)


def ecdf(sketch: EcdfSketch) -> Plot:
    error = np.abs(sketch.differences).max()
    reach = max(error, 1.15 * sketch.band if sketch.band < 1 else 0)
    plot = Plot(f"ECDF error of {sketch.name}", [0, 1], [-reach, reach], "exact CDF")
    plot.band([0, 1], -sketch.band, sketch.band, EXACT).level(0, EXACT)
    return plot.line(sketch.levels, sketch.differences, SIMULATED, width=1.6)


def joint(sketch: JointSketch) -> Plot:
    bulk = np.quantile(sketch.points, [0.01, 0.99], axis=0) if len(sketch.points) else sketch.points
    x, y = np.vstack([*sketch.contours, bulk]).T
    (across, up), margin = sketch.names, 0.03 * np.ptp(x)
    span = [x.min() - margin, x.max() + margin]
    plot = Plot(f"{up} against {across}", span, y, across, size=(330, 250))
    plot.dots(sketch.points[:, 0], sketch.points[:, 1], SIMULATED)
    for contour in sketch.contours:
        plot.line(contour[:, 0], contour[:, 1], EXACT, width=1.6)
    return plot


def trace(sketch: MarginalSketch) -> Plot:
    title, steps = f"Trace of {sketch.name}", sketch.trace_steps
    plot = Plot(title, steps, sketch.traces, "draw", log_y=sketch.logarithmic, size=(330, 160))
    for chain, shade in zip(sketch.traces, CHAIN_SHADES, strict=False):
        plot.line(steps, chain, shade, width=0.8, opacity=0.85)
    return plot


def overview(parameters: Sequence[Parameter]) -> list[Plot]:
    """The error in every mean and sd that exists, as a share of the exact sd."""
    moments = {p.name: p.estimates for p in parameters if any(e.name == "sd" for e in p.estimates)}
    if not moments:
        return []
    names, x = list(moments), np.arange(1, len(moments) + 1)
    sds = np.array([estimates[1].exact for estimates in moments.values()])
    ticks, label = (names, "") if len(names) <= 10 else ([], f"{names[0]} … {names[-1]}")
    plots = []
    for row, (title, unit) in enumerate([("mean, in sds", sds), ("sd, in %", sds / 100)]):
        estimates = [estimates[row] for estimates in moments.values()]
        errors = np.array([e.simulated - e.exact for e in estimates]) / unit
        reach = 3 * np.array([e.error for e in estimates]) / unit
        low, high = errors - reach, errors + reach
        span, y = [0.4, len(x) + 0.6], np.r_[low, high, 0]
        plot = Plot(f"Error of each {title}", span, y, label, x_names=ticks, size=(560, 220))
        plot.level(0, EXACT).whiskers(x, low, high, SIMULATED)
        plots.append(plot.dots(x, errors, SIMULATED, size=4, opacity=1))
    return plots
