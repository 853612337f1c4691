"""How a family declares its prior and data keys. Case files are checked against these."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

type Domain = Literal["real", "positive", "count", "positive definite"]
type Role = Literal["shape", "rate", "sd", "precision"]

OBSERVATIONS = "n"
"""The axis that counts observations. It alone may be empty, or change length with no recompile."""


@dataclass(frozen=True)
class Input:
    section: Literal["prior", "data"]
    domain: Domain
    axes: tuple[str, ...]
    """A name for each axis. Inputs that share a name must agree in that length."""
    fills: bool
    """Whether a single number stands for every element, or for a matrix's diagonal."""
    role: Role | None
    """What the number means, which decides how it is likely to be misread."""
    default: float | None = None


def prior(domain: Domain = "real", *axes: str, role: Role | None = None) -> Any:
    return field(metadata={"input": Input("prior", domain, axes, True, role)})


def data(
    domain: Domain = "real",
    *axes: str,
    fills: bool = False,
    role: Role | None = None,
    default: float | None = None,
) -> Any:
    return field(metadata={"input": Input("data", domain, axes, fills, role, default)})


def inputs_of(family: Any) -> dict[str, Input]:
    return {item.name: item.metadata["input"] for item in fields(family)}
