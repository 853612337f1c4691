"""Draws in tables with one row a draw: CSV files and DataFrames."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from closedform.analytic.arrays import Array
from closedform.validation.draws import Draws
from closedform.validation.errors import InputError
from closedform.validation.readers.columns import read_columns
from closedform.validation.readers.names import WEIGHTS, Names
from closedform.validation.readers.text import TextTable, refuse_cut_number

CHAIN = re.compile(r"\.?(chains?|walker)([_ .]?(id|no|number)|__)?", re.IGNORECASE)
ITERATION = re.compile(r"\.?(iter|iteration|draw|step)(__)?", re.IGNORECASE)
WARM_UP = re.compile(r"\.?(is_|in_)?(warm[-_]?up|tune|tuning|burn[-_]?in)(__)?", re.IGNORECASE)
OF_ONE_CHAIN = re.compile(r"(?:X|chain[:._]?)?(\d+)\.(.+)", re.IGNORECASE)  # R's X1.mu, X2.mu
YES, NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0", "", "nan")
STAN_STATISTICS = {"divergent__": "diverging", "energy__": "energy", "treedepth__": "depth"}

type Read = Callable[[Sequence[str], Sequence[str]], dict[str, Any]]
"""Gives the numeric columns as float arrays, and the categorical ones as Series."""


def find_table(path: Path, names: Names) -> TextTable:
    def is_wanted(cell: str) -> bool:
        wide = OF_ONE_CHAIN.fullmatch(cell)
        return names.wants(cell) or bool(wide and names.wants(wide[2]))

    return TextTable.find(path, is_wanted, f"{names} (rename one with --var)")


def read_csv(table: TextTable, names: Names, first_index: int | None = None) -> Draws:
    refuse_cut_number(table.path, table.separator)
    return _from_table(table.names, partial(read_columns, table), names, first_index)


def read_frame(frame: pd.DataFrame, names: Names) -> Draws:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    if frame.empty:
        raise InputError("the DataFrame is empty")

    def read(numeric: Sequence[str], categorical: Sequence[str]) -> dict[str, Any]:
        columns: dict[str, Any] = {name: frame[name] for name in categorical}
        for name in numeric:
            try:
                columns[name] = frame[name].to_numpy(dtype=float)
            except (TypeError, ValueError) as error:
                raise InputError(f"column {name!r} is not all numbers: {error}") from None
        return columns

    return _from_table(list(frame.columns), read, names)


def _from_table(
    header: Sequence[str], read: Read, names: Names, first_index: int | None = None
) -> Draws:
    if not any(map(names.wants, header)) and any(map(OF_ONE_CHAIN.fullmatch, header)):
        return _from_chains_side_by_side(header, read, names)
    step, chain, warm_up, weights = (
        next((name for name in header if pattern.fullmatch(name) and not names.wants(name)), "")
        for pattern in (ITERATION, CHAIN, WARM_UP, WEIGHTS)
    )
    labels = names.labels(header, first_index)
    stats = {name: ours for name, ours in STAN_STATISTICS.items() if name in header}
    table = read(
        [*labels, *stats, *filter(None, [step])], [*filter(None, [chain, warm_up, weights])]
    )
    names.refuse_weights([weights], lambda name: table[name].unique())

    size = len(table[next(iter(labels))])
    rows, lengths = _chains_in_order(table.get(chain), table.get(step), size)
    draws = Draws(
        {label: table[name][rows] for name, label in labels.items()},
        lengths,
        {ours: table[name][rows] for name, ours in stats.items()},
        kind="walkers" if "walker" in chain.lower() else "chains",
    )
    if warm_up and (is_warm_up := _is_marked(warm_up, table[warm_up])[rows]).any():
        note = f"The rows that {warm_up!r} marks as warm-up were dropped."
        return replace(draws.where(~is_warm_up), notes=(note,))
    return draws


def _is_marked(name: str, column: Any) -> Array:
    """Which rows say yes. One number in every row, such as 1000, is a setting and marks none."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    words = [str(cell).strip().lower().removesuffix(".0") for cell in cells]
    if len(words) > 1 and (unclear := [word for word in words if word not in (*YES, *NO)]):
        raise InputError(f"column {name!r} has {unclear[0]!r}, where true or false should be")
    return np.isin(words, YES)[codes]


def _chains_in_order(
    chains: Any, steps: Array | None, size: int
) -> tuple[Array | slice, tuple[int, ...]]:
    """The order that puts the chains end to end, and their lengths."""
    if chains is not None:
        chain = pd.factorize(chains, use_na_sentinel=False)[0]
    elif steps is not None and np.mean(restarts := np.diff(steps, prepend=steps[0]) < 0) < 0.1:
        chain = np.cumsum(restarts)
    else:
        chain = np.zeros(size, dtype=int)
    lengths, changes = tuple(np.bincount(chain).tolist()), np.diff(chain)
    if np.all(changes >= 0) and (steps is None or np.all((np.diff(steps) >= 0) | (changes > 0))):
        return slice(None), lengths
    return np.lexsort((chain,) if steps is None else (steps, chain)), lengths


def _from_chains_side_by_side(header: Sequence[str], read: Read, names: Names) -> Draws:
    headings: dict[str, dict[str, str]] = {}
    for match in filter(None, map(OF_ONE_CHAIN.fullmatch, header)):
        headings.setdefault(match[1], {})[match[2]] = match[0]
    chains = [
        {label: one[name] for name, label in names.labels(one).items()} for one in headings.values()
    ]
    if any(chain.keys() != chains[0].keys() for chain in chains):
        raise InputError("its chains do not all have the same parameters")
    table = read([heading for chain in chains for heading in chain.values()], [])
    columns = {
        label: np.concatenate([table[chain[label]] for chain in chains]) for label in chains[0]
    }
    return Draws(columns, (len(next(iter(table.values()))),) * len(chains))
