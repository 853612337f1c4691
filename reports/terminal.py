"""Results as text. Names and messages may come from users, so they are never markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import accumulate

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from closedform.reports import numbers
from closedform.reports.printable import printable
from closedform.validation.core.results import Audit, Exact, Report, Result

STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "crash": "bold magenta"}
WIDTH_WHEN_PIPED = 400


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which is a verdict here


def show(item: Report | Result | Exact | Audit, console: Console | None = None) -> None:
    console = console or _Console()
    if not console.is_terminal:
        console.width = WIDTH_WHEN_PIPED
    for part in _parts(item, console.width):  # in a pipe, a sentence stays on one line
        console.print(part, soft_wrap=not console.is_terminal and not isinstance(part, Table))


def as_text(item: Report | Result | Exact | Audit) -> str:
    text = StringIO()
    show(item, Console(file=text, force_jupyter=False, force_terminal=False))
    return re.sub(r" +\n", "\n", text.getvalue()).strip()


def _parts(item: Report | Result | Exact | Audit, width: int) -> Iterable[RenderableType]:
    match item:
        case Report():
            return _report(item, width)
        case Exact():
            return _exact(item)
        case Result():
            return [_sentence(item), *(_text(f"Note: {note}") for note in item.notes)]
    reasons = [item.summary, *([item.cause.text] if item.cause else []), *item.notes]
    return [_text(f"{item.verdict}: {' '.join(reasons)}")]


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]], words: int) -> Table:
    """The first `words` columns are text, and the rest are numbers."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, heading in enumerate(headings):
        is_text = index < words
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else _text(cell) for cell in row))
    return table


def _sentence(result: Result) -> Text:
    about = ", ".join(filter(None, [result.case, result.sampler]))
    verdict = _text(result.verdict, STYLES[result.verdict])
    return verdict + _text(f"{f' ({about})' if about else ''}: {result.summary}")


def _report(report: Report, width: int) -> Iterator[RenderableType]:
    headings = ["case", "sampler", "verdict", "p", "resolution", "ESS", "R-hat"]
    rows: list[list[str | Text]] = [
        [
            result.case,
            result.sampler,
            _text(result.verdict, STYLES[result.verdict]),
            numbers.p_value(result.p_value),
            f"{numbers.short(result.resolution)} sd" if result.resolution else numbers.DASH,
            numbers.whole(result.ess),
            numbers.r_hat(result.r_hat),
        ]
        for result in report.results
    ]
    # On a narrow terminal the numbers give way, from the right, before a name is broken.
    ends = accumulate(2 + max(map(len, column)) for column in zip(headings, *rows, strict=True))
    kept = max(sum(end - 2 <= width for end in ends), 3)
    yield _table(headings[:kept], (row[:kept] for row in rows), words=3)
    is_alone = len(report.results) == 1
    for result in report.results:
        if result.verdict != "pass" or is_alone:
            yield ""
            yield _sentence(result)
            yield from (_text(f"Note: {note}", "dim") for note in result.notes)
    yield ""
    yield _text(report.verdict.upper(), STYLES[report.verdict]) + _text(f": {report.summary}")


def _exact(exact: Exact) -> Iterator[RenderableType]:
    yield _text(f"{exact.case} ({exact.family})", "bold")
    yield ""
    for step in exact.model:
        yield _text(f"  {step.numbers or step.formula}")
    yield ""
    for step in exact.update:
        yield _text(f"  {' = '.join(filter(None, [step.formula, step.numbers]))}")
    yield _text(f"  log evidence = {exact.log_evidence:.10g}")
    yield ""
    rows = []
    for label, marginal in exact.marginals.items():
        values = [marginal.mean, marginal.sd, *marginal.quantiles.values()]
        rows.append([label, *(numbers.number(value, marginal.width / 100) for value in values)])
    yield _table(["", "mean", "sd", *marginal.quantiles], rows, words=1)
