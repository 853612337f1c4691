"""How small an error the tests would have caught.

Each kind of error is applied to the exact distribution at many sizes, to find the smallest that
moves its location or its spread far enough. A resolution is the worst of all kinds and ways.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from closedform.analytic.arrays import Array
from closedform.analytic.distributions import Distribution, Normal
from closedform.validation.statistics import features
from closedform.validation.statistics.averages import Average
from closedform.validation.statistics.estimates import SeriesEstimates
from closedform.validation.statistics.features import Feature
from closedform.validation.statistics.links import Link, link_for

POWER = 0.9

# An even grid of normal scores, with weights that average over a standard normal.
SCORES = np.linspace(-6, 6, 121)
WEIGHTS = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
SIZES = np.geomspace(1e-5, 30, 24)


@dataclass(frozen=True)
class Resolution:
    shift: float
    """In sds."""
    spread: float
    """As a share of the sd."""

    @property
    def coarser(self) -> float:
        """The coarser of the two."""
        return max(self.shift, self.spread)

    @classmethod
    def worst(cls, *resolutions: "Resolution") -> "Resolution":
        return cls(max(r.shift for r in resolutions), max(r.spread for r in resolutions))


@dataclass(frozen=True)
class Sensitivity:
    """The tests of one series' location and spread, at the levels where they reject."""

    series: SeriesEstimates
    location_level: float
    spread_level: float
    slowing: float = 1.0
    """How many times as slowly as they seem to the draws may really mix."""

    def in_scores(self) -> Resolution:
        """For a shift and a stretch of the normal scores, which any distribution can suffer."""
        return self._on_own_scale(SCORES, mean=0.0, sd=1.0)

    def in_sds(self, marginal: Distribution) -> Resolution | None:
        """For errors of the parameter itself, or None where `in_scores` says all there is."""
        if isinstance(marginal, Normal) or not np.isfinite(sd := marginal.std()):
            return None
        with np.errstate(all="ignore"):
            values = marginal.ppf(ndtr(SCORES))
            own = self._on_own_scale(values, marginal.mean(), sd)
            if link := link_for(*marginal.support()):
                return Resolution.worst(own, self._on_link_scale(values, link))
        return own

    def _on_own_scale(self, values: Array, mean: float, sd: float) -> Resolution:
        deviations, sizes = (values - mean) / sd, SIZES[:, None]
        shifts = [self._smallest(deviations, deviations + sign * sizes) for sign in (1, -1)]
        wider = self._smallest(deviations, deviations * np.exp(sizes))
        narrower = self._smallest(deviations, deviations * np.exp(-sizes))
        return Resolution(max(shifts), float(max(np.expm1(wider), -np.expm1(-narrower))))

    def _on_link_scale(self, values: Array, link: Link) -> Resolution:
        """For a wrong rate, or wrong odds.

        These keep a parameter in its support, and can move its mean and sd a long way while they
        hardly move the draws that are piled at a boundary.
        """
        linked = np.nan_to_num(link.forward(values), posinf=750, neginf=-750)
        mean, sd = _moments(values)
        each = []
        for sign in (1, -1):
            size = self._smallest(linked, linked + sign * SIZES[:, None])
            if size == np.inf:
                return Resolution(np.inf, np.inf)
            moved_mean, moved_sd = _moments(link.inverse(linked + sign * size))
            each.append(Resolution(abs(moved_mean - mean) / sd, abs(moved_sd / sd - 1)))
        return Resolution.worst(*each)

    def _smallest(self, exact: Array, moved: Array) -> float:
        """The size at which either test has POWER. `moved` has a row for each of SIZES."""
        bounded = features.clipped(np.interp(moved, exact, SCORES))
        progress = np.maximum(
            self._progress(features.LOCATION, bounded, self.location_level),
            self._progress(features.SPREAD, features.squared(bounded), self.spread_level),
        )
        if not (is_caught := progress >= 1).any():
            return np.inf
        first = int(is_caught.argmax())
        if first == 0:
            return float(SIZES[0])
        bracket = slice(first - 1, first + 1)
        logs = np.log(np.maximum(progress[bracket], 1e-9)), np.log(SIZES[bracket])
        return float(np.exp(np.interp(0, *logs)))

    def _progress(self, feature: Feature, values: Array, level: float) -> Array:
        """Each row's mean, over the mean that the test of this feature needs."""
        average: Average = self.series.averages[feature]
        means = values @ WEIGHTS
        variances = np.maximum(values**2 @ WEIGHTS - means**2, 0)
        sds = np.sqrt(np.maximum(variances, average.variance))
        critical = -stdtrit(average.df, level / 2) * sds
        noise = stdtrit(average.df, POWER) * np.sqrt(self.slowing * variances)
        needed = (critical + noise) / np.sqrt(average.ess)
        return np.asarray(np.abs(means - _GRID_MEANS[feature]) / needed)


_GRID_MEANS = {
    features.LOCATION: 0.0,
    features.SPREAD: float(features.squared(features.clipped(SCORES)) @ WEIGHTS),
}
"""What the grid gives for right draws, which is not quite zero."""


def _moments(values: Array) -> tuple[float, float]:
    mean = float(values @ WEIGHTS)
    unit = np.abs(values - mean).max()  # Squares overflow at scales that the values do not.
    return mean, float(unit * np.sqrt(((values - mean) / unit) ** 2 @ WEIGHTS))
