"""Judges draws that were made elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

from closedform.analytic.reference import Posterior
from closedform.validation.cases.case import Case
from closedform.validation.cases.exact import describe_exact
from closedform.validation.cases.formulas import checked_formula
from closedform.validation.core.draws import Draws, Kind
from closedform.validation.core.results import Origin, Result
from closedform.validation.core.settings import check_alpha
from closedform.validation.verdict.evidence import Evidence


def check(
    source: Any,
    subject: Case | Posterior | Mapping[str, Any],
    *,
    alpha: float,
    burn: int,
    names: Mapping[str, str] | Sequence[str] | None,
    only: Sequence[str] | None,
    kind: Kind | None,
    call: str = "",
) -> Result:
    """Read the draws in `source`, and judge them against a case or a formula."""
    # These import pandas and ArviZ, which take a second that other commands need not wait.
    from closedform.validation.readers.sources import paths_in, read_draws
    from closedform.validation.verdict.decision import Judge
    from closedform.validation.verdict.measurements import measure

    check_alpha(alpha)
    stats = None
    if isinstance(source, Draws):
        source, kind, stats = source.values, kind or source.kind, source.stats
    case = subject if isinstance(subject, Case) else None
    posterior = subject.posterior if isinstance(subject, Case) else checked_formula(subject)
    draws = read_draws(source, posterior, names, burn, kind=kind, stats=stats)
    decision = Judge(Evidence(draws, posterior, only), alpha).decide()

    paths = paths_in(source)
    others = f" +{len(paths) - 1}" if len(paths) > 1 else ""
    origin = Origin(
        case=case.name if case else "formula",
        sampler=paths[0].name + others if paths else "draws",
        call=call,
        exact=describe_exact(case) if case else None,
    )
    return Result.of(origin, decision.judgement, measure(decision))
