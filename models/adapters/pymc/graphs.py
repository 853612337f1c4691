"""Small tools for PyTensor's graphs, and the settings under which they are built."""

from collections.abc import Mapping, Sequence
from typing import Any

import pytensor
import pytensor.tensor as pt
from pytensor.graph import Constant, graph_replace
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.type import XTensorType

from closedform.errors import listed
from closedform.models import Array, Tensor
from closedform.models.adapters.pymc.internals import index_arrays

# Unless it is given a folder, PyTensor leaves each source file that it generates in the temp
# folder. In a folder of its own, it reuses the files and clears out the old ones.
if not pytensor.config.generated_src_dir:
    pytensor.config.generated_src_dir = str(pytensor.config.base_compiledir / "generated_src")


def pytensor_settings(float_type: str = "float64") -> Any:
    """A context in which the user's own PyTensor settings cannot change our results.

    With fast-math, fresh and cached code round differently, and a seed gives other draws.
    """
    return pytensor.config.change_flags(numba__fastmath=False, floatX=float_type)


def substitute(graphs: Sequence[Tensor], replacements: Mapping[Tensor, Tensor]) -> list[Tensor]:
    """Replace those of the variables that the graphs use, which need not be all of them.

    Raises
    ------
    TypeError
        If one is a constant. PyTensor merges equal constants, so it may have left the graph or
        have come to stand for other things too, and nothing would show it.
    """
    if constants := [variable for variable in replacements if isinstance(variable, Constant)]:
        raise TypeError(f"constants cannot be replaced: {listed(constants)}")
    return list(graph_replace(list(graphs), dict(replacements), strict=False))


def has_named_axes(variable: Tensor) -> bool:
    """Whether the variable comes from `pymc.dims`."""
    return isinstance(variable.type, XTensorType)


def is_discrete(variable: Tensor) -> bool:
    """Whether the variable holds whole numbers."""
    return not variable.dtype.startswith("float")


def plain(variable: Tensor) -> Tensor:
    """The variable without the names that `pymc.dims` gives to its axes."""
    return variable.values if has_named_axes(variable) else variable


def typed_like(variable: Tensor, tensor: Tensor) -> Tensor:
    """A plain tensor as a stand-in for `variable`, with its dtype and the names of its axes."""
    tensor = tensor.astype(variable.dtype)
    return as_xtensor(tensor, dims=variable.dims) if has_named_axes(variable) else tensor


def total(terms: Sequence[Tensor]) -> Tensor:
    """The sum of any number of terms, in float64."""
    zero = pt.constant(0.0, dtype="float64")
    return pt.add(zero, *terms) if terms else zero


def with_indices_checked(graph: Tensor, point: Tensor) -> Tensor:
    """The graph, raising IndexError where an index array that varies with `point` is out of range.

    In numba, PyTensor checks single indices only, and an array of them can read any memory.
    """
    check = CheckAndRaise(IndexError, "an index is out of range")
    rebuilt = {point: point}
    for node in toposort([graph]):
        if not any(variable in rebuilt for variable in node.inputs):
            continue
        varying = {variable: rebuilt[variable] for variable in node.inputs if variable in rebuilt}
        copy = node.clone_with_new_inputs([varying.get(v, v) for v in node.inputs])
        checked = {v: v for v in varying.values()}
        for index, length in index_arrays(copy):
            if index in checked:
                is_in_range = pt.all((-length <= index) & (index < length))
                checked[index] = check(checked[index], is_in_range)
        copy = copy.clone_with_new_inputs([checked.get(v, v) for v in copy.inputs])
        rebuilt.update(zip(node.outputs, copy.outputs, strict=True))
    return rebuilt.get(graph, graph)


def observed_data(model: Any) -> list[Array]:
    """The data of each of a model's observed variables."""
    values = [plain(model.rvs_to_values[rv]) for rv in model.observed_RVs]
    return [value.eval(mode="FAST_COMPILE") for value in values]
