"""The zoo's models, written as their users would write them, with simulated data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pymc as pm
from scipy.special import expit

from support.seeds import rng_for
from support.zoo import change_point
from support.zoo.faults import Support


def predictors(rng, rows, columns, mean=0.0):
    """Unit variances, and a correlation of 0.3 between every two columns."""
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, columns))
    return mean + np.sqrt(0.3) * shared + np.sqrt(0.7) * own


def labels(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def normal(rng):
    mu, sigma = pm.Normal("mu", 0, 10), pm.HalfNormal("sigma", 5)
    pm.Normal("y", mu, sigma, observed=rng.normal(3, 2, 12))


def dose_response(rng):
    dose = np.linspace(0, 3, 6)
    a, b = pm.Normal("a", 0, 5), pm.Normal("b", 0, 5)
    deaths = rng.binomial(10, expit(-2 + 1.5 * dose))
    pm.Binomial("deaths", n=10, logit_p=a + b * dose, observed=deaths)


def logistic_regression(rng, rows, slopes):
    x = predictors(rng, rows, slopes)
    y = rng.binomial(1, expit(0.3 + x @ rng.normal(0, 0.4, slopes)))
    pm.modelcontext(None).add_coord("predictor", labels("x", slopes))
    intercept, beta = pm.Normal("intercept", 0, 2), pm.Normal("beta", 0, 1, dims="predictor")
    pm.Bernoulli("y", logit_p=intercept + pm.Data("x", x) @ beta, observed=y)


def poisson_regression(rng, rows, slopes):
    x = predictors(rng, rows, slopes)
    y = rng.poisson(np.exp(1 + x @ rng.normal(0, 0.5 / np.sqrt(slopes), slopes)))
    pm.modelcontext(None).add_coord("predictor", labels("x", slopes))
    intercept, beta = pm.Normal("intercept", 0, 2), pm.Normal("beta", 0, 0.3, dims="predictor")
    pm.Poisson("y", pm.math.exp(intercept + x @ beta), observed=y)


def robust_regression(rng):
    x = predictors(rng, 30, 2, mean=1.0)
    y = 1 + x @ [0.8, -0.5] + 0.7 * rng.standard_t(4, 30)
    intercept, beta = pm.Normal("intercept", 0, 5), pm.Normal("beta", 0, 2, shape=2)
    sigma, nu = pm.HalfNormal("sigma", 2), pm.Gamma("nu", 2, 0.1)
    pm.StudentT("y", nu=nu, mu=intercept + x @ beta, sigma=sigma, observed=y)


def ordinal_regression(rng):
    x = predictors(rng, 60, 2, mean=0.5)
    y = np.digitize(x @ [1.0, -0.6] + rng.logistic(size=60), [-0.7, 1.0])
    beta = pm.Normal("beta", 0, 2, shape=2)
    ordered = pm.distributions.transforms.ordered
    cutpoints = pm.Normal("cutpoints", [-1, 1], 2, transform=ordered)
    pm.OrderedLogistic("y", eta=x @ beta, cutpoints=cutpoints, observed=y, compute_p=False)


def varying_intercepts(rng):
    county = np.repeat(np.arange(8), 4)
    y = rng.normal(1 + rng.normal(0, 0.5, 8)[county], 1)
    pm.modelcontext(None).add_coord("county", labels("county ", 8))
    mu, tau = pm.Normal("mu", 0, 2), pm.Gamma("tau", 2, 3)
    intercept = pm.Deterministic("intercept", mu + tau * pm.Normal("z", dims="county"))
    pm.Normal("y", intercept[county], pm.HalfNormal("sigma", 2), observed=y)


def varying_slopes(rng):
    subject, x = np.repeat(np.arange(8), 5), np.tile(np.linspace(-1, 1, 5), 8)
    true = rng.multivariate_normal([1, 0.5], [[0.25, 0.1], [0.1, 0.25]], 8)
    y = rng.normal(true[subject, 0] + true[subject, 1] * x, 1)
    coords = {"subject": labels("subject ", 8), "effect": ["intercept", "slope"]}
    pm.modelcontext(None).add_coords(coords)
    chol, _, _ = pm.LKJCholeskyCov("chol", n=2, eta=2, sd_dist=pm.HalfNormal.dist(0.7))
    mean, z = pm.Normal("mean", 0, 2, dims="effect"), pm.Normal("z", dims=("subject", "effect"))
    effects = mean + z @ chol.T
    expected = effects[subject, 0] + effects[subject, 1] * x
    pm.Normal("y", expected, pm.HalfNormal("sigma", 2), observed=y)


def mixture(rng):
    y = rng.normal(rng.choice([-2.5, 2.5], 50, p=[0.4, 0.6]), 1)
    w = pm.Dirichlet("w", [3, 3])
    mu = pm.Normal("mu", [-2, 2], 1.5, transform=pm.distributions.transforms.ordered)
    pm.NormalMixture("y", w=w, mu=mu, sigma=pm.LogNormal("sigma", 0, 0.4), observed=y)


def autoregression(rng):
    y = np.zeros(60)
    for t in range(2, len(y)):
        y[t] = 0.6 * y[t - 1] + 0.2 * y[t - 2] + rng.normal()
    rho, sigma = pm.Normal("rho", 0, 1, shape=3), pm.HalfNormal("sigma", 2)
    start = pm.Normal.dist(0, 5, shape=2)
    pm.AR("y", rho=rho, sigma=sigma, constant=True, init_dist=start, observed=y)


def stochastic_volatility(rng):
    returns = rng.normal(0, np.exp(np.cumsum(rng.normal(0, 0.1, 50))))
    level, step = pm.Normal("level", 0, 0.5), pm.Gamma("step", 4, 40)
    log_sd = level + step * pm.Normal("innovation", shape=50).cumsum()
    pm.Normal("returns", 0, pm.math.exp(log_sd), observed=returns)


def gaussian_process(rng):
    x = np.linspace(0, 6, 12)
    length, amplitude = pm.InverseGamma("length", 8, 10), pm.Gamma("amplitude", 4, 5)
    process = pm.gp.Latent(cov_func=amplitude**2 * pm.gp.cov.Matern32(1, length))
    f = process.prior("f", X=x[:, None])
    pm.Poisson("y", pm.math.exp(f), observed=rng.poisson(np.exp(np.sin(x))))


def switching_rate(_rng):
    years = np.arange(change_point.YEARS)
    switch = pm.DiscreteUniform("switch", 1, change_point.YEARS - 1)
    early, late = (
        pm.Gamma(name, change_point.PRIOR_SHAPE, change_point.PRIOR_RATE)
        for name in ("early", "late")
    )
    pm.Poisson("y", pm.math.switch(years < switch, early, late), observed=change_point.COUNTS)


def thousand_rates(rng):
    sites = 999
    y = rng.poisson(np.exp(1 + rng.normal(0, 0.3, sites)))
    log_rate = pm.Normal("mu", 0, 2) + 0.3 * pm.Normal("z", shape=sites)
    pm.Poisson("y", pm.math.exp(log_rate), observed=y)


@dataclass(frozen=True)
class Entry:
    """A model, and how many runs its cost allows. Variables not in `supports` are unbounded."""

    declare: Callable[[np.random.Generator], None]
    parameters: int
    right_runs: int
    fault_runs: int
    supports: dict[str, Support] = field(default_factory=dict)
    target_accept: float = 0.9


def positive(*names):
    return dict.fromkeys(names, Support.POSITIVE)


ZOO = {
    "normal": Entry(normal, 2, 300, 16, positive("sigma")),
    "dose-response": Entry(dose_response, 2, 150, 10),
    "change-point": Entry(
        switching_rate, 3, 400, 10, positive("early", "late") | {"switch": Support.DISCRETE}
    ),
    "autoregression": Entry(autoregression, 4, 200, 10, positive("sigma")),
    "ordinal": Entry(ordinal_regression, 4, 100, 10, {"cutpoints": Support.ORDERED}),
    "poisson-4": Entry(partial(poisson_regression, rows=30, slopes=3), 4, 350, 10),
    "mixture": Entry(
        mixture, 4, 150, 10, positive("sigma") | {"w": Support.SIMPLEX, "mu": Support.ORDERED}
    ),
    "robust": Entry(robust_regression, 5, 150, 10, positive("sigma", "nu")),
    "varying-intercepts": Entry(varying_intercepts, 11, 90, 8, positive("tau", "sigma"), 0.97),
    "gaussian-process": Entry(gaussian_process, 14, 20, 4, positive("length", "amplitude"), 0.95),
    "varying-slopes": Entry(
        varying_slopes, 22, 20, 4, positive("sigma") | {"chol": Support.CHOLESKY}, 0.97
    ),
    "logistic-25": Entry(partial(logistic_regression, rows=150, slopes=24), 25, 40, 4),
    "volatility": Entry(stochastic_volatility, 52, 15, 3, positive("step"), 0.95),
    "poisson-100": Entry(partial(poisson_regression, rows=300, slopes=99), 100, 10, 2),
    "thousand-rates": Entry(thousand_rates, 1000, 5, 1),
}


def build(name):
    with pm.Model() as model:
        ZOO[name].declare(rng_for("zoo", name))
    return model


@cache
def model_of(name):
    """The same object every time, so that a check compiles it once."""
    return build(name)


def without_jacobian(name):
    """The density that is sampled if the Jacobian of every log transform is left out."""
    with build(name) as model:
        for variable, support in ZOO[name].supports.items():
            if support is Support.POSITIVE:
                pm.Potential(f"no_jacobian_{variable}", -pm.math.log(model[variable]))
    return model


@cache
def eight_schools(is_centred):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if is_centred:
            theta = pm.Normal("theta", mu, tau, shape=8)
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
        errors = [15, 10, 16, 11, 9, 11, 10, 18]
        pm.Normal("y", theta, errors, observed=[28, 8, -3, 7, -1, 1, 18, 12])
    return model
