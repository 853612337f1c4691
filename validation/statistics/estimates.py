"""The start of the second stage: gives each sum in a summary its Monte Carlo error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from closedform.validation.core.labels import Series
from closedform.validation.statistics.averages import Average, averages_of
from closedform.validation.statistics.chain_scores import ChainScores, score_chains
from closedform.validation.statistics.ecdf import Ecdf
from closedform.validation.statistics.features import (
    LOCATION,
    QUARTILES,
    SCORE,
    SPREAD,
    TAILS,
    Feature,
)
from closedform.validation.statistics.joint import Product
from closedform.validation.statistics.summary import Summary


@dataclass(frozen=True)
class SeriesEstimates:
    """The average of each of one series' features, and its ECDF."""

    averages: Mapping[Feature, Average]
    ecdf: Ecdf

    @property
    def location(self) -> Average:
        return self.averages[LOCATION]

    @property
    def spread(self) -> Average:
        return self.averages[SPREAD]

    @cached_property
    def ess(self) -> float:
        """The lowest of any measure of its location and spread."""
        return min(self.averages[feature].ess for feature in (SCORE, LOCATION, SPREAD))

    @cached_property
    def slowest_quartile(self) -> Average:
        return max((self.averages[quartile] for quartile in QUARTILES), key=lambda one: one.time)


@dataclass(frozen=True)
class Estimates:
    """Every mean in a summary with its error, which is all that a test sees."""

    summary: Summary
    series: Mapping[Series, SeriesEstimates]
    products: Mapping[Product, Average]
    pooled: Mapping[Feature, Average]
    combinations: Sequence[Average]
    chains: Mapping[tuple[Series, Feature], ChainScores]

    @cached_property
    def ess(self) -> float:
        """Of the slowest series."""
        return min(series.ess for series in self.series.values())


def estimate(summary: Summary, slowing: float = 1.0) -> Estimates:
    """With `slowing`, the draws are taken to mix that many times as slowly as they seem to."""
    joint = summary.joint
    sums = [*summary.sums.values(), *joint.products.values(), *joint.pooled.values()]
    averages = iter(averages_of(sums, len(sums), slowing))

    by_series: dict[Series, dict[Feature, Average]] = {series: {} for series in summary.ecdfs}
    for series, feature in summary.sums:
        by_series[series][feature] = next(averages)
    return Estimates(
        summary,
        series={
            series: SeriesEstimates(_with_floors(by_series[series]), ecdf)
            for series, ecdf in summary.ecdfs.items()
        },
        products={product: next(averages) for product in joint.products},
        pooled={feature: next(averages) for feature in joint.pooled},
        combinations=[averages_of([one], len(sums), slowing)[0] for one in joint.combinations],
        chains=score_chains(summary.chains, summary.parts),
    )


def _with_floors(averages: Mapping[Feature, Average]) -> dict[Feature, Average]:
    """A feature that has seen too little to time itself borrows from one that has seen more.

    A chain that has not yet wandered looks narrow and quick to mix, but a square mixes at most
    twice as fast as its location. A tail that was seldom visited cannot tell how long visits last.
    """
    spread = averages[SPREAD].no_faster_than(averages[LOCATION], share=0.5)
    tails: dict[Feature, Average] = {tail: averages[tail].no_faster_than(spread) for tail in TAILS}
    return {**averages, SPREAD: spread, **tails}
