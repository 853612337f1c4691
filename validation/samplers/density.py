"""A model's log density on unconstrained vectors. Each function is compiled when first used."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pytensor.tensor as pt
from pytensor.graph import rewrite_graph

from closedform.analytic.arrays import Array
from closedform.models import Tensor
from closedform.validation.samplers.coordinates import Coordinates
from closedform.validation.samplers.flat import FlatModel, total
from closedform.validation.samplers.prior import Prior


class Density(FlatModel):
    def __init__(self, model: Any, names: Mapping[str, str], inputs: Sequence[Tensor] = ()) -> None:
        """`names` gives the model's name for each of our parameters."""
        super().__init__(model, inputs)
        self.parameters = {ours: model[theirs] for ours, theirs in names.items()}
        self.coordinates = Coordinates(self, self.parameters)

    @cached_property
    def parts(self) -> list[Tensor]:
        """The log prior, the log likelihood and the log Jacobian, in numerically stable form."""
        free = len(self.slices)
        groups = self.terms[:free], self.terms[free:], list(map(self.log_jacobian, self.slices))
        graphs = self.flatten([total(group) for group in groups])
        with self.settings():
            return list(rewrite_graph(graphs, include=["canonicalize", "stabilize"]))

    @cached_property
    def in_parts(self) -> Callable[[Array, Array], tuple[Array]]:
        return self.compiled(pt.stack(self.parts))

    @cached_property
    def with_gradient(self) -> Callable[[Array, Array], tuple[Array]]:
        """Gives one array: the log density, then its gradient."""
        value = total(self.parts)
        with self.settings():
            gradient = pt.grad(value, self.point)
        return self.compiled(pt.concatenate([value[None], gradient]))

    @cached_property
    def prior(self) -> Prior:
        """Draws each of the parameters."""
        return Prior(self, list(self.parameters.values()))
