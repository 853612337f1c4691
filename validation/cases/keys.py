"""Checks a case's prior and data against the keys that its family declares."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.inputs import OBSERVATIONS, Input
from closedform.errors import InputError, unknown
from closedform.validation.core.settings import MOST_PARAMETERS

MOST_DATA = 20_000_000  # This many take 160 MB, and an update makes a few copies of them.
LARGEST_COUNT = 2**53  # From here on, float64 cannot hold every whole number.
SYMMETRY_TOLERANCE = 1e-10  # A matrix that was worked out, such as an inverse, may be this uneven.
# Messages describe an array in these words, by its number of axes.
LAYOUTS = ("one number", "a list of numbers", "a list of equally long rows of numbers")


class Length(NamedTuple):
    """The length of an axis, and the key that settled it."""

    size: int
    source: str


def checked_inputs(specs: Mapping[str, Input], prior: object, data: object) -> dict[str, Any]:
    """Check a prior and data against a family's declarations.

    Returns
    -------
    dict
        Floats and float arrays by key, with single numbers spread out where that is allowed.

    Raises
    ------
    InputError
        It names the first key that is missing, unknown, of the wrong shape or out of its domain.
    """
    given = {**_section("data", data, specs), **_section("prior", prior, specs)}
    lengths: dict[str, Length] = {}

    def needs_filling(key: str) -> bool:
        return specs[key].fills and given[key].ndim < len(specs[key].axes)

    # Whatever has its full shape goes first, to settle the lengths that the rest are spread to.
    checked = {}
    for key in sorted(given, key=needs_filling):
        spec, where = specs[key], f"{specs[key].section}.{key}"
        _check_domain(where, given[key], spec)
        array = _shaped(where, given[key], spec, lengths)
        if spec.domain == "positive definite":
            _check_positive_definite(where, array)
        checked[key] = array if spec.axes else float(array)
    return checked


def _section(name: str, table: object, specs: Mapping[str, Input]) -> dict[str, Array]:
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table of keys and values")
    expected = {key: spec for key, spec in specs.items() if spec.section == name}
    for key in table:
        if key in specs and key not in expected:
            raise InputError(f"{name}.{key} belongs under {specs[key].section}")
        if key not in expected:
            raise unknown(f"key in {name}:", key, expected)
    arrays = {}
    for key, spec in expected.items():
        if (value := table.get(key, spec.default)) is None:
            raise InputError(f"{name}.{key} is missing")
        arrays[key] = _numbers(f"{name}.{key}", value, LAYOUTS[len(spec.axes)])
    return arrays


def _numbers(where: str, value: object, layout: str) -> Array:
    if np.ma.is_masked(value):
        raise InputError(f"{where} has masked values. Remove them first")
    try:
        array = np.asarray(value, dtype=object if isinstance(value, list | tuple | str) else None)
        if array.size > MOST_DATA:
            raise InputError(f"{where} has {array.size:,} numbers; the limit is {MOST_DATA:,}")
        if array.dtype.kind not in "iuf":
            kinds = set(map(type, array.ravel()))
            if odd := {kind for kind in kinds if kind is bool or not issubclass(kind, Real)}:
                item = next(item for item in array.ravel() if type(item) in odd)
                raise InputError(f"{where} must be {layout}, but holds {repr(item)[:40]}")
        return np.array(array, dtype=float)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{where} must be {layout}: {error}") from None


def _check_domain(where: str, array: Array, spec: Input) -> None:
    rules = [(np.isfinite(array), "finite")]
    if spec.domain == "positive" or (spec.domain == "positive definite" and array.ndim < 2):
        rules.append((array > 0, "positive"))
    if spec.domain == "count":
        is_count = (array >= 0) & (array == np.round(array)) & (array < LARGEST_COUNT)
        rules.append((is_count, "a whole number, zero or more"))
    for holds, demand in rules:
        if not holds.all():
            index = [int(i) for i in np.unravel_index(holds.argmin(), array.shape)]
            raise InputError(f"{where}{index or ''} is {array[*index]:g}, but must be {demand}")


def _shaped(where: str, array: Array, spec: Input, lengths: dict[str, Length]) -> Array:
    """`array` in its full shape. The first key to have an axis records its length in `lengths`."""
    rank = len(spec.axes)
    if spec.fills and array.ndim < rank:
        size = lengths[spec.axes[0]].size
        vector = np.full(size, array) if array.ndim == 0 else array
        array = np.diag(vector) if rank == 2 else vector
    elif array.ndim == 0 and rank == 1:
        array = array[None]
    if array.ndim != rank:
        raise InputError(f"{where} must be {LAYOUTS[rank]}, but has shape {array.shape}")
    for axis, length in zip(spec.axes, array.shape, strict=True):
        if axis != OBSERVATIONS and not 0 < length <= MOST_PARAMETERS:
            raise InputError(f"{where} has {length:,} {axis}, but needs 1 to {MOST_PARAMETERS:,}")
        expected, source = lengths.setdefault(axis, Length(length, where))
        if length != expected:
            what = "observations" if axis == OBSERVATIONS else axis
            raise InputError(f"{where} is for {length} {what}, but {source} is for {expected}")
    return array


def _check_positive_definite(where: str, matrix: Array) -> None:
    if not np.allclose(matrix, matrix.T, rtol=SYMMETRY_TOLERANCE, atol=0):
        raise InputError(f"{where} must be symmetric")
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(f"{where} must be positive definite") from None
