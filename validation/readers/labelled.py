"""Draws with named axes: ArviZ's DataTree and InferenceData, and their netCDF files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from closedform.validation.draws import Draws, hamiltonian_stats
from closedform.validation.errors import InputError
from closedform.validation.readers.arrays import read_mapping
from closedform.validation.readers.names import Names
from closedform.validation.settings import MOST_NUMBERS


def read_netcdf(path: Path, names: Names) -> Draws:
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            return read_tree(tree, names)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"this netCDF file is truncated or damaged ({error})") from None


def read_tree(tree: Any, names: Names) -> Draws:
    """Saved warm-up lives in other groups, so it is left out."""
    posterior, stats = getattr(tree, "posterior", tree), getattr(tree, "sample_stats", None)
    if isinstance(posterior, xr.DataArray):
        posterior = posterior.to_dataset(name=posterior.name or next(iter(names.shapes)))
    if not posterior.data_vars:
        raise InputError("it has no posterior group")
    variables = {**(stats.data_vars if stats else {}), **posterior.data_vars}
    names.refuse_weights(map(str, variables), lambda name: np.unique(variables[name]))

    wanted = names.parameters(map(str, posterior.data_vars))
    if sum(posterior[name].size for name in wanted) > MOST_NUMBERS:
        raise InputError(f"it is past the limit of {MOST_NUMBERS:,} numbers")
    arrays = {name: _chain_first(posterior[name]) for name in wanted}
    draws = read_mapping(arrays, names, labelled=True)
    if stats is not None:
        known = hamiltonian_stats(stats.data_vars)
        columns = {key: _chain_first(variable).ravel() for key, variable in known.items()}
        draws = replace(draws, stats={k: v for k, v in columns.items() if len(v) == draws.size})
    is_ensemble = posterior.attrs.get("inference_library") == "emcee"
    return _without_padding(replace(draws, kind="walkers" if is_ensemble else "chains"))


def _chain_first(variable: xr.DataArray) -> Any:
    if "sample" in variable.dims and "draw" in variable.coords:  # as az.extract returns them
        variable = variable.unstack("sample")
    if "draw" not in variable.dims:
        raise InputError(f"{variable.name} has the dimensions {variable.dims}, and none is 'draw'")
    if "chain" not in variable.dims:
        variable = variable.expand_dims("chain")
    return variable.transpose("chain", "draw", ...).to_numpy()


def _without_padding(draws: Draws) -> Draws:
    """xarray fills out the shorter chains with NaN in every parameter."""
    is_blank = np.logical_and.reduce([np.isnan(column) for column in draws.columns.values()])
    is_kept = np.logical_or.accumulate(~draws.rectangle(is_blank)[:, ::-1], axis=1)[:, ::-1]
    if is_kept.all() or not is_kept[:, -1].any() or not is_kept[:, 0].all():
        return draws
    return replace(
        draws.where(is_kept.ravel()),
        notes=("Some chains end in NaN, which was read as padding after a shorter chain.",),
    )
