"""One rate for each group. Counts add to the gamma's shape, and exposure to its rate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import gammaln, xlogy

from closedform.analytic.arrays import Array, Shape, Values, all_labels, to_columns
from closedform.analytic.distributions import Gamma
from closedform.analytic.family import Family
from closedform.analytic.inputs import data, prior
from closedform.analytic.reference import Slip
from closedform.analytic.slips import (
    SHAPES_OF_IGNORED_PRIORS,
)


@dataclass(frozen=True, eq=False)
class GammaPoisson(Family):
    """One rate for each group, with optional exposures."""

    a0: Array = prior("positive", "groups", role="shape")
    b0: Array = prior("positive", "groups", role="rate")
    counts: Array = data("count", "groups")
    exposure: Array = data("positive", "groups", fills=True, default=1.0)

    model = ("rate ~ Gamma({a0}, {b0})", "counts ~ Poisson(rate · {exposure})")
    update: ClassVar = {"a_n": "{a0} + {counts}", "b_n": "{b0} + {exposure}"}

    @property
    def a_n(self) -> Array:
        return self.a0 + self.counts

    @property
    def b_n(self) -> Array:
        return self.b0 + self.exposure

    @property
    def rate(self) -> Gamma:
        return Gamma(self.a_n, self.b_n)

    @property
    def shapes(self) -> dict[str, Shape]:
        return {"rate": self.counts.shape}

    @property
    def marginals(self) -> dict[str, Gamma]:
        return dict(zip(all_labels(self.shapes), map(Gamma, self.a_n, self.b_n), strict=True))

    def to_uniforms(self, values: Values) -> dict[str, Array]:
        return to_columns({"rate": self.rate.cdf(values["rate"])})

    def log_density(self, values: Values) -> Array:
        return np.asarray(self.rate.logpdf(values["rate"]).sum(axis=-1))

    @property
    def log_evidence(self) -> float:
        gained = self.rate.log_normaliser() - Gamma(self.a0, self.b0).log_normaliser()
        return float(np.sum(gained + xlogy(self.counts, self.exposure) - gammaln(self.counts + 1)))

    def sample(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"rate": self.rate.sample((size, len(self.counts)), rng)}

    def counting_data(self, times: int) -> Self:
        return replace(self, counts=times * self.counts, exposure=times * self.exposure)

    def with_data_from(self, truth: Values, rng: np.random.Generator) -> Self:
        return replace(self, counts=np.asarray(rng.poisson(truth["rate"] * self.exposure), float))

    def own_slips(self) -> Iterator[Slip]:
        for condition, shape in SHAPES_OF_IGNORED_PRIORS.items():
            other = replace(self, a0=np.full(self.a0.shape, shape), b0=np.zeros(self.b0.shape))
            if other.a_n.all():
                yield Slip("prior-ignored", condition, other)
