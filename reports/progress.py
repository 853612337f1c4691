"""Progress on standard error: a bar on a terminal, and otherwise a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

SECONDS_BETWEEN_LINES = 2.0
SECONDS_BEFORE_SHOWING = 3.0


@contextmanager
def progress(what: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number that are finished."""
    if not shown:
        yield lambda _: None
    elif sys.stderr.isatty():
        yield from _bar(what, total)
    else:
        yield _lines(what, total)


@contextmanager
def progress_if_slow(what: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share that is finished. Quick work shows nothing."""
    began = time.monotonic()
    shown: list[Callable[[int], None]] = []
    with ExitStack() as stack:

        def advance(share: float) -> None:
            if not shown and time.monotonic() - began > SECONDS_BEFORE_SHOWING:
                shown.append(stack.enter_context(progress(what, 100, shown=True)))
            if shown:
                shown[0](round(100 * share))

        yield advance


def _bar(what: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = [bars.SpinnerColumn(), bars.BarColumn(), bars.MofNCompleteColumn(), f"{what},"]
    columns += [bars.TimeRemainingColumn(), "left"]
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:  # type: ignore[arg-type]
        task = bar.add_task(what, total=total)
        yield lambda finished: bar.update(task, completed=finished)


def _lines(what: str, total: int) -> Callable[[int], None]:
    marks: list[tuple[float, int]] = []
    printed = -SECONDS_BETWEEN_LINES

    def advance(finished: int) -> None:
        nonlocal printed
        marks.append((now := time.monotonic(), finished))
        if now - printed >= SECONDS_BETWEEN_LINES and finished < total:
            # The pace is timed from the end of the first step, which includes compiling.
            then, before = marks[min(1, len(marks) - 1)]
            line = f"{finished:,}/{total:,} {what}"
            if finished > before:
                seconds_each = (now - then) / (finished - before)
                line += f", about {(total - finished) * seconds_each:.0f} s left"
            print(line, file=sys.stderr, flush=True)
            printed = now

    return advance
