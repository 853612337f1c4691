"""Draws in arrays: dictionaries, `.npz` files and emcee's sampler."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from closedform.analytic.arrays import Array, Shape, to_columns
from closedform.validation.draws import Draws
from closedform.validation.errors import InputError, listed
from closedform.validation.readers.names import Names
from closedform.validation.settings import MOST_NUMBERS


def read_mapping(arrays: Mapping[Any, Any], names: Names, labelled: bool = False) -> Draws:
    """Each value is (chain, draw, ...), one chain, or a list of chains that differ in length.

    Unless the axes were `labelled`, more chains than draws is taken for a transposed array.
    """
    keys = {str(key): key for key in arrays}
    names.refuse_weights(keys, lambda name: np.unique(arrays[keys[name]]))
    if any(names.wants(name) and "[" in name for name in keys):  # one entry for each element
        wanted: dict[str, tuple[str, Shape]] = {k: (v, ()) for k, v in names.labels(keys).items()}
    else:
        wanted = {k: (ours, names.shapes[ours]) for k, ours in names.parameters(keys).items()}

    values, layouts = {}, {}
    for name, (ours, shape) in wanted.items():
        values[ours], layouts[name] = _rows(name, arrays[keys[name]], shape, labelled)
    if len(set(layouts.values())) > 1:
        counts = (
            f"{name} has {len(n)} chains of {listed(set(n), 3)}" for name, n in layouts.items()
        )
        raise InputError(f"the parameters differ in their numbers of draws: {listed(counts, 4)}")
    return Draws(to_columns(values), next(iter(layouts.values())))


def _rows(name: str, value: Any, shape: Shape, labelled: bool) -> tuple[Array, tuple[int, ...]]:
    """All the draws of one parameter end to end, and the length of each chain."""
    is_list = isinstance(value, list | tuple) and all(isinstance(c, Sized) for c in value)
    if is_list and len(set(map(len, value))) > 1:
        parts = [_rows(name, _floats(name, chain)[None], shape, True) for chain in value]
        return np.concatenate([rows for rows, _ in parts]), tuple(n for _, (n,) in parts)
    array = _floats(name, value)
    given = array.shape
    if array.size == 0:
        raise InputError(f"{name} has no draws")
    if prod(shape) == 1:
        while array.ndim > 2 and array.shape[-1] == 1:
            array = array[..., 0]
        if array.shape[1:] == shape == (1,):
            array = array[:, 0]
        array = array.reshape(*array.shape, *shape)
    if array.ndim == len(shape) + 1:
        array = array[None]
    expected = f"(chain, draw{''.join(f', {n}' for n in shape)})"
    if array.ndim < 2 or array.shape[2:] != shape:
        raise InputError(f"{name} has shape {given}, but should have shape {expected}")
    chains, length = array.shape[:2]
    if chains > length and not labelled:
        raise InputError(
            f"{name} has shape {given}, which is ambiguous: as {expected} it has more chains than "
            "draws. If it is (draw, chain), swap those axes"
        )
    return array.reshape(-1, *shape), (length,) * chains


def _floats(name: str, value: Any) -> Array:
    try:
        if np.ma.is_masked(value) or np.iscomplexobj(value):
            raise TypeError("some are masked or complex")
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}") from None


def read_npz(path: Path, names: Names) -> Draws:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            members = arrays.zip.infolist()
            if not all(member.filename.endswith(".npy") for member in members):
                raise InputError("this archive is not NumPy's. Save a spreadsheet as CSV")
            size = sum(m.file_size for m in members if names.wants(m.filename.removesuffix(".npy")))
            if size // 8 > MOST_NUMBERS:
                raise InputError(f"it is past the limit of {MOST_NUMBERS:,} numbers")
            return read_mapping(arrays, names)
    except InputError:
        raise
    except (zipfile.BadZipFile, EOFError, MemoryError, zlib.error) as error:
        raise InputError(f"this .npz file is truncated or damaged ({error})") from None
    except ValueError as error:
        raise InputError(f"only plain arrays are read, and never a pickle ({error})") from None


def read_last_axis(array: Array, order: Sequence[str], names: Names) -> Draws:
    """An array of shape (chain, draw, k) or (draw, k), whose last axis is named by `order`."""
    if np.ndim(array) < 2 or np.shape(array)[-1] != len(order):
        raise InputError(f"{len(order)} names do not fit the last axis of shape {np.shape(array)}")
    return read_mapping(dict(zip(order, np.moveaxis(array, -1, 0), strict=True)), names)


def read_emcee(sampler: Any, order: Sequence[str] | None, names: Names) -> Draws:
    """emcee keeps (step, walker, dimension), burn-in included."""
    if sampler.iteration == 0:
        raise InputError("the emcee sampler has not been run")
    steps = sampler.get_chain()
    places: dict[str, Any]
    if order is not None:
        if len(order) != steps.shape[2]:
            raise InputError(f"{len(order)} names do not fit emcee's {steps.shape[2]} dimensions")
        places = {name: i for i, name in enumerate(order)}
    elif not (places := getattr(sampler, "parameter_names", None) or {}):
        if len(names.shapes) > 1:
            example = [name for name in names.shapes if not name.startswith("sigma")]
            raise InputError(f"emcee's dimensions have no names. Give their order: names={example}")
        places = {next(iter(names.shapes)): slice(None)}
    walkers = {name: steps[:, :, place].swapaxes(0, 1) for name, place in places.items()}
    return replace(read_mapping(walkers, names, labelled=True), kind="walkers")
