"""The checks in common use, and ours. Each gives one p-value, with Bonferroni's correction."""

from collections.abc import Callable

import numpy as np
from arviz_stats.base import array_stats
from scipy import special
from support.chains import EXACT, Run, p_value

from closedform.analytic.arrays import Array


def _ks(run: Run, thin: int = 1, size: Callable[[Array], float] = np.size) -> float:
    p_values = []
    for name, chains in run.items():
        u = np.sort(EXACT.marginals[name].cdf(chains[:, ::thin]), axis=None)
        above = np.arange(1, len(u) + 1) / len(u) - u
        distance, root = (
            max(above.max(), 1 / len(u) - above.min()),
            np.sqrt(size(chains[:, ::thin])),
        )
        p_values.append(special.kolmogorov(distance * (root + 0.12 + 0.11 / root)))
    return float(len(p_values) * min(p_values))


def _mcse_z(run: Run) -> float:
    mu, tau = (
        (run[k] - EXACT.marginals[k].mean()) / EXACT.marginals[k].std() for k in ("mu", "tau")
    )
    errors = [mu, tau, mu**2 - 1, tau**2 - 1, mu * tau]
    z = max(abs(error.mean()) / array_stats.mcse(error, method="mean") for error in errors)
    return float(len(errors) * 2 * special.ndtr(-z))


METHODS: dict[str, Callable[[Run], float]] = {
    "Plain KS": _ks,
    "KS on every 10th draw": lambda run: _ks(run, thin=10),
    "KS with ESS as sample size": lambda run: _ks(run, size=lambda x: float(array_stats.ess(x))),
    "z-tests by MCSE": _mcse_z,
    "closedform": p_value,
}
