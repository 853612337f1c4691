"""Every use that the adapter makes of the undocumented parts of PyTensor and PyMC.

tests/models/test_internals.py says which of them a new release has changed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pymc as pm
from pymc.variational.minibatch_rv import MinibatchRandomVariable

from closedform.models import Array, Tensor


def numba_function(inputs: Sequence[Tensor], output: Tensor) -> Callable[..., tuple[Array]]:
    """Compile a graph, and give the bare numba function inside PyTensor's wrapper.

    Other numba code can call it, and it does without the wrapper's checks of its arguments.
    """
    function = pm.compile(list(inputs), output, mode="NUMBA", on_unused_input="ignore")
    return function.vm.jit_fn  # type: ignore[no-any-return]


def replace_data_by_placeholder(model: Any, rv: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Give an observed variable a placeholder for its data, in place, and return it.

    PyMC uses the data themselves as the variable's value. They may also be a predictor, or be
    merged with an equal constant, and those other uses must not change along with the data.
    """
    placeholder = rv.type.clone(shape=shape)(name=rv.name)
    # The entry is gone already if an earlier variable had the same data.
    model.values_to_rvs.pop(model.rvs_to_values[rv], None)
    model.rvs_to_values[rv] = placeholder
    model.values_to_rvs[placeholder] = rv
    return placeholder


def initial_values(model: Any) -> list[Tensor]:
    """The graph of each free variable's unconstrained value where PyMC would start it."""
    return list(
        pm.initial_point.make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            return_transformed=True,
        )
    )


def has_total_size(rv: Tensor) -> bool:
    """Whether an observed variable's log density is scaled up, as for a minibatch."""
    return isinstance(rv.owner.op, MinibatchRandomVariable)
