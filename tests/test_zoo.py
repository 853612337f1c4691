"""The tools of the benchmark of any model: its faults, and the kernel Stein baseline."""

import numpy as np
import pytest
from scipy import stats
from support.autoregressive import autoregressive_scores
from support.seeds import rng_for
from support.stein import stein_kernel, stein_p_value
from support.zoo.faults import Element, Fault, Support, with_fault

SUPPORTS = {
    "scale": Support.POSITIVE,
    "weights": Support.SIMPLEX,
    "cuts": Support.ORDERED,
    "chol": Support.CHOLESKY,
    "switch": Support.DISCRETE,
}
SLOPE = 2.0


def draws_of_every_support(label):
    rng, shape = rng_for("zoo faults", label), (4, 5000)
    real = rng.normal(3, 2, shape)
    return {
        "real": real,
        "follower": SLOPE * real + rng.normal(size=shape),
        "scale": rng.gamma(3, size=shape),
        "weights": rng.dirichlet([2, 3, 5], shape),
        "cuts": np.sort(rng.normal([-1, 1], size=(*shape, 2))),
        "chol": rng.gamma(4, size=(*shape, 3)) - [0, 4, 0],
        "switch": rng.poisson(5, shape),
    }


@pytest.mark.parametrize("others_follow", [False, True])
@pytest.mark.parametrize(("shift", "spread"), [(0.15, 0), (-0.15, 0), (0, 0.15), (0, -0.15)])
@pytest.mark.parametrize(
    "element",
    [
        *(Element(name, ()) for name in ("real", "scale")),
        *(Element(name, (1,)) for name in ("weights", "cuts", "chol")),
        Element("chol", (2,)),
    ],
    ids=str,
)
def test_a_fault_has_its_size_and_stays_in_the_support(element, shift, spread, others_follow):
    """The size is measured on draws other than the pool's, whose error is below 0.003."""
    run, fault = draws_of_every_support("run"), Fault(element, shift, spread, others_follow)
    wrong = with_fault(run, fault, draws_of_every_support("pool"), SUPPORTS)
    before, after = element.of(run), element.of(wrong)
    assert (after.mean() - before.mean()) / before.std() == pytest.approx(shift, abs=0.015)
    assert after.std() / before.std() - 1 == pytest.approx(spread, abs=0.015)
    assert min(wrong["scale"].min(), wrong["weights"].min(), wrong["chol"][..., ::2].min()) > 0
    assert np.allclose(wrong["weights"].sum(axis=-1), 1)
    assert np.all(np.diff(wrong["cuts"]) > 0)
    assert np.array_equal(wrong["switch"], run["switch"])


@pytest.mark.parametrize(("others_follow", "slope"), [(False, 0), (True, SLOPE)])
def test_others_follow_by_their_regression(others_follow, slope):
    run = draws_of_every_support("run")
    fault = Fault(Element("real", ()), spread=0.15, others_follow=others_follow)
    wrong = with_fault(run, fault, run, SUPPORTS)
    expected = slope * (wrong["real"] - run["real"])
    assert np.allclose(wrong["follower"] - run["follower"], expected, rtol=0.01)


def test_the_stein_kernel_matches_finite_differences():
    x, y, x_score, y_score = rng_for("stein kernel").normal(size=(4, 3))
    step, expected = 1e-4, 0.0
    for axis, unit in enumerate(np.eye(3)):
        # These weights apply (score + derivative) to a function's values at three points.
        left, right = (
            {-step: -0.5 / step, 0: score[axis], step: 0.5 / step} for score in (x_score, y_score)
        )
        expected += sum(
            left[a] * right[b] / np.sqrt(2 + np.sum((x - y + (a - b) * unit) ** 2))
            for a in left
            for b in right
        )
    found = stein_kernel(x[None], x_score[None], y[None], y_score[None], 2.0)
    assert found.item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("shift", "sd"), [(0, 1), (0.5, 1), (0, 1.6)])
def test_the_stein_test_holds_its_level_and_has_power(shift, sd):
    """A test of the right level passes the limit on rejections 999 times in 1,000."""
    rng, runs, alpha, rejections = rng_for("stein", shift, sd), 40, 0.05, 0
    for _ in range(runs):
        points = shift + sd * autoregressive_scores(rng, (4, 2, 150), 0.5).transpose(0, 2, 1)
        rejections += stein_p_value(points, -points, rng, squared_width=2.0) <= alpha
    if (shift, sd) == (0, 1):
        assert rejections <= stats.binom.isf(0.001, runs, alpha)
    else:
        assert rejections >= 0.8 * runs
