"""The three normal updates, each by routes that share nothing with the code."""

from fractions import Fraction

import numpy as np
import pytest
from conftest import SAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import closedform as cf
from closedform.analytic.families.normal_gamma import NormalGamma
from closedform.analytic.families.normal_mean import NormalMean
from closedform.analytic.families.normal_precision import NormalPrecision

NOISE = np.array([0.8, -1.1, 0.3, 1.9, -0.6, 0.1, -1.4])
NUM_ACC_4 = np.array([10000000.2] + [10000000.1, 10000000.3] * 500)
HARD = {
    "ordinary": (NOISE, 0.4, 1.0),
    "near 1e9": (1e9 + NOISE, 1e9 + 0.4, 1.0),
    "near 1e9, prior at 0": (1e9 + NOISE, 0.0, 1.0),
    "near 0, prior at 1e9": (NOISE, 1e9, 1.0),
    "scale 1e-9": (1e-9 * NOISE, 4e-10, 1e-9),
    "constant": (np.full(9, 0.1), 0.1, 1e-12),
    "one": (NOISE[:1], 0.4, 1.0),
    "empty": (NOISE[:0], 0.4, 1.0),
    "NumAcc4": (NUM_ACC_4, 10000000.2, 0.1),
}


def close(value):
    return pytest.approx(float(value), rel=1e-12, abs=0)


def check_against_the_books(y, mu0, scale, weight=0.3):
    """The expanded formulas, which are exact in rational arithmetic."""
    ys, m, w, n = list(map(Fraction, y)), Fraction(mu0), Fraction(weight), len(y)
    b0 = 0.7 * scale**2
    mu_n = (w * m + sum(ys)) / (w + n)
    both = NormalGamma(mu0, weight, 2.0, b0, y)
    assert both.mu_n == close(mu_n)
    assert both.b_n == close(
        Fraction(b0) + (sum(v * v for v in ys) + w * m**2 - (w + n) * mu_n**2) / 2
    )
    assert (both.lambda_n, both.a_n) == (close(w + n), 2 + n / 2)

    precision = NormalPrecision(2.0, b0, y, mu0)
    assert precision.b_n == close(Fraction(b0) + sum((v - m) ** 2 for v in ys) / Fraction(2))

    mean = NormalMean(mu0, 3 * scale, y, scale)
    before, each = Fraction(3 * scale) ** -2, Fraction(scale) ** -2
    assert mean.sd_n**-2 == close(before + n * each)
    assert mean.mu_n == close((before * m + each * sum(ys)) / (before + n * each))


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("weight", [1e-19, 0.3, 1e12])
def test_updates_match_rational_arithmetic(name, weight):
    check_against_the_books(*HARD[name], weight)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    noise=st.lists(st.floats(-5, 5, allow_subnormal=False).map(lambda x: round(x, 9)), max_size=20),
    location=st.sampled_from([0, -3.7, 1e9, 1e13]),
    scale=st.sampled_from([1e-9, 1, 1e6]),
)
def test_updates_match_rational_arithmetic_anywhere(noise, location, scale):
    check_against_the_books(location + scale * np.array(noise), location + scale, scale)


def test_one_at_a_time_equals_the_batch_and_predictives_multiply_to_the_evidence():
    routes = [
        (NormalMean(0.4, 2.0, NOISE, 1.3), lambda p, y: NormalMean(p.mu_n, p.sd_n, y, p.sigma)),
        (
            NormalPrecision(2.0, 0.7, NOISE, 0.4),
            lambda p, y: NormalPrecision(p.a_n, p.b_n, y, p.mu),
        ),
        (
            NormalGamma(0.4, 0.3, 2.0, 0.7, NOISE),
            lambda p, y: NormalGamma(p.mu_n, p.lambda_n, p.a_n, p.b_n, y),
        ),
    ]
    for batch, update in routes:
        current, log_evidence = batch.counting_data(0), 0.0
        for value in NOISE:
            log_evidence += current.predictive.logpdf(value)
            current = update(current, np.array([value]))
        assert log_evidence == close(batch.log_evidence)
        for name, value in batch.hyperparameters.items():
            assert current.hyperparameters[name] == close(value)


def test_normal_gamma_by_numerical_integration():
    posterior = NormalGamma(0.4, 0.3, 2.0, 0.7, NOISE)

    def joint(mu, tau):
        prior = stats.gamma.pdf(tau, 2.0, scale=1 / 0.7) * stats.norm.pdf(
            mu, 0.4, (0.3 * tau) ** -0.5
        )
        return prior * stats.norm.pdf(NOISE, mu, tau**-0.5).prod() / np.exp(posterior.log_evidence)

    over_tau = integrate.quad(lambda tau: joint(0.9, tau), 0, np.inf)[0]
    over_mu = integrate.quad(lambda mu: joint(mu, 1.4), -np.inf, np.inf)[0]
    assert np.exp(posterior.mu.logpdf(0.9)) == pytest.approx(over_tau)
    assert np.exp(posterior.tau.logpdf(1.4)) == pytest.approx(over_mu)
    assert np.exp(posterior.tau_given(0.9).logpdf(1.4)) == pytest.approx(joint(0.9, 1.4) / over_tau)
    assert np.exp(posterior.mu_given(1.4).logpdf(0.9)) == pytest.approx(joint(0.9, 1.4) / over_mu)


@pytest.mark.parametrize(
    ("name", "n", "mean", "sd"),
    [
        ("cavendish", 29, 5.44793103, 0.22094568),
        ("michelson", 100, 299852.4, 79.0105478191),
        ("newcomb", 66, 26.2121212, 10.7453248),
    ],
)
def test_classic_data_have_their_published_values(name, n, mean, sd):
    posterior = cf.load_case(name).posterior
    found = posterior.n, float(posterior.y_bar), (posterior.S / (n - 1)) ** 0.5
    assert found == pytest.approx((n, mean, sd), rel=3e-8)


def test_reference_posteriors():
    vague = NormalGamma(0, 1e-12, 1e-12, 1e-12, cf.load_case("newcomb").posterior.y)
    assert vague.mu.ppf(np.array([0.025, 0.975])) == pytest.approx([23.591431, 28.832811], abs=1e-6)
    assert cf.exact(SAMPLES / "cavendish8.toml").posterior == pytest.approx(
        {"mu_n": 5.296470588, "lambda_n": 8.5, "a_n": 7, "b_n": 0.439047059}
    )
