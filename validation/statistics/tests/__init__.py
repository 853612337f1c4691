"""The tests. Each is a function from `Estimates` to `Departures`, with unadjusted p-values."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf

from closedform.validation.core.labels import Pair, Series
from closedform.validation.statistics.estimates import Estimates
from closedform.validation.statistics.features import Feature


@dataclass(frozen=True)
class Departure:
    """How far the draws are from the exact answer, in one respect."""

    subject: Series | Pair | None
    """None stands for all the series together."""
    estimate: float
    error: float
    p_value: float
    ess: float = inf
    """The effective draws that the p-value relies on."""
    features: tuple[Feature, ...] = ()
    chain: int | None = None

    @property
    def size(self) -> float:
        """In standard errors, where it has one."""
        return abs(self.estimate) / (self.error or 1)

    @property
    def series(self) -> Series:
        """The subject of a test of one series."""
        assert isinstance(self.subject, Series)
        return self.subject

    @property
    def pair(self) -> Pair:
        """The subject of a test of dependence."""
        assert isinstance(self.subject, Pair)
        return self.subject


@dataclass(frozen=True)
class Departures:
    """What one kind of test found."""

    found: Sequence[Departure]
    count: int
    """How many tests these stand for, which is more where only the strongest were worked out."""

    @classmethod
    def each(cls, departures: Iterable[Departure]) -> "Departures":
        found = list(departures)
        return cls(found, len(found))


type TestFunction = Callable[[Estimates], Departures]
