"""The statistics of a calibration, on fits that are simulated directly."""

import numpy as np
import pytest
from scipy import special, stats
from support.autoregressive import autoregressive_scores

from closedform.validation.core.labels import Series
from closedform.validation.statistics.estimates import estimate
from closedform.validation.statistics.layout import Dependence, Layout
from closedform.validation.statistics.summary import summarise
from closedform.validation.statistics.tests.chains import scatter
from closedform.validation.workflows.calibration.ranks import ranks_among

LEVEL = 1e-5
"""The false-alarm rate of each statistical assertion."""


def scatter_of(scores):
    fits, draws = scores.shape
    uniforms = {Series.named("x"): special.ndtr(scores.ravel())}
    return scatter(estimate(summarise(uniforms, [], Layout((draws,) * fits, Dependence.FITS))))


def test_scatter_estimates_the_squared_shift_of_the_fits(rng):
    scores = autoregressive_scores(rng, (2000, 240), 0.5)
    (right,) = scatter_of(scores).found
    (wrong,) = scatter_of(scores + rng.choice([-0.2, 0.2], (2000, 1))).found
    assert wrong.p_value < LEVEL < right.p_value
    assert wrong.estimate == pytest.approx(0.2**2, abs=5 * wrong.error)


def test_scatter_is_skipped_where_a_fit_remembers_its_start(rng):
    departures = scatter_of(autoregressive_scores(rng, (500, 240), 0.99))
    assert (departures.found, departures.count) == ([], 1)


@pytest.mark.parametrize("rho", [0.0, 0.9])
@pytest.mark.parametrize("store", [np.asarray, np.round], ids=["continuous", "with ties"])
def test_ranks_are_uniform_if_the_truth_is_one_more_draw(rho, store, rng):
    truth, chains = rng.normal(size=(3000, 1)), autoregressive_scores(rng, (3000, 250), rho)

    def p_value(width):
        uniforms, _ = ranks_among(store(truth), store(width * chains), rng)
        return stats.kstest(uniforms[:, 0], "uniform").pvalue

    assert p_value(0.6) < LEVEL < p_value(1)


def test_slower_chains_are_thinned_more(rng):
    """Twice the time, less one, is 1 for independent draws and 37 at an autocorrelation of 0.9."""
    truth = np.zeros((200, 1))
    quick, slow = (autoregressive_scores(rng, (200, 4000), rho) for rho in (0.0, 0.9))
    assert np.median(ranks_among(truth, quick, rng)[1]) >= 2000
    assert np.median(ranks_among(truth, slow, rng)[1]) == pytest.approx(4000 / 37, rel=0.2)
