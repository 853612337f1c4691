"""Which of a posterior's elements the draws hold, and which the user wants checked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from closedform.analytic.arrays import all_labels
from closedform.analytic.numerical.conditionals import Conditionals
from closedform.analytic.numerical.model import FromModel
from closedform.analytic.reference import Reference, forms_of
from closedform.errors import InputError, listed, unknown
from closedform.validation.core.labels import elements_in
from closedform.validation.core.references import fitted_to, restated


@dataclass(frozen=True)
class Coverage:
    """What a check does and does not cover."""

    view: Reference
    """The posterior of just the elements that can be tested, in the form that the draws have."""
    columns: tuple[str, ...]
    """The columns that count, which may hold more than one form of a parameter."""
    left_out: tuple[str, ...]
    """The posterior's elements that are not in the view."""
    missing: tuple[str, ...]
    """The elements that should be checked, and that the draws lack."""


def coverage_of(
    posterior: Reference, given: Collection[str], only: Sequence[str] | None = None
) -> Coverage:
    """What can be tested with the columns `given`. `only` names parameters or elements."""
    chosen = None if only is None else _chosen(posterior, given, only)
    if isinstance(posterior, FromModel):
        _require_free_variables(posterior, given, chosen)
    if isinstance(posterior, Conditionals):
        lines = replace(posterior, only=chosen) if chosen else posterior
        left_out = tuple(label for label in lines.labels if chosen and label not in chosen)
        return Coverage(lines, tuple(lines.labels), left_out, missing=())
    columns = tuple(label for label in given if chosen is None or label in chosen)
    whole = all_labels(restated(posterior, columns).shapes)
    view = fitted_to(posterior, dict.fromkeys(columns))
    viewed = set(all_labels(view.shapes))
    left_out = tuple(label for label in whole if label not in viewed)
    missing = tuple(label for label in chosen or whole if label not in given)
    if not viewed:
        raise InputError(
            f"nothing can be checked without {listed(missing or left_out, 4)}"
            + (f", since {listed(columns, 4)} can only be checked jointly" if columns else "")
        )
    return Coverage(view, columns, left_out, missing)


def _require_free_variables(
    reference: FromModel, given: Collection[str], chosen: Collection[str] | None
) -> None:
    """A line through a draw needs all of it, while a marginal needs only its own element."""
    needed = reference.labels if chosen is None or isinstance(reference, Conditionals) else chosen
    if absent := [label for label in needed if label not in given]:
        raise InputError(
            f"the draws have no {listed(absent, 4)}, which the model has as a free variable. Save "
            "it with the draws, or give its name in them with --var (names= in Python)"
        )


def _chosen(posterior: Reference, given: Collection[str], only: Sequence[str]) -> dict[str, None]:
    """The labels that `only` names, in order. Any form of a parameter may stand in for another."""
    if not only:
        raise InputError("only must name at least one parameter")
    elements = elements_in(posterior).values()
    forms = [form.name for form in forms_of(posterior)]
    chosen = []
    for name in only:
        if name in forms:
            chosen.append(next((form for form in (name, *forms) if form in given), name))
        elif labels := [e.label for e in elements if e.is_named(name)]:
            chosen += labels
        else:
            raise unknown("parameter", name, dict.fromkeys([*posterior.shapes, *forms]))
    return dict.fromkeys(chosen)
