"""Checks a case's prior and data against the keys that its family declares."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from closedform.analytic.arrays import Array
from closedform.analytic.inputs import Input
from closedform.validation.core.errors import InputError, unknown
from closedform.validation.core.settings import MOST_PARAMETERS

MOST_DATA = 20_000_000
FORMS = ("one number", "a list of numbers", "a list of equally long rows of numbers")


def checked_inputs(specs: Mapping[str, Input], prior: object, data: object) -> dict[str, Any]:
    """Floats and float arrays by key, with single numbers spread out where that is allowed."""
    given = {**_section("data", data, specs), **_section("prior", prior, specs)}
    lengths: dict[str, tuple[int, str]] = {}
    # Whatever has its full shape goes first, to settle the lengths that the rest are spread to.
    order = sorted(
        given, key=lambda key: given[key].ndim < len(specs[key].axes) and specs[key].fills
    )
    checked = {}
    for key in order:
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
        arrays[key] = _numbers(f"{name}.{key}", value, FORMS[len(spec.axes)])
    return arrays


def _numbers(where: str, value: object, form: str) -> Array:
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
                raise InputError(f"{where} must be {form}, but holds {repr(item)[:40]}")
        return np.array(array, dtype=float)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{where} must be {form}: {error}") from None


def _check_domain(where: str, array: Array, spec: Input) -> None:
    rules = [(np.isfinite(array), "finite")]
    if spec.domain == "positive" or (spec.domain == "positive definite" and array.ndim < 2):
        rules.append((array > 0, "positive"))
    if spec.domain == "count":
        is_count = (array >= 0) & (array == np.round(array)) & (array < 2**53)
        rules.append((is_count, "a whole number, zero or more"))
    for holds, demand in rules:
        if not holds.all():
            index = [int(i) for i in np.unravel_index(holds.argmin(), array.shape)]
            raise InputError(f"{where}{index or ''} is {array[*index]:g}, but must be {demand}")


def _shaped(where: str, array: Array, spec: Input, lengths: dict[str, tuple[int, str]]) -> Array:
    rank = len(spec.axes)
    if spec.fills and array.ndim < rank:
        size = lengths[spec.axes[0]][0]
        vector = np.full(size, array) if array.ndim == 0 else array
        array = np.diag(vector) if rank == 2 else vector
    elif array.ndim == 0 and rank == 1:
        array = array[None]
    if array.ndim != rank:
        raise InputError(f"{where} must be {FORMS[rank]}, but has shape {array.shape}")
    for axis, length in zip(spec.axes, array.shape, strict=True):
        if axis != "n" and not 0 < length <= MOST_PARAMETERS:
            raise InputError(f"{where} has {length:,} {axis}, but needs 1 to {MOST_PARAMETERS:,}")
        expected, source = lengths.setdefault(axis, (length, where))
        if length != expected:
            what = "observations" if axis == "n" else axis
            raise InputError(f"{where} is for {length} {what}, but {source} is for {expected}")
    return array


def _check_positive_definite(where: str, matrix: Array) -> None:
    if not np.allclose(matrix, matrix.T, rtol=1e-10, atol=0):
        raise InputError(f"{where} must be symmetric")
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(f"{where} must be positive definite") from None
