"""What every exact posterior offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from closedform.analytic.arrays import Array, Shape, Values
from closedform.analytic.distributions import Distribution, Gamma, GammaPower
from closedform.analytic.inputs import inputs_of

POWERS_OF_TAU = {"sigma": -0.5, "sigma2": -1.0}
"""The other ways to state a precision: sigma = tau ** −0.5, and sigma2 = tau ** −1."""

# A posterior is refused if float64 is too coarse for its spread, or rounds more than this much of
# its mass to the edge of the support. No sampler could be right about it.
FEWEST_STEPS_IN_AN_SD = 256
MOST_LOST_MASS = 1e-4

PRIOR_DROPPED = "the prior's terms are dropped from the update"
PRIOR_FLAT = "the prior is ignored, and is flat"
PRIOR_JEFFREYS = "Jeffreys's prior is used in place of the case's"


@runtime_checkable
class Posterior(Protocol):
    """The least that is needed to test draws against a joint posterior."""

    @property
    def shapes(self) -> Mapping[str, Shape]:
        """Each parameter's shape, which is () for a single number."""

    @property
    def marginals(self) -> Mapping[str, Distribution]:
        """Distributions by element, such as `mu` or `beta[0]`. Any may be left out."""

    def to_uniforms(self, values: Values) -> Mapping[str, Array]:
        """Map draws to independent uniforms: each element's CDF given those before it.

        This is the Rosenblatt transform. A key is an element's label, then " | " and whatever it
        is conditioned on. A draw that is outside the support maps to NaN.
        """


class ExactPosterior(Posterior, ABC):
    """A posterior with a density: a family, or what a slip makes of one."""

    tau_is_precision: ClassVar[bool] = False

    @abstractmethod
    def log_density(self, values: Values) -> Array:
        """The normalised joint log posterior of each draw."""

    @property
    def restated_marginals(self) -> dict[str, Distribution]:
        """The marginals of sigma and sigma2, where tau is a precision."""
        if not self.tau_is_precision:
            return {}
        tau = self.marginals["tau"]
        assert isinstance(tau, Gamma)
        return {name: GammaPower(tau, power) for name, power in POWERS_OF_TAU.items()}


@dataclass(frozen=True)
class Slip:
    """A usual mistake, as the posterior that it leads to. Variants of one may share a key."""

    key: str
    condition: str
    """Completes "The draws fit the posterior that results if ..."."""
    posterior: ExactPosterior


@dataclass(frozen=True, eq=False)
class Family(ExactPosterior):
    """A conjugate model. An instance holds one prior and one data set, and is their posterior."""

    model: ClassVar[tuple[str, ...]]
    """The model as a textbook states it, one line a distribution."""
    update: ClassVar[Mapping[str, str]]
    """The formula for each updated hyperparameter. Keys and {fields} are attribute names."""
    data_summaries: ClassVar[tuple[str, ...]] = ()
    """Cached properties of the observations alone, which other changes of input carry over."""

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """The log probability, or log density, of the data under the prior."""

    @abstractmethod
    def sample(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """Independent exact draws."""

    @abstractmethod
    def counting_data(self, times: int) -> Self:
        """The posterior if the data had been seen this many times. Zero gives the prior."""

    @abstractmethod
    def with_data_from(self, truth: Values, rng: np.random.Generator) -> Self:
        """The same prior and design, with new data simulated from one parameter value."""

    def with_inputs(self, changes: Mapping[str, Any]) -> Self:
        """With some prior or data keys changed, and not checked."""
        changed = replace(self, **{name: np.asarray(value)[()] for name, value in changes.items()})
        if not any("n" in inputs_of(self)[name].axes for name in changes):
            known = vars(self).keys() & self.data_summaries
            vars(changed).update({name: getattr(self, name) for name in known})
        return changed

    def counting_data_twice(self) -> Self:
        """The same posterior as `counting_data(2)`. Override it to avoid copying long data."""
        return self.counting_data(2)

    def own_slips(self) -> Iterator[Slip]:
        """The slips of this family beyond those that follow from the roles of its inputs."""
        return iter(())

    def conflict(self) -> str | None:
        """What is wrong between inputs that are each valid alone, if anything."""
        return None

    @property
    def hyperparameters(self) -> dict[str, Array]:
        return {name: np.squeeze(getattr(self, name)) for name in self.update}
