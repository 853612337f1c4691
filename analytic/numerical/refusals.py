"""The two ways in which quadrature gives no answer."""

from closedform.analytic.arrays import Array


class DeclinedError(Exception):
    """Quadrature cannot be trusted on this density, for the reason given."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class ImproperError(ValueError):
    """The density has no finite integral.

    Attributes
    ----------
    coordinate
        The index of a coordinate whose marginal density does not die away.
    direction
        The way in which the mass runs off, scaled so that its largest element is ±1.
    """

    def __init__(self, coordinate: int, direction: Array) -> None:
        super().__init__(coordinate, direction)
        self.coordinate = coordinate
        self.direction = direction

    def __str__(self) -> str:
        way = "grows" if self.direction[self.coordinate] > 0 else "falls"
        elements = ", ".join(f"{round(element, 3) + 0.0:g}" for element in self.direction)
        return (
            f"the density is improper: it does not die away as coordinate {self.coordinate} "
            f"{way}, in the direction ({elements})"
        )
