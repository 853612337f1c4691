"""Every family, from mild cases to extreme ones, against draws made by a second route."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from second_routes import HierarchicalGrid, independent_draws, random_posterior, uniformity

import closedform as cf
from closedform.analytic.arrays import from_columns, to_columns
from closedform.analytic.distributions import with_lost_digits_redrawn
from closedform.analytic.families import family_names
from closedform.analytic.reference import slips_of

ALPHA = 1e-4  # the false-alarm rate of each statistical test here
CASES = 12


@pytest.mark.parametrize("family", family_names())
def test_random_cases(family, rng):
    for _ in range(CASES):
        posterior = random_posterior(family, rng)
        for draws in (independent_draws(family, posterior, 1000, rng), posterior.sample(1000, rng)):
            assert uniformity(posterior, draws) > ALPHA / (2 * CASES), posterior
        one_draw = {name: x[:1].repeat(1000, axis=0) for name, x in draws.items()}
        assert uniformity(posterior, one_draw) < ALPHA
        assert all(slip.posterior.shapes == posterior.shapes for slip in slips_of(posterior))


def dirichlet(alpha0, counts):
    return cf.Case("dirichlet-multinomial", {"alpha0": alpha0}, {"counts": counts})


@pytest.mark.parametrize("counts", [[12, 7, 3, 0], [12, 0, 0, 0]])
def test_a_sparse_dirichlet_in_every_order(counts, rng):
    for order in sorted(set(permutations(counts))):
        posterior = dirichlet(0.1, order).posterior
        right, wrong = (stats.dirichlet(np.add(a, order)).rvs(4000, rng) for a in (0.1, 0.13))
        assert uniformity(posterior, {"p": right}) > ALPHA / 24
        assert uniformity(posterior, {"p": wrong}) < ALPHA


def test_scipys_draws_of_a_sparse_dirichlet_pass(rng):
    draws = stats.dirichlet([12.1, 7.1, 3.1, 0.1]).rvs((4, 1000), rng)
    assert cf.check({"p": draws}, dirichlet(0.1, [12, 7, 3, 0]), alpha=ALPHA).verdict == "pass"


def test_exact_zeros_are_in_the_simplex_and_negative_shares_are_not():
    posterior = dirichlet(0.1, [12, 7, 0, 0]).posterior
    p = np.array([[0.6, 0.4, 0, 0], [0.6, 0.5, -0.1, 0], [0.6, 0.5, 0, 0]])
    uniforms = np.array(list(posterior.to_uniforms({"p": p}).values()))
    assert np.isfinite(uniforms[:, 0]).all()
    assert np.isnan(uniforms[:, 1:]).all()


def test_a_hierarchy_whose_data_conflict_with_its_prior(rng):
    """The posterior of tau has two modes, so that of mu has a spike beside a wide hump."""
    data = {"y": [5.99, 5.997, 6.003, 6.01], "sigma": 0.01}
    case = cf.Case("hierarchical-normal", {"mu0": 0, "sd0": 1, "scale0": 1}, data)
    assert case.posterior.marginals["mu"].ppf([0.5, 0.75]) == pytest.approx(
        [5.993, 6.001], abs=5e-4
    )
    rows = HierarchicalGrid(case.posterior).sample(4000, rng)
    draws = {name: x.reshape(4, 1000, *x.shape[1:]) for name, x in rows.items()}
    assert cf.check(draws, case, alpha=ALPHA).verdict == "pass"
    assert cf.check(draws | {"mu": draws["mu"] + 0.02}, case, alpha=ALPHA).verdict == "fail"


def test_hierarchical_quantiles_agree_with_a_fine_grid(rng):
    levels = np.array([1e-4, 0.025, 0.25, 0.5, 0.75, 0.975, 1 - 1e-4])
    for _ in range(CASES):
        posterior = random_posterior("hierarchical-normal", rng)
        grid, (mu, _, theta, *_) = HierarchicalGrid(posterior), posterior.marginals.values()
        for marginal, group in [(mu, None), (theta, 0)]:
            x = marginal.ppf(levels)
            rounding = 2 * np.abs(np.spacing(x))
            assert np.all(grid.cdf(x - rounding, group) < levels + 1e-6)
            assert np.all(grid.cdf(x + rounding, group) > levels - 1e-6)


def wishart(correlation):
    scale0 = np.array([[1, correlation], [correlation, 1]])
    prior = {"mu0": 0, "lambda0": 1, "nu0": 4, "scale0": scale0}
    y = np.outer([0.8, -1.1, 0.3], [1, -1]) / np.sqrt(1 - correlation)
    return cf.Case("normal-wishart", prior, {"y": y}).posterior


@pytest.mark.parametrize("correlation", [0.9999, 1 - 1e-10])
def test_a_nearly_singular_wishart(correlation, rng):
    posterior = wishart(correlation)
    draws = independent_draws("normal-wishart", posterior, 4000, rng)
    assert uniformity(posterior, draws) > ALPHA > uniformity(posterior.counting_data(2), draws)


def test_a_wishart_that_float64_cannot_hold_is_refused():
    with pytest.raises(cf.InputError, match="singular"):
        wishart(1 - 1e-14)


def redrawn(posterior, p, rng):
    columns = with_lost_digits_redrawn(to_columns({"p": p}), posterior.marginals, rng)
    return from_columns(columns, posterior.shapes)


@pytest.mark.parametrize(
    ("alpha0", "counts"), [(0.05, [0] * 20), (0.1, [12, 7, 3, 0]), (0.03, [0, 12, 7, 0])]
)
def test_shares_that_subtraction_rounded_to_zero(alpha0, counts, rng):
    def by_subtraction(alpha):
        p = stats.dirichlet(np.add(alpha, counts)).rvs(8000, rng)
        p[:, -1] = 1 - p[:, :-1].sum(axis=1)
        return p

    posterior = dirichlet(alpha0, counts).posterior
    right, wrong = by_subtraction(alpha0), by_subtraction(0.8 * alpha0)
    assert (right == 0).any()
    assert uniformity(posterior, {"p": right}) < ALPHA
    assert uniformity(posterior, redrawn(posterior, right, rng)) > ALPHA
    assert uniformity(posterior, redrawn(posterior, wrong, rng)) < ALPHA


def test_redrawing_excuses_no_zero_that_the_posterior_rules_out(rng):
    posterior = dirichlet(1, [12, 7, 3]).posterior
    p = posterior.sample(1000, rng)["p"]
    assert np.array_equal(redrawn(posterior, p, rng)["p"], p)
    p[0] = [0.6, 0.4, 0]
    assert uniformity(posterior, redrawn(posterior, p, rng)) < ALPHA
