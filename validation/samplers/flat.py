"""Rewrites a PyMC model's graphs as graphs of two vectors, so that one compile serves any data.

`point` is what a sampler moves. `packed` holds a centre and a scale, which turn the point into
PyMC's unconstrained values, then the length of each input, then the inputs themselves.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.pytensorf import reseed_rngs
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Constant, graph_replace, rewrite_graph, vectorize_graph
from pytensor.graph.traversal import ancestors
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.type import XTensorType

from closedform.analytic.arrays import Array
from closedform.errors import InputError, listed
from closedform.models import Tensor

NUMPY_MODE = pytensor.compile.Mode("py", None)  # no wait for a compiler

# Unless it is given a folder, PyTensor leaves each source file that it generates in the temp
# folder. In a folder of its own, it reuses the files and clears out the old ones.
if not pytensor.config.generated_src_dir:
    pytensor.config.generated_src_dir = str(pytensor.config.base_compiledir / "generated_src")


class FlatModel:
    def __init__(self, model: Any, inputs: Sequence[Tensor] = ()) -> None:
        """`inputs` are the data that will change. Any other data are fixed as they are now."""
        if discrete := [rv.name for rv in model.free_RVs if not rv.dtype.startswith("float")]:
            raise InputError(f"it has discrete free variables: {listed(discrete)}")
        self.model = model
        is_single = any(rv.dtype == "float32" for rv in model.basic_RVs)
        self.float_type = "float32" if is_single else "float64"
        """What the model computes in. `point` and `packed` are always float64."""
        with self.settings():
            shapes = _value_shapes(model)
        ends = np.cumsum([prod(shape) for shape in shapes]).tolist()
        self.dim: int = ends[-1]
        self.slices = dict(zip(model.free_RVs, map(slice, [0, *ends[:-1]], ends), strict=True))

        self.point = pt.tensor("point", shape=(self.dim,), dtype="float64")
        self.packed = pt.dvector("packed")
        self.centre, self.scale = self.packed[: self.dim], self.packed[self.dim : 2 * self.dim]
        values = self.centre + self.scale * self.point
        self._replacements = self._unpacked(inputs)
        for (rv, part), shape in zip(self.slices.items(), shapes, strict=True):
            value = model.rvs_to_values[rv]
            self._replacements[value] = typed_like(value, _cut(values, part.start, shape))

    def settings(self) -> Any:
        """A context in which to build and compile this model's graphs."""
        return pytensor_settings(self.float_type)

    def pack(self, inputs: Sequence[Any] = ()) -> Array:
        """With no shift or scaling yet."""
        lengths = [len(value) if np.ndim(value) else 1 for value in inputs]
        parts: list[Any] = [np.zeros(self.dim), np.ones(self.dim), lengths, *map(np.ravel, inputs)]
        return np.concatenate(parts, dtype=float)

    def _unpacked(self, inputs: Sequence[Tensor]) -> dict[Tensor, Tensor]:
        unpacked, start = {}, 2 * self.dim + len(inputs)
        for index, variable in enumerate(inputs):
            shape = list(variable.type.shape)
            if None in shape[1:]:  # only the first axis may change
                shape[1:] = variable.shape.eval(mode="FAST_COMPILE")[1:].tolist()
            if shape and shape[0] is None:
                shape[0] = self.packed[2 * self.dim + index].astype("int64")
            unpacked[variable] = typed_like(variable, _cut(self.packed, start, shape))
            start += prod(shape)
        return unpacked

    def flatten(self, graphs: Sequence[Tensor]) -> list[Tensor]:
        """Graphs of the model's values and inputs, as plain graphs of `point` and `packed`."""
        graphs = self._in_two_vectors(graphs)
        if any(isinstance(variable.type, XTensorType) for variable in ancestors(graphs)):
            # The operations of `pymc.dims` cannot be batched or differentiated as they are.
            with self.settings():
                return list(rewrite_graph(graphs, ["lower_xtensor", "canonicalize"], clone=True))
        return graphs

    def _in_two_vectors(self, graphs: Sequence[Tensor]) -> list[Tensor]:
        graphs = substitute(list(map(plain, graphs)), self._replacements)
        data = [
            variable
            for variable in ancestors(graphs)
            if isinstance(variable, SharedVariable)
            and isinstance(variable.type, pt.TensorType | XTensorType)
        ]
        return substitute(graphs, {v: typed_like(v, pt.constant(v.get_value())) for v in data})

    @cached_property
    def terms(self) -> list[Tensor]:
        """Each variable's log density on its own scale: the free ones, then the rest."""
        with self.settings():
            return [plain(term).sum() for term in self.model.logp(jacobian=False, sum=False)]

    def log_jacobian(self, rv: Tensor) -> Tensor:
        transform = self.model.rvs_to_transforms[rv]
        if transform is None:
            return total([])
        with self.settings():
            term = transform.log_jac_det(self.model.rvs_to_values[rv], *rv.owner.inputs)
            return self.model.replace_rvs_by_values([plain(term).sum()])[0]

    def compiled(self, output: Tensor) -> Callable[[Array, Array], tuple[Array]]:
        """A numba function of one point and `packed`, which checks neither."""
        inputs = [self.point, self.packed]
        with self.settings():
            function = pm.compile(inputs, output, mode="NUMBA", on_unused_input="ignore")
        return function.vm.jit_fn  # type: ignore[no-any-return]

    def batched(self, outputs: Sequence[Tensor], given: Sequence[Tensor] = ()) -> Any:
        """A NumPy function of `packed`, many points, and as many of each of `given`."""
        singles = [self.point, *given]
        batches = [single.type.clone(shape=(None, *single.type.shape))() for single in singles]
        results = vectorize_graph(list(outputs), dict(zip(singles, batches, strict=True)))
        inputs = [self.packed, *batches]
        function = pm.compile(inputs, results, mode=NUMPY_MODE, on_unused_input="ignore")
        return np.errstate(all="ignore")(function.__call__)

    def random_function(
        self, graphs: Sequence[Tensor]
    ) -> Callable[[Array, int], Iterator[list[Array]]]:
        """A function of (packed, seed) that yields one draw of `graphs` after another."""
        function, updates = pm.compile(
            [self.packed],
            # After `flatten`, PyMC would not find the random generators of a `pymc.dims` model.
            self._in_two_vectors(graphs),
            mode=NUMPY_MODE,
            on_unused_input="ignore",
            return_updates=True,
        )

        def draws(packed: Array, seed: int) -> Iterator[list[Array]]:
            reseed_rngs(list(updates), seed)
            while True:
                yield function(packed)

        return draws


