"""The few hundred numbers that each figure is drawn from."""

from dataclasses import dataclass

from closedform.analytic.arrays import Array


@dataclass(frozen=True)
class EcdfSketch:
    """The ECDF less the exact CDF at some levels, and where the KS test would reject."""

    name: str
    levels: Array
    differences: Array
    band: float


@dataclass(frozen=True)
class MarginalSketch:
    """One element's histogram, its exact density on a grid, and thinned traces of a few chains."""

    name: str
    logarithmic: bool
    edges: Array
    heights: Array
    grid: Array
    density: Array
    unreached: tuple[float, float] | None
    trace_steps: Array
    traces: Array


@dataclass(frozen=True)
class JointSketch:
    """Some draws of two quantities, and contours that should hold known shares of them."""

    names: tuple[str, str]
    points: Array
    contours: list[Array]


@dataclass(frozen=True)
class Sketch:
    """All the figures of one result."""

    marginals: tuple[MarginalSketch, ...] = ()
    ecdfs: tuple[EcdfSketch, ...] = ()
    joint: JointSketch | None = None
