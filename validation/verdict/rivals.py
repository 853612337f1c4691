"""Names the cause of a failure, by testing the draws against the posteriors of the usual slips."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from closedform.analytic.family import Family, Posterior
from closedform.analytic.normal_gamma import NormalGamma
from closedform.analytic.slips import slips_of
from closedform.validation.draws import Draws
from closedform.validation.references import Independent, fitted_to, other_names_for_tau
from closedform.validation.results import Cause
from closedform.validation.statistics.battery import Battery
from closedform.validation.verdict.evidence import Evidence

FIT_LEVEL = 0.02  # the true cause is thrown out at most this often
LEAST_ESS = 100  # with less, almost any rival fits
CLEAR_LEAD = 6.0  # in the sum of squared z-scores
SCREENING_DRAWS = 2000


@dataclass(frozen=True)
class Rival:
    key: str
    condition: str
    posterior: Posterior
    draws: Draws


def best_fitting(draws: Draws, posterior: Posterior) -> Cause | None:
    """The slip whose posterior the draws fit, if there is one."""
    with np.errstate(all="ignore"):
        misfits = [(_misfit(rival), rival) for rival in _rivals(draws, posterior)]
    fitting = sorted(((m, r) for m, r in misfits if m is not None), key=lambda pair: pair[0])
    if not fitting:
        return None
    close = {r.key: r for misfit, r in reversed(fitting) if misfit < fitting[0][0] + CLEAR_LEAD}
    conditions = ", or if ".join(rival.condition for rival in close.values())
    key = next(iter(close)) if len(close) == 1 else "several"
    return Cause(key, f"The draws fit the posterior that results if {conditions}.")


def _rivals(draws: Draws, posterior: Posterior) -> Iterator[Rival]:
    view = fitted_to(posterior, draws.columns)
    if len(view.marginals) == len(draws.columns) > 1:
        condition = "the marginals are right but the dependence between them is lost"
        yield Rival("dependence-lost", condition, Independent(view.marginals), draws)
    if not isinstance(posterior, Family):
        return
    for slip in slips_of(posterior):
        yield Rival(slip.key, slip.condition, slip.posterior, draws)

    names = {"tau": "precision", "sigma": "sd", "sigma2": "variance"}
    given = [name for name in names if name in draws.columns]
    for actual in names if given and other_names_for_tau(posterior) else ():
        if actual != given[0]:
            columns = {actual if k == given[0] else k: x for k, x in draws.columns.items()}
            key = "sd-for-precision" if "tau" in (actual, given[0]) else "sd-for-variance"
            condition = f"{given[0]} holds the {names[actual]}, and not the {names[given[0]]}"
            yield Rival(key, condition, posterior, replace(draws, columns=columns))

    if isinstance(posterior, NormalGamma) and set(draws.columns) == {"mu", "tau"}:
        sd = posterior.mu_given(draws.columns["tau"]).sd
        for used, condition in [
            (sd**2, "mu is drawn with its variance in place of its sd"),
            (sd**0.5, "mu is drawn with its sd in place of its variance"),
        ]:
            mu = posterior.mu_n + (draws.columns["mu"] - posterior.mu_n) * sd / used
            mended = replace(draws, columns={**draws.columns, "mu": mu})
            yield Rival("sd-for-variance", condition, posterior, mended)


def _battery(draws: Draws, posterior: Posterior) -> Battery | None:
    try:
        evidence = Evidence(draws, posterior)
        return None if evidence.impossible or evidence.uniforms.too_coarse else evidence.battery
    except (ValueError, ArithmeticError):  # the slip leaves no proper posterior
        return None


def _misfit(rival: Rival) -> float | None:
    """The sum of squared z-scores of location and spread, or None if the rival does not fit."""
    draws = rival.draws
    if draws.size * len(draws.columns) > 8 * SCREENING_DRAWS:  # most rivals fail at a glance
        labels = list(draws.columns)
        few = replace(draws, columns={k: draws.columns[k] for k in (*labels[:2], labels[-1])})
        stride = max(draws.size // SCREENING_DRAWS, 1)
        glance = _battery(few.sliced(slice(None, None, stride)), rival.posterior)
        if glance is None or glance.p_value < 1e-4:
            return None
    battery = _battery(draws, rival.posterior)
    if battery is None or battery.p_value < FIT_LEVEL or battery.ess < LEAST_ESS:
        return None
    tests = (test for test in battery.tests if test.kind in ("location", "spread"))
    return sum((test.estimate / test.error) ** 2 for test in tests)