def pytensor_settings(float_type: str = "float64") -> Any:
    """A context in which the user's own PyTensor settings cannot change our results.

    With fast-math, fresh and cached code round differently, and a seed gives other draws.
    """
    return pytensor.config.change_flags(numba__fastmath=False, floatX=float_type)


def substitute(graphs: Sequence[Tensor], replacements: Mapping[Tensor, Tensor]) -> list[Tensor]:
    """Replace those of the variables that the graphs use, which need not be all of them.

    A constant cannot be replaced reliably: PyTensor merges equal constants, so it may have left
    the graph or have come to stand for other things too, and nothing would show it.
    """
    if constants := [variable for variable in replacements if isinstance(variable, Constant)]:
        raise TypeError(f"constants cannot be replaced: {listed(constants)}")
    return list(graph_replace(list(graphs), dict(replacements), strict=False))


def plain(variable: Tensor) -> Tensor:
    """The variable without the names that `pymc.dims` gives to its axes."""
    return variable.values if isinstance(variable.type, XTensorType) else variable


def typed_like(variable: Tensor, tensor: Tensor) -> Tensor:
    """A plain tensor as a stand-in for `variable`, with its dtype and the names of its axes."""
    tensor = tensor.astype(variable.dtype)
    is_named = isinstance(variable.type, XTensorType)
    return as_xtensor(tensor, dims=variable.dims) if is_named else tensor


def observed_data(model: Any) -> list[Array]:
    """The data of each of a model's observed variables."""
    values = [plain(model.rvs_to_values[rv]) for rv in model.observed_RVs]
    return [value.eval(mode="FAST_COMPILE") for value in values]


def total(terms: Sequence[Tensor]) -> Tensor:
    zero = pt.constant(0.0, dtype="float64")
    return pt.add(zero, *terms) if terms else zero


def _cut(vector: Tensor, start: Tensor, shape: Sequence[Tensor]) -> Tensor:
    return vector[start : start + prod(shape)].reshape(shape) if shape else vector[start]


def _value_shapes(model: Any) -> list[tuple[int, ...]]:
    """The shape of each free variable's unconstrained value."""
    values = [model.rvs_to_values[rv] for rv in model.free_RVs]
    if all(None not in value.type.shape for value in values):
        return [value.type.shape for value in values]
    known = model.eval_rv_shapes()
    return [tuple(map(int, known[value.name])) for value in values]
