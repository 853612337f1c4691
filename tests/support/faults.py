"""Faults of a chosen size, applied to correct draws of the benchmark case."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from closedform.analytic.distributions import Gamma
from support.chains import EXACT, Run


def shifted(run: Run, sds: float, name: str = "mu") -> Run:
    return {**run, name: run[name] + sds * EXACT.marginals[name].std()}


def widened(run: Run, share: float, name: str = "mu") -> Run:
    mean = EXACT.marginals[name].mean()
    return {**run, name: mean + (run[name] - mean) * (1 + share)}


def smaller_shape(run: Run, loss: float) -> Run:
    """The normal-gamma whose a_n is too small by `loss`."""
    tau = Gamma(EXACT.a_n - loss, EXACT.b_n).ppf(EXACT.tau.cdf(run["tau"]))
    return {"mu": EXACT.mu_n + (run["mu"] - EXACT.mu_n) * np.sqrt(run["tau"] / tau), "tau": tau}


def correlated(run: Run, rho: float) -> Run:
    mu = EXACT.mu_given(run["tau"])
    score = (
        rho * ndtri(EXACT.tau.cdf(run["tau"])) + np.sqrt(1 - rho**2) * (run["mu"] - mu.loc) / mu.sd
    )
    return {**run, "mu": mu.loc + mu.sd * score}


def cut_tails(run: Run, mass: float) -> Run:
    return {**run, "mu": EXACT.mu.ppf(mass + (1 - 2 * mass) * EXACT.mu.cdf(run["mu"]))}


def independent(run: Run, _size: float = 1) -> Run:
    """Right marginals, but each chain's mu is paired with the next chain's tau."""
    return {**run, "mu": np.roll(run["mu"], 1, axis=0)}


FAULTS: dict[str, tuple[Callable[[Run, float], Run], list[float]]] = {
    "Shift of mu (sds)": (shifted, [0.03, 0.045, 0.06, 0.075, 0.1, 0.15, 0.22, 0.3]),
    "Spread of mu": (widened, [0.03, 0.05, 0.07, 0.09, 0.12, 0.17, 0.3, 0.5]),
    "a_n too small by": (smaller_shape, [0.08, 0.12, 0.16, 0.2, 0.28, 0.4, 0.55, 0.8]),
    "False correlation": (correlated, [0.05, 0.075, 0.1, 0.13, 0.2, 0.4, 0.6, 0.9]),
    "Mass cut from each tail": (cut_tails, [0.003, 0.005, 0.007, 0.01, 0.02, 0.04, 0.07, 0.12]),
    "Dependence lost": (independent, [1]),
}
