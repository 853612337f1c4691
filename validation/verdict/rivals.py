"""Names the cause of a failure, by testing the draws against the posteriors of the usual slips."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from closedform.analytic.family import Posterior
from closedform.analytic.forms import forms_of
from closedform.analytic.slips import slips_of
from closedform.validation.draws import Draws
from closedform.validation.errors import listed
from closedform.validation.references import Independent
from closedform.validation.results import Cause
from closedform.validation.statistics.links import link_for
from closedform.validation.verdict.battery import Battery
from closedform.validation.verdict.evidence import Evidence

FIT_LEVEL = 0.02  # The true cause is thrown out at most this often.
LEAST_ESS = 100  # With less, almost any rival fits.
CLEAR_LEAD = 6.0  # This much in the sum of squared z-scores is a likelihood ratio of 20.

# Most rivals are far off, so a few draws of a few elements throw them out cheaply.
SCREENING_DRAWS = 500
SCREENING_LEVEL = 1e-4

MEANINGS = ("sd", "variance", "precision")  # A key names a pair of them in this order.


@dataclass(frozen=True)
class Rival:
    """An explanation of a failure, which holds if `draws` fit `posterior`."""

    key: str
    condition: str
    """Completes "The draws fit the posterior that results if ..."."""
    posterior: Posterior
    draws: Draws


def best_fitting(evidence: Evidence, threshold: float) -> Cause | None:
    """The slips whose posteriors the draws fit, leaving out any that fit clearly worse."""
    sources = (_lost_dependence, _slips, _other_forms, _scales)
    with np.errstate(all="ignore"):
        return _best_of((rival for source in sources for rival in source(evidence)), threshold)


def unconstrained_scale(evidence: Evidence, threshold: float) -> Cause | None:
    """The one slip that puts draws outside the support, if they fit it."""
    with np.errstate(all="ignore"):
        return _best_of(_scales(evidence), threshold)


def _slips(evidence: Evidence) -> Iterator[Rival]:
    for slip in slips_of(evidence.posterior):
        yield Rival(slip.key, slip.condition, slip.posterior, evidence.draws)


def _lost_dependence(evidence: Evidence) -> Iterator[Rival]:
    marginals = evidence.view.marginals
    if evidence.uniforms.joint and len(marginals) == len(evidence.draws.columns) > 1:
        condition = "the marginals are right but the dependence between them is lost"
        yield Rival("dependence-lost", condition, Independent(marginals), evidence.draws)


def _other_forms(evidence: Evidence) -> Iterator[Rival]:
    draws, forms = evidence.draws, forms_of(evidence.posterior)
    for named in (form for form in forms if form.name in draws.columns):
        for held in (form for form in forms if form is not named):
            columns = {held.name if k == named.name else k: x for k, x in draws.columns.items()}
            key = "-for-".join(sorted([named.meaning, held.meaning], key=MEANINGS.index))
            condition = f"{named.name} holds the {held.meaning}, and not the {named.meaning}"
            yield Rival(key, condition, evidence.posterior, replace(draws, columns=columns))


def _scales(evidence: Evidence) -> Iterator[Rival]:
    draws, marginals = evidence.draws, evidence.view.marginals
    links = {
        k: link for k, marginal in marginals.items() if (link := link_for(*marginal.support()))
    }
    if links:
        mapped = {label: link.inverse(draws.columns[label]) for label, link in links.items()}
        scales = " or ".join(dict.fromkeys(link.name for link in links.values()))
        condition = f"the draws of {listed(links, 3)} are left on the {scales} scale"
        constrained = replace(draws, columns=draws.columns | mapped)
        yield Rival("unconstrained-scale", condition, evidence.posterior, constrained)


def _best_of(rivals: Iterable[Rival], threshold: float) -> Cause | None:
    level = max(FIT_LEVEL, threshold)  # A slip that changes nothing must not fit.
    fitting = [(m, rival) for rival in rivals if (m := _misfit(rival, level)) is not None]
    if not fitting:
        return None
    fitting.sort(key=lambda pair: pair[0])
    close = [rival for misfit, rival in fitting if misfit < fitting[0][0] + CLEAR_LEAD]
    conditions = ", or if ".join(dict.fromkeys(rival.condition for rival in close))
    key = close[0].key if len({rival.key for rival in close}) == 1 else "several"
    return Cause(key, f"The draws fit the posterior that results if {conditions}.")


def _misfit(rival: Rival, level: float) -> float | None:
    """The sum of squared z-scores of location and spread, or None if the rival does not fit."""
    try:
        if _is_far_off(rival) or (battery := _battery(rival.draws, rival.posterior)) is None:
            return None
    except (ValueError, ArithmeticError):  # The slip leaves no proper posterior.
        return None
    if battery.p_value < level or battery.estimates.ess < LEAST_ESS:
        return None
    # One series for each element makes the sums of different rivals comparable.
    by_element = {series.element: one for series, one in battery.estimates.series.items()}
    averages = (average for one in by_element.values() for average in (one.location, one.spread))
    return sum((average.mean / average.error) ** 2 for average in averages)


def _is_far_off(rival: Rival) -> bool:
    draws = rival.draws
    labels = [label for label in draws.columns if label in rival.posterior.marginals]
    if not labels or draws.size * len(draws.columns) < 8 * SCREENING_DRAWS:
        return False
    rows = slice(None, None, max(draws.size // SCREENING_DRAWS, 1))
    columns = {label: draws.columns[label][rows] for label in (labels[0], labels[-1])}
    glance = _battery(Draws(columns, (len(columns[labels[0]]),)), rival.posterior)
    return glance is None or glance.p_value < SCREENING_LEVEL


def _battery(draws: Draws, posterior: Posterior) -> Battery | None:
    evidence = Evidence(draws, posterior)
    is_testable = evidence.can_be_tested and not evidence.uniforms.too_coarse
    return evidence.battery if is_testable else None
