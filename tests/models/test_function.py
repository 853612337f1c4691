"""A log density that is written as a Python function."""

import math

import cloudpickle
import numpy as np
import pytest
from scipy import integrate, stats

from closedform.errors import InputError
from closedform.models.adapters.function import from_log_density
from closedform.models.scaling import standardised

Y = np.array([0.3, 1.9, 1.2])
SHAPES, BOUNDS = {"mu": (), "sigma": ()}, {"sigma": (0, np.inf)}


def with_math(mu, sigma):
    return sum(math.log(math.exp(-0.5 * math.pow((y - mu) / sigma, 2)) / sigma) for y in Y)


def with_scipy(mu, sigma):
    return stats.multivariate_normal(np.full(3, mu), sigma**2 * np.eye(3)).logpdf(Y)


def in_batches(mu, sigma):
    return stats.norm.logpdf(Y, mu[:, None], sigma[:, None]).sum(axis=1)


def normal(vectorized=True):
    return from_log_density(in_batches if vectorized else with_scipy, SHAPES, BOUNDS, vectorized)


@pytest.mark.parametrize("vectorized", [False, True])
def test_density_and_gradient_are_those_of_the_log_scale(vectorized):
    target = cloudpickle.loads(cloudpickle.dumps(normal(vectorized)))
    points = np.random.default_rng(0).normal(size=(5, 2))
    mu, sigma = points[:, 0], np.exp(points[:, 1])
    z = (Y - mu[:, None]) / sigma[:, None]
    assert target.log_densities(points) == pytest.approx(in_batches(mu, sigma) + points[:, 1])
    slopes = np.column_stack([z.sum(axis=1) / sigma, (z**2).sum(axis=1) - 2])
    assert target.gradients(points) == pytest.approx(slopes, rel=1e-6)
    assert target.log_densities(points[:0]).shape == (0,)


@pytest.mark.parametrize(
    "exact",
    [stats.norm(), stats.gamma(2, loc=3), stats.weibull_max(2, loc=-1), stats.beta(2, 3, 1, 4)],
)
def test_each_kind_of_bound_keeps_the_mass(exact):
    target = from_log_density(lambda x: exact.logpdf(x), {"x": ()}, {"x": exact.support()}, True)
    grid = np.linspace(-30, 30, 2001)
    assert integrate.trapezoid(np.exp(target.log_densities(grid[:, None])), grid) == pytest.approx(
        1
    )
    values = exact.ppf([0.001, 0.4, 0.999])
    assert target.constrain(target.unconstrain({"x": values}))["x"] == pytest.approx(values)


def test_a_bound_is_infinite_and_beyond_it_is_nan():
    target = from_log_density(lambda x: 0, {"x": 3}, {"x": ([0, None, 0], [None, 1, 1])})
    points = target.unconstrain({"x": np.array([[0, 1, 1], [-1, 2, 2]])})
    np.testing.assert_equal(points, [[-np.inf, np.inf, np.inf], [np.nan] * 3])


def test_the_function_sees_only_the_inside():
    def inside(p, x):
        assert 0 < p < 1
        assert np.isfinite(x)
        return 0.0

    target = from_log_density(inside, {"p": (), "x": ()}, {"p": (0, 1)})
    points = np.array([[50, 0], [-800, 0], [0, np.inf], [np.nan, 0]])
    assert (target.log_densities(points) == -np.inf).all()


@pytest.mark.parametrize("function", [with_math, with_scipy])
def test_arithmetic_may_fail_in_the_tails_but_not_at_a_draw(function):
    target = from_log_density(function, SHAPES, BOUNDS)
    points = np.array([[0, 0], [0, -400.0], [1e200, 0], [0, 400]])
    assert np.isfinite(target.log_densities(points)[:3]).tolist() == [True, False, False]
    with pytest.raises((ArithmeticError, ValueError)):
        target.log_densities_at_draws(points)


def test_one_failing_row_does_not_spoil_its_batch():
    target = from_log_density(lambda x: -np.vectorize(math.exp)(x), {"x": ()}, vectorized=True)
    np.testing.assert_equal(target.log_densities(np.array([[0], [1e3], [0]])), [-1, np.nan, -1])


def test_the_users_own_exception_is_never_excused():
    def partial(x):
        if x > 2:
            raise ValueError("my own")
        return -(x**2)

    with pytest.raises(ValueError, match="my own"):
        from_log_density(partial, {"x": ()}).log_densities(np.array([[3.0]]))
    with pytest.raises(ZeroDivisionError):
        from_log_density(lambda x: 1 / 0, {"x": ()})


def test_a_start_is_sought_and_need_not_be_found():
    assert from_log_density(lambda x: -x if x > 5 else -np.inf, {"x": ()}).start[0] > 5
    assert from_log_density(lambda x: -np.inf, {"x": ()}).start[0] == 0


def test_rescaling_keeps_the_posterior():
    target = from_log_density(lambda x: -0.5 * ((x - 1e6) / 1e-3) ** 2, {"x": ()})
    scaled = standardised(target)
    near = scaled.constrain(np.array([[0.0], [1.0]]))
    assert near["x"][0] == pytest.approx(1e6, abs=4e-3)
    assert np.diff(near["x"]) == pytest.approx(1e-3, rel=0.25)
    assert scaled.unconstrain(near).ravel() == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((3, SHAPES), "must be a function"),
        ((with_math, ["mu", "sigma"]), "shapes must give"),
        ((with_math, {"mu": (0,), "sigma": ()}), "shape of mu"),
        ((with_math, {"mu": (), "sd": ()}), "'sd'"),
        ((with_math, {"mu": ()}), "'sigma'"),
        ((with_math, SHAPES, {"sd": (0, 1)}), "bounds names 'sd'"),
        ((with_math, SHAPES, {"sigma": 0}), r"\(low, high\)"),
        ((with_math, SHAPES, {"sigma": (1, 0)}), "low < high"),
        ((with_math, SHAPES, {"sigma": (np.nan, 1)}), "low < high"),
        ((with_math, SHAPES, {"sigma": ([0, 0], None)}), "fits its shape"),
        ((lambda mu: Y - mu, {"mu": ()}), r"shape \(3,\)"),
        ((lambda mu: None, {"mu": ()}), "returned None"),
        ((lambda mu: np.sum(mu), {"mu": ()}, None, True), r"returned shape \(\)"),
        ((lambda mu: np.sum(Y - mu), {"mu": ()}, None, True), "works on one draw"),
        ((with_math, SHAPES, BOUNDS, True), "works on one draw"),
        ((lambda a, b: a - np.sum(b**2), {"a": (), "b": 2}, None, True), "other draws"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        from_log_density(*arguments)
