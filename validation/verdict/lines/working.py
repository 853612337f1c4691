"""Works out the uniforms of the lines that screening chose, and what they could reveal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.numerical.conditionals import Conditionals, Lines
from closedform.analytic.numerical.jumps import Jump
from closedform.analytic.numerical.lines import Line, uniforms_along, uniforms_along_integers
from closedform.validation.core.draws import DrawTable
from closedform.validation.core.labels import Element, Series, elements_in
from closedform.validation.statistics import features
from closedform.validation.statistics.layout import Layout
from closedform.validation.statistics.resolution import Resolution
from closedform.validation.statistics.rounding import Storage
from closedform.validation.verdict.lines.halves import Half, Halves
from closedform.validation.verdict.lines.placing import Placed, Unplaced, place
from closedform.validation.verdict.lines.screening import Screen
from closedform.validation.verdict.uniforms import Uniforms

THE_OTHERS = "the others"
WHOLE_DRAW = Element("the draw", "the draw")
LEAST_RESPONSE = 1e-3
NO_ERRORS = Resolution(0.0, 0.0)


@dataclass(frozen=True)
class Response:
    """How far a line's location and spread move, for each unit that its element's do."""

    shift: float
    spread: float


@dataclass(frozen=True)
class UniformsAlongLines(Uniforms):
    """Two lines' uniforms are not independent of each other, so none of these is joint."""

    responses: Mapping[Series, Response] = field(default_factory=dict)
    screened_errors: Resolution = NO_ERRORS
    """The errors that make one standard error, in the weakest line that was only screened."""
    jumps: Mapping[Series, tuple[Jump, float]] = field(default_factory=dict)
    """Each jump to another mode, and the share of the draws that are near that mode."""


def along_lines(
    draws: DrawTable, reference: Conditionals, storages: Mapping[str, Storage]
) -> UniformsAlongLines:
    elements = elements_in(reference)
    placed = place(draws, reference, storages)
    if isinstance(placed, Unplaced):
        series = Series(elements.get(placed.label, WHOLE_DRAW), THE_OTHERS)
        if placed.outside is None:
            return UniformsAlongLines({}, (), too_coarse=(series.marginal,))
        return UniformsAlongLines({series: np.where(placed.outside, np.nan, 0.5)}, (), ())

    halves = Halves.of(draws, placed, reference)
    following, fixed, screened_errors = _screened(halves, Layout(draws.lengths))
    discrete = list(halves.first.lines.discrete)
    jumps = reference.jumps_from(placed.sample.points)

    def of_following(label: str, shares: Array, half: Half) -> Array:
        line = half.lines.following[label]
        return uniforms_along(line, reference.density, half.sample, shares[half.rows])

    def of_fixed(label: str, shares: Array, half: Half) -> Array:
        line = half.lines.fixed[label]
        return uniforms_along(line, reference.density, half.sample, shares[half.rows])

    def of_discrete(label: str, shares: Array, half: Half) -> Array:
        line = half.lines.discrete[label]
        return uniforms_along_integers(line, reference.density, half.sample, shares[half.rows])

    work = [
        *((Series(elements[label]), of_following) for label in following),
        *((Series(elements[label]), of_discrete) for label in discrete),
        *((Series(elements[label], THE_OTHERS), of_fixed) for label in fixed),
    ]
    rng = np.random.default_rng(placed.sample.heights[:64].view(np.uint64))
    uniforms, responses = {}, {}
    for done, (series, of_half) in enumerate(work):
        reference.advance(done, len(work))
        label, shares = series.element.label, rng.random(draws.size)
        uniforms[series] = _spared(halves.joined(partial(of_half, label, shares)), placed)
        if not series.given:
            responses[series] = _response(uniforms[series], draws.columns[label], shares)
    reference.advance(len(work), len(work))

    across = {}
    for number, jump in enumerate(jumps, start=2):
        series = Series.named(f"the weight of mode {number}")
        uniforms[series] = jump.uniforms(reference.density, placed.sample, rng.random(draws.size))
        across[series] = jump, float(jump.is_nearer_second(placed.sample.points).mean())

    lines = 2 * len(halves.first.lines.following) + len(discrete) + len(jumps)
    return UniformsAlongLines(
        uniforms, (), (), lines / len(uniforms), responses, screened_errors, across
    )


def _screened(halves: Halves, layout: Layout) -> tuple[list[str], list[str], Resolution]:
    """The elements whose lines of each kind are to be worked out, and how weak the rest are."""
    labels = list(halves.first.lines.following)
    if not labels:
        return [], [], NO_ERRORS

    def screen(pick: Callable[[Lines], Mapping[str, Line]]) -> Screen:
        positions, slopes = halves.positions_and_slopes(lambda lines: list(pick(lines).values()))
        with np.errstate(all="ignore"):
            return Screen.of(positions, slopes, layout)

    following, fixed = screen(lambda lines: lines.following), screen(lambda lines: lines.fixed)
    # A slope along a funnel's line can look calm though the draws stop short of the neck.
    in_funnels = {
        index
        for half in (halves.first, halves.second)
        for index, line in enumerate(half.lines.following.values())
        if line.rates is not None
    }
    chosen = sorted(following.worth_working_out() | in_funnels)
    suspects = fixed.suspects(at_least=1)
    return (
        [labels[i] for i in chosen],
        [labels[i] for i in suspects],
        following.largest_errors(chosen),
    )


def _spared(uniforms: Array, placed: Placed) -> Array:
    """A draw that rounding can move far must not count as an extreme one."""
    least = np.where(placed.is_blurred, 1 / len(uniforms), 0.0)
    return np.asarray(np.clip(uniforms, least, 1 - least))


def _response(uniforms: Array, column: Array, shares: Array) -> Response:
    """Measured on the draws themselves, so it is low where a line suits the posterior badly.

    The gentlest way to move an element is to tilt the density by its normal score z, or by z². That
    moves a feature of the line by its covariance with z, or with z².
    """
    _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts)[which] - counts[which] * (1 - shares)
    own = features.clipped(features.normal_scores(ranks / len(column)))
    along = features.clipped(features.normal_scores(uniforms))
    covariances = (np.cov(own**power, along**power)[0] for power in (1, 2))
    return Response(*(min(max(float(c[1] / c[0]), LEAST_RESPONSE), 1.0) for c in covariances))
