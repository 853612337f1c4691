"""Second routes for the families beyond the normal three."""

import numpy as np
import pytest
from scipy import integrate, stats

import closedform as cf


def posterior_of(name):
    return cf.load_case(name).posterior


def test_discrete_evidences_are_scipys_compound_distributions():
    p = posterior_of("four-trials")
    assert p.log_evidence == pytest.approx(
        stats.betabinom.logpmf(p.successes, p.trials, p.a0, p.b0).sum()
    )
    p = posterior_of("failure-rates")
    assert p.log_evidence == pytest.approx(stats.nbinom.logpmf(p.counts, p.a0, p.b0 / p.b_n).sum())
    p = posterior_of("loaded-die")
    assert p.log_evidence == pytest.approx(
        stats.dirichlet_multinomial.logpmf(p.counts, p.alpha0, p.n)
    )


def test_regression_evidence_is_a_multivariate_t():
    p = posterior_of("collinear")
    shape = p.b0 / p.a0 * (np.eye(p.n) + p.X @ np.linalg.solve(p.lambda0, p.X.T))
    assert p.log_evidence == pytest.approx(
        stats.multivariate_t(p.X @ p.mu0, shape, 2 * p.a0).logpdf(p.y)
    )


def test_regression_and_wishart_reduce_to_normal_gamma_near_1e9():
    y = 1e9 + np.array([0.8, -1.1, 0.3, 1.9])
    shared = {"mu0": 1e9, "lambda0": 0.5}
    plain = cf.Case("normal-gamma", shared | {"a0": 2, "b0": 3}, {"y": y}).posterior
    line = cf.Case("linear-regression", shared | {"a0": 2, "b0": 3}, {"X": np.ones((4, 1)), "y": y})
    matrix = cf.Case("normal-wishart", shared | {"nu0": 4, "scale0": 1 / 6}, {"y": y[:, None]})
    assert line.posterior.b_n == pytest.approx(plain.b_n, rel=1e-12)
    assert 0.5 / matrix.posterior.scale_n[0, 0] == pytest.approx(plain.b_n, rel=1e-12)
    for other in (line, matrix):
        assert other.posterior.log_evidence == pytest.approx(plain.log_evidence, rel=1e-12)


def test_wishart_density_keeps_a_fractional_nu(rng):
    p = posterior_of("three-measurements")
    draw = p.sample(1, rng)
    precision = draw["precision"][0]
    mu = stats.multivariate_normal(p.mu_n, np.linalg.inv(p.lambda_n * precision))
    expected = stats.wishart(13.5, p.scale_n).logpdf(precision) + mu.logpdf(draw["mu"][0])
    assert p.log_density(draw)[0] == pytest.approx(expected)


def test_eight_schools_to_1e_8_by_dense_algebra_and_adaptive_quadrature():
    p = posterior_of("eight-schools")

    def integrands(tau):
        prior = 25 * np.ones((9, 9)) + tau**2 * np.diag([0] + [1] * 8)  # of mu and theta
        of_y = prior[1:, 1:] + np.diag(p.sigma**2)
        weight = stats.halfcauchy.pdf(tau, scale=5) * stats.multivariate_normal(cov=of_y).pdf(p.y)
        gain = np.linalg.solve(of_y, prior[1:]).T
        mean, variance = gain @ p.y, np.diag(prior - gain @ prior[1:])
        below = stats.norm.cdf(3, mean[1], np.sqrt(variance[1]))
        return 1e14 * weight * np.r_[1, tau, mean, tau**2, variance + mean**2, below]

    totals = integrate.quad_vec(integrands, 0, 5000, epsrel=1e-12, points=[0.25, 5, 50])[0]
    means, squares = totals[1:11] / totals[0], totals[11:21] / totals[0]
    marginals = [p.marginals[k] for k in ("tau", "mu", *(f"theta[{j}]" for j in range(8)))]
    assert p.log_evidence == pytest.approx(np.log(totals[0] / 1e14), abs=1e-8)
    assert [m.mean() for m in marginals] == pytest.approx(means, abs=1e-8)
    assert [m.std() for m in marginals] == pytest.approx(np.sqrt(squares - means**2), abs=1e-8)
    for size in (1, 5000):  # summed directly, and interpolated
        assert marginals[2].cdf(np.full(size, 3.0))[0] == pytest.approx(
            totals[21] / totals[0], abs=1e-7
        )
    below = integrate.quad(lambda tau: integrands(tau)[0], 0, 0.25)[0] / totals[0]
    assert (p.tau.cdf(0.25), p.tau.ppf(below)) == pytest.approx((below, 0.25), abs=1e-8)


@pytest.mark.parametrize(
    ("label", "mean", "error"),
    [("mu", 4.411, 0.033), ("tau", 3.602, 0.032), ("theta[0]", 6.151, 0.056)],
)
def test_eight_schools_agrees_with_posteriordb(label, mean, error):
    assert posterior_of("eight-schools").marginals[label].mean() == pytest.approx(
        mean, abs=2 * error
    )


def test_centred_eight_schools_does_not_pass_and_shows_what_it_missed(seed):
    result = cf.run("eight-schools-centered", draws=10_000, seed=seed)
    assert result.verdict != "pass"
    assert "never reached tau below" in result.summary
    assert any(one.unreached for one in result.sketch.marginals if one.name == "tau")
