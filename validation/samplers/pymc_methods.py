"""PyMC's own methods, at their default settings, on the target's shifted and scaled vector."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from closedform.analytic.arrays import Array
from closedform.models import Tensor
from closedform.validation.core.draws import hamiltonian_stats
from closedform.validation.samplers.chains import Chains, integer_seed, seconds_for
from closedform.validation.samplers.density import Density
from closedform.validation.samplers.flat import pytensor_settings, substitute
from closedform.validation.samplers.target import Target

TUNE = 1000
ADVI_STEPS = 30_000  # its default of 10,000 stops short of the optimum


@cache
def _vector_model(density: Density) -> tuple[Any, Any]:
    """A model with the one variable `x`, and the container that holds its data."""
    packed = pytensor.shared(np.empty(0), name="packed")
    prior, likelihood, jacobian = density.parts

    def at(graph: Tensor, x: Tensor) -> Tensor:
        return substitute([graph], {density.point: x, density.packed: packed})[0]

    def log_prior(x: Tensor) -> Tensor:  # PyMC expects a term for each element, and sums them
        return pm.math.ones_like(x) * at(prior + jacobian, x) / density.dim

    # SMC tempers the likelihood alone, so it is kept apart from the prior.
    with pytensor_settings(), pm.Model(model=None) as model:
        x = pm.CustomDist("x", logp=log_prior, shape=(density.dim,))
        pm.Potential("likelihood", at(likelihood, x))
    return model, packed


@contextmanager
def _model_of(target: Target) -> Iterator[Any]:
    """The target as a PyMC model in context, with PyMC's running commentary silenced."""
    model, packed = _vector_model(target.density)
    packed.set_value(target.packed)
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with model, pytensor_settings(), warnings.catch_warnings(action="ignore"):
            yield model
    finally:
        logger.setLevel(level)


@cache
def _step_method(name: str, model: Any) -> tuple[Any, Any]:
    """The compiled method, and its state before any tuning."""
    step = getattr(pm, name)(initial_point={"x": np.zeros(model["x"].type.shape)})
    return step, step.sampling_state


def _step_chains(
    name: str, target: Target, draws: int, chains: int, rng: np.random.Generator
) -> Chains:
    """The loop inside `pm.sample`, which would compile the method again for every case."""
    points = np.empty((chains, draws, target.dim))
    stats: dict[str, Array] = {}
    with _model_of(target) as model:
        compiling = seconds_for(lambda: _step_method(name, model))
        step, untuned = _step_method(name, model)
        for chain, chain_rng in enumerate(rng.spawn(chains)):
            step.sampling_state = untuned
            step.setup_chain(chain_rng, TUNE, draws)
            point = {"x": target.jittered(chain_rng).start}
            for _ in range(TUNE):
                point, _ = step.step(point)
            step.stop_tuning()
            for draw in range(draws):
                point, (latest,) = step.step(point)
                points[chain, draw] = point["x"]
                for key, value in hamiltonian_stats(latest).items():
                    if key not in stats:
                        stats[key] = np.empty((chains, draws))
                    stats[key][chain, draw] = value
    return Chains(points, stats, compiling)


nuts = partial(_step_chains, "NUTS")
hamiltonian_mc = partial(_step_chains, "HamiltonianMC")
metropolis = partial(_step_chains, "Metropolis")
slice_sampler = partial(_step_chains, "Slice")
de_metropolis_z = partial(_step_chains, "DEMetropolisZ")


def smc(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
    """Each chain is one population of `draws` particles, tempered from the model's prior."""
    density, starts = target.density, []
    for _ in range(chains):
        prior = density.prior.draw(target.packed, draws, integer_seed(rng))
        starts.append({"x": target.unconstrain(dict(zip(density.parameters, prior, strict=True)))})
    with _model_of(target):
        trace = pm.sample_smc(
            draws,
            start=starts,
            chains=chains,
            cores=1,
            random_seed=integer_seed(rng),
            progressbar=False,
            compute_convergence_checks=False,
            return_inferencedata=False,
        )
    return Chains(np.array(trace.get_values("x", combine=False, squeeze=False)))


def advi(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
    """One mean-field fit. The chains are independent draws from it."""
    with _model_of(target):
        fit = pm.fit(ADVI_STEPS, method="advi", random_seed=integer_seed(rng), progressbar=False)
    return Chains(rng.normal(fit.mean.eval(), fit.std.eval(), (chains, draws, target.dim)))


def numpyro(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
    with _model_of(target):
        from pymc.sampling.jax import sample_jax_nuts

        tree = sample_jax_nuts(
            draws,
            tune=TUNE,
            chains=chains,
            random_seed=integer_seed(rng),
            chain_method="vectorized",
            progressbar=False,
            compute_convergence_checks=False,
            nuts_sampler="numpyro",
        )
    stats = hamiltonian_stats(tree.sample_stats.data_vars)
    return Chains(tree.posterior["x"].to_numpy(), {k: v.to_numpy() for k, v in stats.items()})
