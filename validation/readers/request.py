"""What every reader is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from closedform.validation.readers.names import Names


@dataclass(frozen=True)
class Request:
    """The parameters to find, and what is known about the layout of bare arrays."""

    names: Names
    order: Sequence[str] | None = None
    """The names along an unnamed last axis, if the user gave them."""
    axes_are_known: bool = False
    """Whether arrays are certain to be (chain, draw, ...), even with more chains than draws."""
