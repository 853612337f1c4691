"""Linear regression with independent priors on the coefficients and the noise precision.

    tau ~ Gamma(a0, b0)      beta ~ Normal(mu0, precision0⁻¹)      y ~ Normal(X beta, 1/tau)

This is not conjugate, but given tau everything is Gaussian, so one integral over tau makes it
exact. With RᵀR = precision0 and the SVD X R⁻¹ = U D Vᵀ, the coordinates v = VᵀR (beta − mu0) are
independent standard normals under the prior. The data see each one once, through g = Uᵀ(y − X mu0):

    g ~ Normal(d · v, 1/tau)        v | tau ~ Normal(tau · d · g / (1 + tau · d²), 1/(1 + tau · d²))
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from closedform.analytic.arrays import Array, Shape, Values, element_labels
from closedform.analytic.distributions import Distribution, Normal
from closedform.analytic.exact_posterior import ExactPosterior
from closedform.analytic.forms import FORMS_OF_PRECISION
from closedform.analytic.numerical.quadrature import NormalMixture, PositiveDensity


class DiagonalForm(NamedTuple):
    """The regression in the coordinates v, with the symbols of the module's docstring."""

    to_v: Array
    """VᵀR, which maps beta − mu0 to v."""
    d: Array
    """The singular values."""
    g: Array
    """The data, rotated so that each number bears on one coordinate."""
    unexplained: float
    """The sum of squares that no beta can explain."""


@dataclass(frozen=True, eq=False)
class IndependentPriors(ExactPosterior):
    """The posterior of tau, and of coefficients that have the shape of `mu0`."""

    mu0: Array
    precision0: Array
    a0: float
    b0: float
    X: Array
    y: Array
    name: str = "beta"

    forms = FORMS_OF_PRECISION

    @cached_property
    def diagonal(self) -> DiagonalForm:
        root = np.linalg.cholesky(self.precision0).T
        # Rows of zeros say nothing, and give the SVD a direction for every coefficient.
        missing = max(self.mu0.size - len(self.y), 0)
        design = np.pad(self.X, [(0, missing), (0, 0)])
        gap = np.pad(self.y - self.X @ self.mu0.ravel(), (0, missing))
        u, d, v_transposed = np.linalg.svd(design @ np.linalg.inv(root), full_matrices=False)
        # An SVD's signs are arbitrary. With these, a lone v rises with its beta.
        signs = np.where(np.diag(v_transposed) < 0, -1, 1)
        u, v_transposed = u * signs, v_transposed * signs[:, None]
        g = u.T @ gap
        return DiagonalForm(v_transposed @ root, d, g, float(np.sum((gap - u @ g) ** 2)))

    def v_given(self, tau: Array) -> Normal:
        """The coordinates given tau, which are independent."""
        _, d, g, _ = self.diagonal
        precision = 1 + tau[..., None] * d**2
        return Normal(tau[..., None] * d * g / precision, precision**-0.5)

    @property
    def a_n(self) -> float:
        return self.a0 + len(self.y) / 2

    @property
    def least_rate(self) -> float:
        """The rate of tau given the beta that fits best."""
        return self.b0 + self.diagonal.unexplained / 2

    def log_tau_kernel(self, tau: Array) -> Array:
        """log p(tau) p(y | tau), up to a constant."""
        sd = self.v_given(tau).sd
        misfit = tau[..., None] * (self.diagonal.g * sd) ** 2
        gamma = (self.a_n - 1) * np.log(tau) - self.least_rate * tau
        return np.asarray(gamma + (np.log(sd) - misfit / 2).sum(axis=-1))

    @cached_property
    def tau(self) -> PositiveDensity:
        """The marginal of tau, whose modes lie between those of two gammas."""
        _, d, g, _ = self.diagonal
        greatest_rate = self.least_rate + float(np.sum(g**2 + d**2)) / 2
        rough_range = (self.a_n / greatest_rate, self.a_n / self.least_rate)
        return PositiveDensity(self.log_tau_kernel, rough_range, tail_index=np.inf)

    @property
    def shapes(self) -> dict[str, Shape]:
        return {self.name: self.mu0.shape, "tau": ()}

    @cached_property
    def marginals(self) -> dict[str, Distribution]:
        taus, weights = self.tau.nodes
        v, from_v = self.v_given(taus), np.linalg.inv(self.diagonal.to_v)
        locs, sds = from_v @ v.loc.T, np.sqrt(from_v**2 @ v.sd.T**2)
        marginals: dict[str, Distribution] = {}
        for j, label in enumerate(element_labels(self.name, self.mu0.shape)):
            marginals[label] = NormalMixture(self.mu0.flat[j], Normal(locs[j], sds[j]), weights)
        return marginals | {"tau": self.tau}

    @cached_property
    def restated_marginals(self) -> dict[str, Distribution]:
        others = (form for form in self.forms if not form.is_own)
        return {form.name: self._tau_raised_to(form.power) for form in others}

    def _tau_raised_to(self, power: float) -> PositiveDensity:
        def log_kernel(x: Array) -> Array:
            return np.asarray(self.log_tau_kernel(x ** (1 / power)) + (1 / power - 1) * np.log(x))

        low, high = self.tau.rough_range
        return PositiveDensity(log_kernel, (high**power, low**power), self.a_n / -power)

    def _v(self, values: Values) -> Array:
        deviations = (values[self.name] - self.mu0).reshape(-1, self.mu0.size)
        return np.asarray(deviations @ self.diagonal.to_v.T)

    def to_uniforms(self, values: Values) -> dict[str, Array]:
        """The Rosenblatt transform of tau and v. Each v goes under one coefficient's label."""
        tau = values["tau"]
        condition = "tau" if self.mu0.size == 1 else "tau, in rotated coordinates"
        keys = [f"{label} | {condition}" for label in element_labels(self.name, self.mu0.shape)]
        given_tau = self.v_given(np.where(tau > 0, tau, np.nan)).cdf(self._v(values))
        return {"tau": self.tau.cdf(tau)} | dict(zip(keys, given_tau.T, strict=True))

    def log_density(self, values: Values) -> Array:
        tau = values["tau"]
        log_volume = np.linalg.slogdet(self.diagonal.to_v).logabsdet
        given_tau = self.v_given(tau).logpdf(self._v(values)).sum(axis=-1) + log_volume
        return np.asarray(self.tau.logpdf(tau) + given_tau)
