"""The table and the sentences that every view of a comparison shows."""

from collections.abc import Callable

from closedform.reports import numbers
from closedform.validation.core.comparison import Change, Comparison
from closedform.validation.core.results import Result

HEADINGS = ("case", "sampler", "change", "verdict", "resolution", "ESS/s")
TEXT_COLUMNS = 4


def cells(change: Change) -> list[str]:
    """The row of a change after its case and sampler. It holds no text from users."""
    sides = [result for result in (change.old, change.new) if result]
    verdicts = dict.fromkeys(result.verdict for result in sides)
    return [
        change.status,
        " → ".join(verdicts),
        _movement([result.resolution for result in sides], numbers.short),
        _movement([result.ess_per_second for result in sides], numbers.whole),
    ]


def setbacks(comparison: Comparison) -> list[Result]:
    """The new results that got worse, whose reasons are worth showing."""
    return [change.new for change in comparison.changes if change.worse and change.new]


def _movement(values: list[float | None], shown: Callable[[float | None], str]) -> str:
    if not any(values):
        return numbers.DASH
    text = " → ".join(map(shown, values))
    match values:
        case [old, new] if old and new:
            return f"{text} ({new / old - 1:+z.0%})"
    return text
