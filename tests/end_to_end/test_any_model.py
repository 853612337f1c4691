"""Checks of models that have no closed form.

Each check that expects a pass has a false-alarm rate of 0.001 at most. Each fault is at least twice
the resolution.
"""

import math

import numpy as np
import pymc as pm
import pytest
from conftest import exact_chains
from scipy import special, stats

import closedform as cf
from closedform.testing import assert_draws, assert_kernel

SCHOOLS = ["Choate", "Deerfield", "Andover", "Exeter", "Hotchkiss", "Lawrence", "Paul", "Hermon"]


def outcome(draws, model, **options):
    result = cf.check(draws, model, **options)
    return result.verdict, result.cause and result.cause.key


def digits(values, count):
    return np.vectorize(lambda x: float(f"{x:.{count}g}"))(values)


def normal_model(covariance):
    precision = np.linalg.inv(covariance)
    shapes = {"x": (len(covariance),)}
    return cf.from_log_density(lambda x: -np.vecdot(x @ precision, x) / 2, shapes, vectorized=True)


@pytest.fixture(scope="module")
def small():
    """The case `small-n`, and its density as a model."""
    case = cf.load_case("small-n")

    def log_density(mu, tau):
        return case.posterior.log_density({"mu": mu, "tau": tau})

    bounds = {"tau": (0, np.inf)}
    return case, cf.from_log_density(log_density, {"mu": (), "tau": ()}, bounds, vectorized=True)


