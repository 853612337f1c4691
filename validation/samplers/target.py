"""What a sampler is handed: a log density on unconstrained vectors, and never the answer."""

from dataclasses import dataclass, field, replace
from math import isnan
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from closedform.analytic.arrays import Array, Values

if TYPE_CHECKING:
    from closedform.validation.samplers.density import Density


@dataclass(frozen=True)
class Target:
    """A posterior over vectors of length `dim`, shifted and scaled so that steps near 1 suit it.

    log_density = log_prior + log_likelihood + log_jacobian. The first two parts are densities on
    the model's own scale, and the Jacobian is up to a constant.
    """

    density: "Density" = field(repr=False)
    packed: Array = field(repr=False)
    start: Array
    """A point to start from, which differs from chain to chain."""

    @property
    def dim(self) -> int:
        return len(self.start)

    def log_density(self, x: Array) -> float:
        prior, likelihood, jacobian = self._parts(x)
        total = prior + likelihood + jacobian
        return -np.inf if isnan(total) else total  # NaN comes from overflow, far out

    def log_prior(self, x: Array) -> float:
        return self._parts(x)[0]

    def log_likelihood(self, x: Array) -> float:
        return self._parts(x)[1]

    def log_jacobian(self, x: Array) -> float:
        return self._parts(x)[2]

    def gradient(self, x: Array) -> Array:
        return self.log_density_and_gradient(x)[1]

    def log_density_and_gradient(self, x: Array) -> tuple[float, Array]:
        (both,) = self.density.with_gradient(self._vector(x), self.packed)
        value = float(both[0])
        return -np.inf if isnan(value) else value, both[1:]

    def constrain(self, x: Array) -> dict[str, Array]:
        """The parameters on their own scale, for one vector or any array of them."""
        points = np.asarray(x, dtype=float).reshape(-1, self.dim)
        values = self.density.coordinates.constrain(points, self.packed)
        return {k: v.reshape(np.shape(x)[:-1] + v.shape[1:]) for k, v in values.items()}

    def unconstrain(self, values: Values) -> Array:
        """The inverse of `constrain`."""
        rows = {}
        for name, variable in self.density.parameters.items():
            value = np.asarray(values[name])
            batch = value.shape[: value.ndim - variable.ndim]
            rows[name] = value.reshape(-1, *value.shape[len(batch) :])
        return self.density.coordinates.unconstrain(rows, self.packed).reshape(*batch, self.dim)

    def jittered(self, rng: np.random.Generator) -> Self:
        """With a start point of its own, for one chain."""
        start = self.start + rng.uniform(-1, 1, self.dim)
        is_possible = np.isfinite(self.log_density_and_gradient(start)[0])
        return replace(self, start=start if is_possible else self.start.copy())

    def _parts(self, x: Array) -> list[float]:
        parts: list[float] = self.density.in_parts(self._vector(x), self.packed)[0].tolist()
        return parts

    def _vector(self, x: Any) -> Array:
        vector = np.ascontiguousarray(x, dtype=float)
        if vector.shape != self.start.shape:  # compiled code would read past its end
            raise ValueError(f"expected one vector of length {self.dim}, not shape {vector.shape}")
        return vector
