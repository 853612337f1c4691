"""Live runs of JAGS, emcee and NumPyro. Each right run has a false-alarm rate of 0.001."""

import subprocess

import arviz as az
import emcee
import numpy as np
import pytest
from conftest import SAMPLES, program, python

import closedform as cf
from closedform.validation.readers.sources import read_draws

CASE = cf.load_case(SAMPLES / "cavendish8.toml")
Y = CASE.posterior.y
JAGS_MODEL = """model {{
  tau ~ dgamma(3, 0.2)
  mu ~ dnorm(5, 0.5 * tau)
  for (i in 1:8) {{ y[i] ~ dnorm(mu, {precision}) }}
}}"""
JAGS_SCRIPT = """load dic
model in model.bug
data in data.R
compile, nchains(2)
parameters in first.R, chain(1)
parameters in second.R, chain(2)
initialize
update 500
monitor mu
update 100
monitor tau
monitor pD, type(mean)
update 2000
coda *
"""


@pytest.mark.parametrize(("precision", "verdict"), [("tau", "pass"), ("sqrt(tau)", "fail")])
def test_jags(precision, verdict, tmp_path, seed):
    (tmp_path / "model.bug").write_text(JAGS_MODEL.format(precision=precision))
    (tmp_path / "data.R").write_text(f"y <- c({', '.join(map(str, Y))})\n")
    (tmp_path / "script").write_text(JAGS_SCRIPT)
    for offset, name in enumerate(["first.R", "second.R"]):
        text = f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {seed + offset}\n'
        (tmp_path / name).write_text(text)
    subprocess.run([program("jags"), "script"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "CODAtable0.txt").exists()
    result = cf.check(tmp_path, CASE)
    assert (result.verdict, result.draws) == (verdict, 4000)


@pytest.mark.parametrize(("lost_shape", "verdict"), [(0, "pass"), (1, "fail")])
def test_emcee(lost_shape, verdict, rng, seed):
    def log_density(points):
        mu, tau = points.T
        squares = 0.5 * (mu - 5) ** 2 + ((Y - mu[:, None]) ** 2).sum(axis=1)
        value = (6.5 - lost_shape) * np.log(np.abs(tau)) - tau * (0.2 + squares / 2)
        return np.where(tau > 0, value, -np.inf)

    sampler = emcee.EnsembleSampler(32, 2, log_density, vectorize=True)
    sampler.random_state = np.random.RandomState(seed).get_state()
    sampler.run_mcmc([5, 10] + 0.01 * rng.normal(size=(32, 2)), 2500)

    names = ["mu", "tau"]
    assert cf.check(sampler, CASE, names=names, burn=300).verdict == verdict
    assert cf.check(az.from_emcee(sampler, var_names=names), CASE, burn=300).verdict == verdict
    assert cf.check(sampler.get_chain(discard=300, flat=True), CASE, names=names).verdict == verdict
    with pytest.raises(cf.InputError, match="names="):
        cf.check(sampler, CASE)


def test_an_interrupted_emcee_file(rng, tmp_path):
    backend = emcee.backends.HDFBackend(path := tmp_path / "run.h5")
    sampler = emcee.EnsembleSampler(8, 2, lambda x: -x @ x, backend=backend)
    sampler.run_mcmc(rng.normal(size=(8, 2)), 5)
    backend.grow(10, None)
    for source, names in [(path, ["tau", "mu"]), (tmp_path, {"mu": "1", "tau": "0"})]:
        draws = read_draws(source, CASE.posterior, names)
        assert (draws.kind, draws.lengths) == ("walkers", (5,) * 8)
        assert np.array_equal(draws.columns["mu"], sampler.get_chain()[:, :, 1].T.ravel())
    with pytest.raises(cf.InputError, match="--var 'mu=0' --var 'tau=1'"):
        read_draws(path, CASE.posterior)


def test_numpyro_and_jax(seed):
    """JAX starts threads, so it is kept out of the process whose other tests start workers."""
    code = f"""
import jax, numpy as np, numpyro
from numpyro.infer import HMC, MCMC
from scipy import stats
from closedform.validation.cases.formulas import checked_formula
from closedform.validation.readers.sources import read_draws

def model():
    numpyro.sample("mu", numpyro.distributions.Normal())

kernel = HMC(model, step_size=2.5, num_steps=4, trajectory_length=None, adapt_step_size=False)
mcmc = MCMC(kernel, num_warmup=0, num_samples=50, num_chains=2, chain_method="vectorized",
            progress_bar=False)
mcmc.run(jax.random.key({seed}))
posterior, mu = checked_formula(dict(mu=stats.norm())), mcmc.get_samples(True)["mu"]
for source in (mu, list(mu), dict(mu=mu), mcmc):
    draws = read_draws(source, posterior)
    assert draws.lengths == (50, 50) and np.array_equal(draws.columns["mu"], mu.ravel())
assert np.array_equal(draws.stats["diverging"], mcmc.get_extra_fields()["diverging"])
print(draws.stats["diverging"].sum())
"""
    assert int(python(code)) > 0
