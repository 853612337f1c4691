"""The sufficient statistics of normal data, computed without cancellation."""

from fractions import Fraction
from functools import cached_property
from math import fsum

import numpy as np

from closedform.analytic.arrays import Array

NOTATION = "The n observations have mean ȳ, and S is their sum of squares about it."


def exact_mean(y: Array) -> Fraction:
    """The mean to twice float64's precision. Rounded near 1e9, it would cost seven digits."""
    if len(y) == 0:
        return Fraction(0)
    numbers = y.tolist()
    total = fsum(numbers)
    remainder = fsum([*numbers, -total])
    return (Fraction(total) + Fraction(remainder)) / len(y)


class Observations:
    """Gives a family with normal observations `y` their count, mean and sum of squares."""

    y: Array

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.y)

    @cached_property
    def y_bar(self) -> Fraction:
        """ȳ, as a fraction so that differences from it keep their digits."""
        return exact_mean(self.y)

    @cached_property
    def S(self) -> float:
        """Σ(y − ȳ)², summed about the float nearest to ȳ and then corrected for that."""
        nearest = float(self.y_bar)
        return float(np.sum((self.y - nearest) ** 2)) - self.n * self.gap_from(nearest) ** 2

    def gap_from(self, point: float) -> float:
        """ȳ − point, or 0 with no data."""
        return float(self.y_bar - Fraction(point)) if self.n else 0.0

    def mean_with(self, point: float, weight: float | Fraction) -> float:
        """The mean of the data together with `weight` more observations at `point`."""
        weight = Fraction(weight)
        return float((weight * Fraction(point) + self.n * self.y_bar) / (weight + self.n))
