"""How far a task has got. A task that is killed at its time limit leaves only this behind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Status:
    """What a worker has told its parent of the task in hand.

    Attributes
    ----------
    has_begun
        Whether the model is ready and sampling has begun, which starts the clock.
    has_drawn
        Whether the sampler has finished a chain, which shows that it does not simply hang.
    reached
        A sentence on the last draws that were complete.
    program
        Sentences on the external program that is running, with the end of its error output.
    """

    has_begun: bool = False
    has_drawn: bool = False
    reached: str = ""
    program: str = ""


class StatusLine:
    """A worker's end of the line to its parent. It does nothing unless there is a time limit."""

    def __init__(self) -> None:
        self.send: Callable[[Status], None] | None = None
        self._status = Status()

    def reset(self) -> None:
        """Begin a new task."""
        self._status = Status()

    def post(self, **changes: Any) -> None:
        """Change some fields of the status, and tell the parent if that is news."""
        if self.send and (status := replace(self._status, **changes)) != self._status:
            self._status = status
            self.send(status)


STATUS_LINE = StatusLine()
