"""The checks in common use, and ours. Each gives one p-value, with Bonferroni's correction."""

from collections.abc import Callable

import numpy as np
from arviz_stats.base import array_stats
from chains import EXACT, Run
from scipy import special

from closedform.analytic.arrays import Array
from closedform.validation.core.draws import DrawTable
from closedform.validation.verdict.evidence import Evidence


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


def closedform(run: Run) -> float:
    """The p-value that decides a verdict, without the diagnostics, figures and causes around it."""
    return Evidence(DrawTable.from_chains(run), EXACT).p_value


METHODS: dict[str, Callable[[Run], float]] = {
    "Plain KS": _ks,
    "KS on every 10th draw": lambda run: _ks(run, thin=10),
    "KS with ESS as sample size": lambda run: _ks(run, size=lambda x: float(array_stats.ess(x))),
    "z-tests by MCSE": _mcse_z,
    "closedform": closedform,
}
