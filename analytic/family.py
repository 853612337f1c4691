"""A family: the reference that has every capability, and is built from a prior and data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from closedform.analytic.exact_posterior import ExactPosterior
from closedform.analytic.inputs import OBSERVATIONS, inputs_of
from closedform.analytic.presentation import Presentation
from closedform.analytic.reference import HasEvidence, HasSlips, SimulatesData, Slip
from closedform.analytic.slips import misread_inputs, wrong_jacobians


@dataclass(frozen=True, eq=False)
class Family(ExactPosterior, HasEvidence, SimulatesData, HasSlips, Presentation):
    """A conjugate model. An instance holds one prior and one data set, and is their posterior.

    A subclass declares the keys of a case file as its fields, with `prior` and `data` from
    `closedform.analytic.inputs`. It then fills in three parts.

    - What the posterior is: `shapes`, `marginals`, `to_uniforms`, `log_density` and `log_evidence`.
    - How it is simulated: `sample`, `counting_data` and `with_data_from`.
    - How it is shown: `model` and `update`.
    """

    options: ClassVar[tuple[str, ...]] = ()
    """The switches that change how the family's model is written, and not its posterior."""
    data_summaries: ClassVar[tuple[str, ...]] = ()
    """The cached properties that depend on the observations alone."""

    def conflict(self) -> str | None:
        """What is wrong between inputs that are each valid alone, if anything."""
        return None

    def with_inputs(self, changes: Mapping[str, Any]) -> Self:
        """The same family with some prior or data keys changed. The new values are not checked."""
        changed = replace(self, **{name: np.asarray(value)[()] for name, value in changes.items()})
        specs = inputs_of(self)
        if not any(OBSERVATIONS in specs[name].axes for name in changes):
            # Summaries of long data are slow to work out, and they still hold.
            cached = vars(self).keys() & self.data_summaries
            vars(changed).update({name: getattr(self, name) for name in cached})
        return changed

    def slips(self) -> Iterator[Slip]:
        """The slips that follow from the inputs' roles, those of any family, and `own_slips`."""
        for key, condition, changes in (*misread_inputs(self), *wrong_jacobians(self, self.forms)):
            yield Slip(key, condition, self.with_inputs(changes))
        yield Slip("data-twice", "the data are counted twice", self.counting_data_twice())
        condition = "the data are ignored, leaving the prior"
        yield Slip("prior-returned", condition, self.counting_data(0))
        yield from self.own_slips()

    def own_slips(self) -> Iterator[Slip]:
        """The slips that are peculiar to this family."""
        return iter(())

    def counting_data_twice(self) -> Self:
        """The same posterior as `counting_data(2)`. Override it to avoid copying long data."""
        return self.counting_data(2)
