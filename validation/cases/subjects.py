"""Whatever a user may give as a case: a family's, or any model."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from closedform.analytic.numerical.conditionals import Conditionals
from closedform.analytic.numerical.quadrature_reference import Quadrature
from closedform.analytic.reference import Reference
from closedform.validation.cases.case import Case
from closedform.validation.cases.exact import describe_exact, describe_quadrature
from closedform.validation.cases.files import load_case
from closedform.validation.cases.model_case import ModelCase, is_model, model_in_file
from closedform.validation.core.results import Exact, Origin, ReferenceKind

MODEL_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")

type Subject = Case | ModelCase


def load_subject(given: Any) -> Subject:
    """A case as `load_case` takes it, a model, or `file.py:name`. Only the last runs any code."""
    if isinstance(given, ModelCase):
        return given
    if is_model(given):
        return ModelCase.of(given)
    if isinstance(given, str) and (match := MODEL_IN_A_FILE.fullmatch(given)):
        return model_in_file(Path(match[1]), match[2])
    return load_case(given)


def reference_of(subject: Subject, draws: int, only: Collection[str] | None = None) -> Reference:
    """What so many draws of a subject are tested against."""
    return subject.posterior if isinstance(subject, Case) else subject.reference(draws, only)


def exact_of(subject: Subject) -> Exact:
    """A subject's whole posterior. A model that is too large for quadrature is an InputError."""
    if isinstance(subject, Case):
        return describe_exact(subject)
    return describe_quadrature(subject.name, subject.quadrature(needed_by="exact"))


def origin_of(subject: Subject, reference: Reference | None, **known: Any) -> Origin:
    """Where draws came from. `reference` is None if a crash came before one was chosen."""
    exact: Exact | None = None
    kind: ReferenceKind | None = None
    if isinstance(subject, Case):
        exact, kind = describe_exact(subject), "closed form"
    elif isinstance(reference, Quadrature):
        exact, kind = describe_quadrature(subject.name, reference), "quadrature"
    elif isinstance(reference, Conditionals):
        kind = "conditionals"
    return Origin(case=subject.name, reference=kind, exact=exact, **known)
