"""Users' own PyMC models."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytest
from conftest import python
from support.docs import NEW_FAMILY, blocks

import closedform as cf
from closedform.testing import assert_model

CASE = cf.load_case("cavendish")
Y, PRIOR = CASE.posterior.y, dict(CASE.prior)


def normal_gamma(form="tau", y=Y, mu_name="mu", **changes):
    mu0, lambda0, a0, b0 = (PRIOR | changes).values()
    with pm.Model() as model:
        if form == "tau":
            tau = pm.Gamma("tau", a0, b0, initval=10)
            pm.Deterministic("sigma", tau**-0.5)
        elif form == "sigma2":
            tau = 1 / pm.InverseGamma("sigma2", a0, b0)
        else:
            log_sigma = (
                pm.Flat("log_sigma") if form == "log_sigma" else pm.math.log(pm.HalfFlat("sigma"))
            )
            tau = pm.Deterministic("tau", pm.math.exp(-2 * log_sigma))
            jacobian = {"sigma": -3, "log_sigma": -2, "sigma, no Jacobian": 0}[form] * log_sigma
            pm.Potential("prior", pm.logp(pm.Gamma.dist(a0, b0), tau) + jacobian)
        mu = pm.Normal(mu_name, mu0, tau=lambda0 * tau)
        pm.Normal("density", mu, tau=tau, observed=pm.Data("measurements", y))
    return model


@pytest.mark.parametrize("form", ["tau", "sigma2", "sigma", "log_sigma"])
def test_any_form_of_the_right_model_passes(form):
    audit = cf.audit(normal_gamma(form), CASE)
    assert audit.verdict == "pass"
    assert bool(audit.notes) == ("sigma2" not in form and "sigma" in form)  # those drop a factor 2


@pytest.mark.parametrize("form", ["tau", "sigma2"])
@pytest.mark.parametrize("key", PRIOR)
def test_one_part_in_a_million_is_caught_and_named(form, key):
    audit = cf.audit(normal_gamma(form, **{key: PRIOR[key] * (1 + 1e-6)}), CASE)
    assert audit.verdict == "fail"
    assert f"It has {key} = {PRIOR[key] * (1 + 1e-6):.8g} " in audit.cause.text


def test_whole_numbers_as_hyperparameters_lose_no_digits():
    prior = {"mu0": 5, "lambda0": 3, "a0": 7, "b0": 3}
    assert (
        cf.audit(normal_gamma(**prior), cf.Case("normal-gamma", prior, {"y": Y})).verdict == "pass"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"b0": 5.0}, "rate-as-scale"),
        ({"form": "sigma, no Jacobian"}, "missing-jacobian"),
        ({"y": np.r_[Y, Y]}, "data-twice"),
        ({"y": Y[:-1]}, "other-data"),
        ({"a0": 3.3, "b0": 0.3}, "wrong-term"),
    ],
)
def test_it_says_what_differs(options, cause):
    assert cf.audit(normal_gamma(**options), CASE).cause.key == cause


def test_a_bound_that_cuts_the_posterior_fails():
    with pm.Model() as model:
        mu = pm.TruncatedNormal("mu", 1.5, 2.5, lower=0.5)
        pm.Normal("y", mu, 1.7, observed=4.2)
    assert cf.audit(model, "one-observation").verdict == "fail"


def test_a_users_non_centred_model_passes():
    data = cf.load_case("eight-schools").data
    with pm.Model(coords={"school": range(8)}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", dims="school"))
        pm.Normal("y", theta, data["sigma"], observed=data["y"])
    assert cf.audit(model, "eight-schools").verdict == "pass"


def test_a_scalar_stands_for_a_single_group():
    with pm.Model() as model:
        pm.Binomial("k", 12, pm.Beta("p", 2, 3), observed=7)
    case = cf.Case("beta-binomial", {"a0": 2, "b0": 3}, {"successes": 7, "trials": 12})
    assert cf.audit(model, case).verdict == "pass"


@pytest.mark.parametrize("name", ["sigma", "sigma2", "tau"])
def test_a_name_alone_does_not_make_a_parameter_a_form_of_the_precision(name, add_family):
    family = f"renamed-{name}"

    def renamed(text):
        text = text.replace('role="rate"', "role='rate'").replace('"rate"', f'"{name}"')
        return text.replace("GammaExponential", f"Renamed{name.title()}")

    sources = [renamed(text) for language, _, text in blocks(NEW_FAMILY) if language == "python"]
    add_family(family, *sources)
    waits = [2.3, 0.4, 5.1]
    case = cf.Case(family, {"a0": 1.5, "b0": 0.7}, {"waits": waits})
    for shape, verdict in [(1.5, "pass"), (1.6, "fail")]:
        with pm.Model() as model:
            pm.Exponential("waits", pm.Gamma(name, shape, 0.7), observed=waits)
        assert cf.audit(model, case).verdict == verdict


def schools_with_named_axes(prior_sd=5):
    data = cf.load_case("eight-schools").data
    with pm.Model(coords={"school": range(8)}) as model:
        mu, tau = pmd.Normal("mu", 0, prior_sd), pmd.HalfCauchy("tau", 5)
        theta = pmd.Deterministic("theta", mu + tau * pmd.Normal("z", dims="school"))
        sigma, y = (pmd.Data(name, data[name], dims="school") for name in ("sigma", "y"))
        pmd.Normal("observed", theta, sigma, observed=y)
    return model


def test_a_model_with_named_axes(seed):
    """The right model has a false-alarm rate of 0.001."""
    result = cf.run("eight-schools", model=schools_with_named_axes(), draws=1000, seed=seed)
    assert result.audit.verdict == "pass"
    assert result.tests
    assert result.verdict != "fail"  # a few divergences may make it inconclusive
    assert cf.audit(schools_with_named_axes(5.001), "eight-schools").verdict == "fail"


def in_float32(**options):
    with pytensor.config.change_flags(floatX="float32"):
        return normal_gamma(**options)


def test_a_float32_model_is_held_to_its_own_rounding(seed):
    """The right model has a false-alarm rate of 0.001."""
    assert cf.run(CASE, model=in_float32(), draws=1000, seed=seed).verdict == "pass"
    assert cf.audit(in_float32(b0=5.0), CASE).cause.key == "rate-as-scale"
    assert cf.audit(in_float32(a0=3.3, b0=0.3), CASE).cause.key == "wrong-term"


def test_a_float32_model_is_refused_where_its_rounding_would_hide_errors():
    many = np.tile(Y, 1000)
    with pytest.raises(cf.InputError, match="float32"):
        cf.audit(in_float32(y=many), cf.Case("normal-gamma", PRIOR, {"y": many}))


def test_floatx_does_not_change_a_familys_own_model(monkeypatch, seed):
    call = f"cf.run('small-n', sampler, draws=200, seed={seed}).tests"
    code = f"import closedform as cf\nprint([{call} for sampler in ('nuts', 'metropolis')])"
    here = [cf.run("small-n", name, draws=200, seed=seed).tests for name in ("nuts", "metropolis")]
    monkeypatch.setenv("PYTENSOR_FLAGS", "floatX=float32")
    assert python(code) == str(here)


def test_names():
    model = normal_gamma(mu_name="theta")
    with pytest.raises(cf.InputError, match="no variable 'mu'"):
        cf.audit(model, CASE)
    assert cf.audit(model, CASE, names={"mu": "theta"}).verdict == "pass"


def test_a_model_with_other_free_variables_is_refused():
    with normal_gamma() as model:
        pm.Normal("extra")
    with pytest.raises(cf.InputError, match="extra"):
        cf.audit(model, CASE)


def test_a_run_samples_the_users_model_and_blames_it(seed):
    """The right model has a false-alarm rate of 0.001."""
    assert cf.run(CASE, model=normal_gamma("sigma2"), draws=1000, seed=seed).verdict == "pass"
    wrong = cf.run(CASE, model=normal_gamma(b0=0.2001), draws=1000, seed=seed)
    assert (wrong.verdict, wrong.blame) == ("fail", "model")


def test_the_assertion_says_what_differs():
    assert assert_model(normal_gamma(), CASE).verdict == "pass"
    with pytest.raises(AssertionError, match=r"It has a0 = 7 where"):
        assert_model(normal_gamma(a0=7), CASE)
