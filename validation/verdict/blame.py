"""Lays a failure on the model or on the sampler, by the model's audit."""

from dataclasses import replace

from closedform.validation.core.results import Audit, Judgement


def with_blame(judgement: Judgement, audit: Audit | None, caveat: str = "") -> Judgement:
    """`caveat` says why this sampler may fail with no bug."""
    if audit is None:
        return judgement
    audited = replace(judgement, audit=audit, notes=(*judgement.notes, *audit.notes))
    of_draws = judgement.findings if judgement.verdict == "fail" else ()
    if audit.verdict == "fail":
        return replace(
            audited,
            verdict="fail",
            p_value=0.0,
            findings=(audit.summary, *of_draws),
            cause=audit.cause,
            blame="model",
        )
    if judgement.verdict == "fail":
        return replace(audited, blame="sampler", findings=(*of_draws, *filter(None, [caveat])))
    return audited
