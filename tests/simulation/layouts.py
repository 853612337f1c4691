"""How many chains are run, which of their draws are kept, and in what order."""

from dataclasses import dataclass

import numpy as np

from simulation.chance import log_uniform, log_uniform_count, pick

WEIGHTS = {
    "equal": 34,
    "unequal": 14,
    "thinned": 12,
    "subsampled": 10,
    "flat by chain": 10,
    "flat by step": 10,
    "shuffled": 10,
}
RECTANGULAR = ("equal", "thinned")
UNLABELLED = ("flat by chain", "flat by step", "shuffled")

MOST_CHAINS = 4096
FEWEST_STEPS = 4
FEW_DIMENSIONS = 4
"""Up to here, the largest runs are cheap enough to have 100,000 draws."""


@dataclass(frozen=True)
class Layout:
    kind: str
    chains: int
    steps: int
    """How long each chain is run."""
    chain: np.ndarray
    step: np.ndarray
    """With `chain`, where each row of the draws comes from."""
    subsample: int | None = None
    """How many of the rows are to be picked at random, with their labels, as they are saved."""

    @property
    def is_order_known(self):
        return self.kind not in UNLABELLED

    @property
    def lengths(self):
        return np.bincount(self.chain)


def random_layout(dimension, is_ensemble, rng):
    weights = dict(WEIGHTS)
    if is_ensemble:
        del weights["unequal"]
        chains, length = _ensemble_size(dimension, rng)
    else:
        chains, length = _chains_size(dimension, rng)
    if chains == 1:
        weights = {kind: weights[kind] for kind in (*RECTANGULAR, "subsampled", "shuffled")}
    return make_layout(pick(rng, weights), chains, length, rng)


def _chains_size(dimension, rng):
    is_usual = rng.random() < 0.4
    chains = pick(rng, {1: 2, 2: 1, 4: 4, 8: 1}) if is_usual else _any_number_of_chains(rng)
    is_largest = chains >= 512 and dimension <= FEW_DIMENSIONS
    draws = log_uniform(rng, 10_000, 100_000) if is_largest else log_uniform(rng, 2000, 20_000)
    return chains, max(FEWEST_STEPS, int(draws / chains))


def _any_number_of_chains(rng):
    """The top of the range gets a share of its own."""
    return min(log_uniform_count(rng, 1, 1.3 * MOST_CHAINS), MOST_CHAINS)


def _ensemble_size(dimension, rng):
    """emcee needs twice as many walkers as dimensions, and its time goes with the steps."""
    walkers = 2 * log_uniform_count(rng, max(dimension, 2), max(2 * dimension, 128))
    most_draws = 60_000 if dimension <= FEW_DIMENSIONS else 20_000
    steps = max(log_uniform_count(rng, 60, 600), 2000 // walkers)
    return walkers, min(steps, most_draws // walkers)


def make_layout(kind, chains, length, rng):
    """A layout that keeps about `length` draws of each chain."""
    thin = pick(rng, {2: 3, 3: 2, 5: 1}) if kind == "thinned" else 1
    lengths = np.full(chains, length)
    if kind == "unequal":
        lengths = np.ceil(length * rng.uniform(rng.uniform(0.1, 0.9), 1.4, chains)).astype(int)
        lengths[0] += np.ptp(lengths) == 0
    chain = np.repeat(np.arange(chains), lengths)
    step = thin * np.concatenate([np.arange(count) for count in lengths])
    if kind == "flat by step":
        order = np.lexsort((chain, step))
    else:
        order = rng.permutation(len(chain)) if kind == "shuffled" else slice(None)
    subsample = int(len(chain) * rng.uniform(0.2, 0.8)) if kind == "subsampled" else None
    return Layout(kind, chains, int(step.max()) + 1, chain[order], step[order], subsample)