@pytest.fixture(scope="module")
def schools():
    """The case `eight-schools-centered`, and a PyMC statement of it."""
    case = cf.load_case("eight-schools-centered")
    with pm.Model(coords={"school": SCHOOLS}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Normal("theta", mu, tau, dims="school")
        pm.Normal("y", theta, case.posterior.sigma, observed=case.posterior.y)
    return case, model


@pytest.fixture
def correlated(rng):
    """A covariance of 20 coordinates, and 4 × 1,000 draws that have it."""
    factor = rng.normal(size=(20, 20))
    covariance = factor @ factor.T / 20 + 0.05 * np.eye(20)
    return covariance, rng.multivariate_normal(np.zeros(20), covariance, (4, 1000))


class TestQuadrature:
    def test_it_gives_what_the_family_does(self, small):
        case, model = small
        ours, theirs = cf.exact(model), cf.exact(case)
        assert ours.log_evidence == pytest.approx(0, abs=1e-6)
        for name, marginal in ours.marginals.items():
            expected = theirs.marginals[name]
            assert (marginal.mean, marginal.sd) == pytest.approx((expected.mean, expected.sd), 1e-4)
            assert marginal.quantiles == pytest.approx(expected.quantiles, rel=1e-4)

    def test_right_draws_pass_and_wrong_ones_fail(self, small, rng):
        case, model = small
        draws = exact_chains(case.posterior, rng)
        result = assert_draws(draws, model)
        assert (result.reference, bool(result.sketch.joint.contours)) == ("quadrature", True)
        assert "checks the sampling and not the model" in result.summary
        assert cf.check(draws | {"tau": 1.2 * draws["tau"]}, model).summary.startswith("tau is 0.")
        apart = draws | {"tau": draws["tau"][::-1]}
        assert outcome(apart, model)[0] == "fail"
        assert outcome({"mu": draws["mu"]}, model, only="mu") == ("pass", None)

    def test_a_run_blames_the_sampler(self, small, seed):
        assert cf.run(small[1], "exact", draws=1000, seed=seed).verdict == "pass"
        assert cf.run(small[1], draws=1000, seed=seed).verdict == "pass"
        result = cf.run(small[1], "broken-no-jacobian", draws=4000, seed=seed)
        assert (result.verdict, result.blame, result.reference) == ("fail", "sampler", "quadrature")
        assert result.call.endswith("Supply your own: case")

    def test_a_kernel(self, small, seed):
        def step(target, x, rng, bias=0.0):
            proposal = x + rng.normal(size=target.dim)
            gain = target.log_density(proposal) - target.log_density(x) + bias
            return proposal if np.log(rng.random()) < gain else x

        assert_kernel(step, small[1], starts=1000, seed=seed)
        with pytest.raises(AssertionError, match="too wide"):
            assert_kernel(lambda *a: step(*a, bias=1.5), small[1], starts=1000, seed=seed)

    def test_a_simplex(self, rng):
        with pm.Model() as model:
            pm.Dirichlet("p", [2.0, 5.0, 3.0])
        p = rng.dirichlet([2, 5, 3], (4, 1000))
        assert cf.check({"p": digits(p, 5)}, model).verdict == "pass"
        assert outcome({"p": rng.dirichlet([2.5, 5, 3], (4, 1000))}, model)[0] == "fail"
        assert outcome({"p": 1.1 * p}, model) == ("fail", "outside-support")
        assert cf.check({"p": p}, model, only="p[1]").reference == "conditionals"

    def test_conditionals_take_over_where_it_declines(self, rng):
        def half_plane(a, b):
            return np.where(a > b, -(a**2 + b**2) / 2, -np.inf)

        model = cf.from_log_density(half_plane, {"a": (), "b": ()}, vectorized=True)
        b, a = np.sort(rng.normal(size=(2, 4, 1000)), axis=0)
        result = cf.check({"a": a, "b": b}, model)
        assert (result.verdict, result.reference) == ("pass", "conditionals")
        assert outcome({"a": a + 0.3, "b": b}, model)[0] == "fail"
        assert outcome({"a": b, "b": a}, model) == ("fail", "outside-support")
        with pytest.raises(cf.InputError, match="quadrature, which declines"):
            cf.exact(model)


class TestConditionals:
    def test_a_pass_states_a_resolution_that_holds(self, correlated):
        covariance, x = correlated
        model = normal_model(covariance)
        result = cf.check({"x": x}, model)
        assert (result.verdict, result.reference, len(result.tested)) == (
            "pass",
            "conditionals",
            20,
        )
        assert result == cf.check({"x": x}, model)
        assert result.resolution < 0.2

        slopes, sd = covariance[7] / covariance[7, 7], covariance[7, 7] ** 0.5
        shifted = cf.check({"x": x + 2 * result.resolution * sd * slopes}, model)
        assert shifted.findings[0].startswith("x[7] is 0.")
        narrow = x - 2 * result.spread_resolution * x[..., 7:8] * slopes
        assert "too narrow" in cf.check({"x": narrow}, model).findings[0]

    def test_right_marginals_with_no_dependence_fail(self, correlated, rng):
        covariance, x = correlated
        result = cf.check({"x": rng.permuted(x, axis=1)}, normal_model(covariance))
        assert "given the others" in result.findings[0]

    def test_one_bad_chain_or_draw_is_not_screened_out(self, correlated):
        covariance, x = correlated
        along = covariance[11] / covariance[11, 11] ** 0.5
        apart = x + np.array([0.4, -0.4, 0.4, -0.4])[:, None, None] * along
        assert outcome({"x": apart}, normal_model(covariance))[0] == "fail"
        x[2, 500] += 12 * along
        assert outcome({"x": x}, normal_model(covariance))[0] == "fail"

    def test_hard_boundaries_do_not_blind_the_screening(self, rng):
        def half_normals(x):
            return np.where(np.all(x > 0, axis=1), -np.sum(x**2, axis=1) / 2, -np.inf)

        model = cf.from_log_density(half_normals, {"x": (20,)}, vectorized=True)
        x = np.abs(rng.normal(size=(4, 1000, 20)))
        result = cf.check({"x": x}, model)
        assert result.verdict == "pass"
        assert {test.subject for test in result.tests} >= set(result.tested)
        x[..., 13] *= 0.8
        assert "x[13]" in cf.check({"x": x}, model).summary

    def test_a_density_with_no_slope(self, rng):
        def box(x):
            return np.where(np.all((x > 0) & (x < 1), axis=1), 0.0, -np.inf)

        model, x = cf.from_log_density(box, {"x": (8,)}, vectorized=True), rng.random((4, 1000, 8))
        assert outcome({"x": x}, model) == ("pass", None)
        assert outcome({"x": x * np.r_[np.ones(7), 0.8]}, model)[0] == "fail"

    def test_a_frozen_element(self, correlated):
        covariance, x = correlated
        x[..., 2] = 0.3
        assert outcome({"x": x}, normal_model(covariance)) == ("inconclusive", "frozen")

    def test_rounding_is_allowed_for(self, correlated):
        covariance, x = correlated
        assert outcome({"x": digits(x, 4)}, normal_model(covariance)) == ("pass", None)
        assert "Rounding" in cf.check({"x": x.round(1)}, normal_model(covariance)).summary

    def test_findings_name_the_users_coordinates(self, rng):
        with pm.Model(coords={"school": SCHOOLS}) as model:
            pm.Normal("theta", dims="school")
        draws = {"theta": rng.normal(size=(4, 1000, 8))}
        assert cf.check(draws, model).verdict == "pass"
        draws["theta"][..., 3] += 0.3
        result = cf.check(draws, model)
        assert "theta[Exeter]" in result.findings[0]
        assert "theta[Exeter]" in result._repr_html_()
        assert cf.check(draws, model, only="theta[Exeter]").tested == ("theta[Exeter]",)

    def test_the_neck_of_a_funnel_is_missed(self, schools, rng):
        case, model = schools
        assert outcome(exact_chains(case.posterior, rng), model) == ("pass", None)
        rows = case.posterior.sample(9000, rng)
        kept = {name: x[rows["tau"] > 0.5][None] for name, x in rows.items()}
        result = cf.check(kept, model)
        assert (result.verdict, result.cause.key) == ("fail", "unreached")
        assert "never reached tau below 0.5" in result.summary

    @pytest.mark.parametrize("dim", [2, 20])
    def test_one_of_two_modes(self, dim, rng):
        def two_modes(x):
            return np.logaddexp(-np.sum((x - 4) ** 2, 1) / 2, -np.sum((x + 6) ** 2, 1) / 2)

        model = cf.from_log_density(two_modes, {"x": (dim,)}, vectorized=True)
        z = rng.normal(size=(4, 1000, dim))
        assert outcome({"x": z + 4}, model) == ("fail", "unreached" if dim == 2 else "missed-mode")
        assert outcome({"x": z + rng.choice([4, -6], (4, 1000, 1))}, model) == ("pass", None)

    def test_discrete_variables(self, rng):
        """One indicator is so nearly certain that it never changes."""
        chances = np.array([0.3, 1e-9])
        with pm.Model() as model:
            count = pm.Poisson("count", 20)
            pm.Bernoulli("flags", chances, shape=2)
            pm.Normal("x", count, 3)

        def draws(rate=20, chance=0.3):
            count = rng.poisson(rate, (4, 1000))
            flags = rng.random((4, 1000, 2)) < [chance, 0]
            return {"count": count, "flags": flags, "x": rng.normal(count, 3)}

        assert outcome(draws(), model) == ("pass", None)
        assert "count is" in cf.check(draws(rate=23), model).summary
        assert "flags[0] is" in cf.check(draws(chance=0.45), model).summary
        assert outcome(draws() | {"count": -draws()["count"]}, model) == ("fail", "outside-support")
        with pytest.raises(cf.InputError, match="discrete count"):
            cf.run(model)

    def test_a_correlation_matrix_has_fixed_elements(self, rng):
        """In four dimensions, a Wishart on 2·eta + 3 degrees of freedom gives LKJ(eta)."""
        numpyro = pytest.importorskip("numpyro")
        model = cf.from_numpyro(
            lambda: numpyro.sample("L", numpyro.distributions.LKJCholesky(4, 2))
        )

        def draws(df):
            factors = np.linalg.cholesky(stats.wishart(df, np.eye(4)).rvs((4, 1000), rng))
            return {"L": factors / np.linalg.norm(factors, axis=-1, keepdims=True)}

        assert outcome(draws(7), model) == ("pass", None)
        assert outcome(draws(12), model)[0] == "fail"

    def test_a_run(self, correlated, seed):
        model = normal_model(correlated[0][:5, :5])
        right = cf.run(model, draws=1000, seed=seed)
        assert (right.verdict, right.reference) == ("pass", "conditionals")
        wrong = cf.run(model, "broken-swapped-ratio", draws=2000, seed=seed)
        assert (wrong.verdict, wrong.blame) == ("fail", "sampler")


class TestBadInput:
    @pytest.fixture(params=[1, 5], ids=["quadrature", "conditionals"])
    def dim(self, request):
        return request.param

    def test_a_missing_variable(self, dim, rng):
        shapes = {"a": (), "x": (dim,)}
        model = cf.from_log_density(lambda a, x: -(a**2) - np.sum(x**2, 1), shapes, vectorized=True)
        with pytest.raises(cf.InputError, match="no a, which the model has as a free variable"):
            cf.check({"x": rng.normal(size=(4, 100, dim))}, model)
        with pytest.raises(cf.InputError, match=r"x has shape \(4, 100, 7\)"):
            cf.check({"a": rng.normal(size=(4, 100)), "x": rng.normal(size=(4, 100, 7))}, model)

    def test_a_density_that_is_nan_or_raises_at_a_draw(self, dim, rng):
        x = rng.normal(size=(4, 100, dim))
        x[1, 9, 0] = 1.2345

        def model(at_that_draw):
            def log_density(x):
                return at_that_draw() if x[0] == 1.2345 else -x @ x / 2

            return cf.from_log_density(log_density, {"x": (dim,)})

        with pytest.raises(cf.InputError, match="nan at draw 10 of chain 2"):
            cf.check({"x": x}, model(lambda: np.nan))
        with pytest.raises(ValueError, match="math domain error"):
            cf.check({"x": x}, model(lambda: math.log(-1)))

    def test_an_improper_posterior(self, rng):
        model = cf.from_log_density(lambda b: special.log_expit(b), {"b": ()}, vectorized=True)
        with pytest.raises(cf.InputError, match=r"improper.* as b grows"):
            cf.check({"b": rng.normal(size=(4, 100))}, model)


def test_a_model_in_a_file_on_the_command_line(cli, tmp_path, rng, seed):
    (tmp_path / "mine.py").write_text(
        "import pymc as pm\n"
        "print('this must not reach the JSON')\n"
        "with pm.Model() as model:\n"
        "    pm.Gamma('rate', 3, 2)\n"
        "if __name__ == '__main__':\n"
        "    raise SystemExit('this must not run')\n"
    )
    np.savez("right.npz", rate=rng.gamma(3, 1 / 2, (4, 1000)))
    np.savez("wrong.npz", rate=rng.gamma(3, 2, (4, 1000)))
    (result,) = cli("check", "mine.py:model", "right.npz", "--json").json["results"]
    assert (result["verdict"], result["reference"]) == ("pass", "quadrature")
    assert cli("check", "mine.py:model", "wrong.npz").status == 1
    assert cli("exact", "mine.py:model", "--json").json["marginals"]["rate"][
        "mean"
    ] == pytest.approx(1.5)
    both = ("--sampler", "nuts", "--sampler", "exact", "--draws", 1000, "--seed", seed)
    assert cli("run", "mine.py:model", *both).status == 0
    assert "Did you mean 'model'" in cli("exact", "mine.py:mode").err
    assert cli("exact", "other.py:model").status == 2
