"""ArviZ's diagnostics of one element, and its simulated moments and quantiles."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from closedform.analytic.arrays import Array

FEWEST_DRAWS = 8  # ArviZ wants four in each half of a chain.
TAIL_LEVELS = (0.05, 0.95)


@dataclass(frozen=True)
class Diagnostics:
    """Rank-normalised R-hat and ESS, and the Monte Carlo errors of the mean and the sd."""

    r_hat: float
    ess_bulk: float
    ess_tail: float
    mean_error: float
    sd_error: float


def diagnose(chains: Array) -> Diagnostics:
    """`chains` is (chain, draw), at a scale near 1, since ArviZ has absolute tolerances."""
    half = chains.shape[1] // 2
    halves = np.vstack([chains[:, :half], chains[:, -half:]])
    # ArviZ would rank the draws anew for each diagnostic, which is most of the cost of a check.
    bulk, folded = _rank_scores(halves), _rank_scores(np.abs(halves - np.median(halves)))
    rejoined = np.hstack(np.vsplit(bulk, 2))  # ArviZ splits the chains again for the ESS.
    return Diagnostics(
        r_hat=float(max(array_stats.rhat(z, method="identity") for z in (bulk, folded))),
        ess_bulk=float(array_stats.ess(rejoined, method="mean")),
        ess_tail=float(array_stats.ess(chains, method="tail", prob=TAIL_LEVELS)),
        mean_error=float(array_stats.mcse(chains, method="mean")),
        sd_error=float(array_stats.mcse(chains, method="sd")),
    )


def lowest_bfmi(energies: Array) -> float:
    """`energies` is (chain, draw)."""
    return float(array_stats.bfmi(energies).min()) if energies.shape[1] >= FEWEST_DRAWS else np.nan


def _rank_scores(chains: Array) -> Array:
    """Normal scores of the ranks, with ties averaged and Blom's offset."""
    _, which, counts = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return np.asarray(ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))[which])
