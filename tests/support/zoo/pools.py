"""Long chains of the zoo's models, sampled once, kept on disk and cut into runs.

The files are named after their models alone, so delete them after changing a model.
"""

import os
import sys
from dataclasses import dataclass
from functools import cache, lru_cache, wraps
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import nutpie
import pymc as pm

from support.seeds import rng_for
from support.zoo import change_point
from support.zoo.models import ZOO, eight_schools, model_of, without_jacobian

FOLDER = Path(gettempdir()) / "closedform-zoo"
CHAINS = 4
WRONG_DRAWS = 15_000
"""In each chain of a wrong sampler."""
ADVI_STEPS = 30_000


@dataclass(frozen=True)
class Kind:
    """A kind of right run. It uses up `draws` of each of the pool's chains."""

    name: str
    draws: int
    repeats: int = 1
    """How long a slow chain stays at each draw, on average."""


FULL = Kind("4 × 1,000", 1000)
SLOW = Kind("4 × 1,000, slow", 200, repeats=10)
CYCLE = (
    *(FULL, FULL, Kind("4 × 100", 100), FULL, SLOW),
    *(FULL, Kind("4 × 250", 250), FULL, Kind("4 × 50", 50), FULL),
)


def kind_of(number):
    return CYCLE[number % len(CYCLE)]


def start_of(number):
    return sum(kind_of(earlier).draws for earlier in range(number))


def cut(pool, start, draws):
    if start + draws > length_of(pool):
        raise ValueError(f"the pool has {length_of(pool)} draws a chain, not {start + draws}")
    return {name: values[:, start : start + draws] for name, values in pool.items()}


def length_of(pool):
    return next(iter(pool.values())).shape[1]


def window(pool, number, draws):
    """Disjoint runs, which begin again when the pool runs out."""
    draws = min(draws, length_of(pool))
    return cut(pool, number % (length_of(pool) // draws) * draws, draws)


def right_run(name, number):
    """No two runs share a draw."""
    kind = kind_of(number)
    run = cut(right_pool(name), start_of(number), kind.draws)
    if kind.repeats == 1:
        return run
    # A chain that stays put at random, wherever it is, keeps its stationary distribution.
    moves = rng_for("slow", name, number).random((CHAINS, FULL.draws)) < 1 / kind.repeats
    rows, places = np.arange(CHAINS)[:, None], np.cumsum(moves, axis=1)
    return {variable: values[rows, places] for variable, values in run.items()}


def on_disk(make):
    """Keep what `make(*labels, rng)` returns, and seed it from its labels."""

    @lru_cache(maxsize=len(ZOO))
    @wraps(make)
    def load(*labels):
        path = FOLDER / f"{'-'.join(map(str, [make.__name__, *labels]))}.npz"
        if not path.exists():
            FOLDER.mkdir(exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}.npz")
            np.savez(unfinished, **make(*labels, rng_for(make.__name__, *labels)))
            unfinished.replace(path)
        with np.load(path) as stored:
            return dict(stored)

    return load


@cache
def compiled(model):
    return nutpie.compile_pymc_model(model)


def nuts(model, draws, target_accept, rng, names=None):
    trace = nutpie.sample(
        compiled(model),
        draws=draws,
        tune=1000,
        chains=CHAINS,
        cores=1,
        seed=int(rng.integers(2**31)),
        target_accept=target_accept,
        save_warmup=False,
        progress_bar=False,
    )
    divergences = int(trace.sample_stats["diverging"].sum())
    print(f"{divergences} divergences in {CHAINS * draws:,} draws", file=sys.stderr)
    return arrays_of(trace, names or free_names(model))


def free_names(model):
    return [variable.name for variable in model.free_RVs]


def arrays_of(trace, names):
    return {name: trace.posterior[name].to_numpy() for name in names}


@on_disk
def right_pool(name, rng):
    draws = start_of(ZOO[name].right_runs)
    if name == "change-point":
        return change_point.gibbs(CHAINS, draws, rng)
    return nuts(model_of(name), draws, ZOO[name].target_accept, rng)


@on_disk
def jacobian_pool(name, rng):
    return nuts(without_jacobian(name), WRONG_DRAWS, ZOO[name].target_accept, rng)


@on_disk
def gibbs_pool(bug, rng):
    return change_point.gibbs(CHAINS, WRONG_DRAWS, rng, bug)


@on_disk
def advi_pool(name, rng):
    """Independent draws from one mean-field fit."""
    model = model_of(name)
    with model:
        fit = pm.fit(ADVI_STEPS, random_seed=int(rng.integers(2**31)), progressbar=False)
        trace = fit.sample(CHAINS * WRONG_DRAWS, random_seed=int(rng.integers(2**31)))
    return {
        variable: values.reshape(CHAINS, WRONG_DRAWS, *values.shape[2:])
        for variable, values in arrays_of(trace, free_names(model)).items()
    }


@on_disk
def schools_fit(is_centred, draws, _number, rng):
    """Each run is a fit of its own, since the bias depends on the step size that warm-up finds."""
    target_accept = 0.8 if is_centred else 0.97
    return nuts(eight_schools(is_centred), draws, target_accept, rng, ["mu", "tau", "theta"])
