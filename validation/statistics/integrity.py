"""Checks that need no mixing: impossible values, and frozen, copied or shuffled chains."""

from collections.abc import Mapping

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.draws import Draws
from closedform.validation.references import element_of
from closedform.validation.results import Cause
from closedform.validation.statistics.rounding import storage_step

SHORTEST_FROZEN = 10
SHORTEST_STALL = 100
MOST_CHAINS_COMPARED = 32
MOST_RECURRING = 0.1  # the share of late draws that may repeat an early one
PROBES = 1000


def not_finite(draws: Draws) -> Cause | None:
    for label, column in draws.columns.items():
        if len(rows := np.flatnonzero(~np.isfinite(column))):
            where = _count_and_place(draws, rows)
            return Cause("not-finite", f"{label} is {column[rows[0]]} {where}.")
    return None


def outside_support(draws: Draws, uniforms: Mapping[str, Array]) -> Cause | None:
    for label, column in uniforms.items():
        if len(rows := np.flatnonzero(np.isnan(column))):
            where = _count_and_place(draws, rows)
            if label in draws.columns:
                what = f"{label} is {draws.columns[label][rows[0]]:.6g}, outside its support,"
            else:
                what = f"{element_of(label).partition('[')[0]} is outside its joint support"
            return Cause("outside-support", f"{what} {where}.")
    return None


def _count_and_place(draws: Draws, rows: Array) -> str:
    others = f" and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return f"at {draws.place(rows[0])}{others}"


def frozen(draws: Draws) -> Cause | None:
    long_enough = np.array(draws.lengths) >= SHORTEST_FROZEN
    for label, column in draws.columns.items():
        lowest = np.minimum.reduceat(column, draws.starts)
        still = long_enough & (lowest == np.maximum.reduceat(column, draws.starts))
        if still.any():
            chain = int(still.argmax())
            return Cause(
                "frozen",
                f"{label} is frozen at {lowest[chain]:.6g} in chain {chain + 1}. Check the step "
                "size, the start point, and that enough digits were saved.",
            )
    return None


def stalled(draws: Draws) -> Cause | None:
    """A chain that is frozen for a good part of its length."""
    for label, column in draws.columns.items():
        for start, chain in zip(draws.starts, draws.split(column), strict=True):
            moves = np.flatnonzero(np.r_[True, chain[1:] != chain[:-1], True])
            stays = np.diff(moves)
            if stays.max() >= max(len(chain) // 5, SHORTEST_STALL):
                return Cause(
                    "frozen",
                    f"{label} is frozen for {stays.max():,} draws, from "
                    f"{draws.place(start + moves[stays.argmax()])}. Check the step size.",
                )
    return None


def shuffled(draws: Draws) -> Cause | None:
    """A chain repeats its last draw, but never one from long ago, as shuffled draws do."""
    first, *others = draws.columns.values()
    for size in {draws.lengths[0], draws.size}:
        pairs = first[:size] + 1j * (others[-1][:size] if others else 0)
        if size >= 3 and _recur(pairs[: size // 3], pairs[-(size // 3) :]):
            return Cause(
                "shuffled",
                "Many draws recur far apart, so they were shuffled or resampled, which hides their "
                "correlation. Give them in the order they were made, with repeats side by side.",
            )
    return None


def _recur(early: Array, late: Array) -> bool:
    probes = np.unique(late[:: len(late) // PROBES + 1])
    nearest = np.searchsorted(probes[:-1], early)
    shared = len(np.unique(nearest[probes[nearest] == early]))
    if shared <= max(MOST_RECURRING * len(probes), 10):
        return False
    # Rounding makes values meet by chance, about as often as it leaves them one step apart.
    values = np.union1d(early.real, late.real)
    steps = storage_step(values)
    steps = np.abs(np.spacing(values)) if steps is None else steps
    neighbours = np.count_nonzero(np.diff(values) < 1.5 * steps[1:])
    return bool(8 * neighbours / len(values) < shared / len(probes))


def copied(draws: Draws) -> Cause | None:
    column = next(iter(draws.columns.values()))
    text = _repeated_stretch(draws, column) or _lockstep(draws, column)
    advice = "Give each chain its own seed, and pass each file once."
    return Cause("copied-chains", f"{text} {advice}") if text else None


def _repeated_stretch(draws: Draws, column: Array) -> str | None:
    """Look for the end of each chain anywhere else, in that chain too."""
    for start, length in list(zip(draws.starts, draws.lengths, strict=True))[:MOST_CHAINS_COMPARED]:
        width = min(length // 2, 500)
        first = start + length - width
        stretch = column[first : first + width]
        if len(np.unique(stretch)) < 10:  # so few values could repeat by chance
            continue
        rows = np.flatnonzero(column[: len(column) - width + 1] == stretch[0])
        rows = rows[np.abs(rows - first) >= width]
        for offset in range(1, width):
            if len(rows) == 0:
                break
            rows = rows[column[rows + offset] == stretch[offset]]
        if len(rows):
            copy, original = draws.place(rows[0]), draws.place(first)
            return f"The draws from {copy} are a copy of those from {original}."
    return None


def _lockstep(draws: Draws, column: Array) -> str | None:
    """Chains that share their random numbers move together, even from different starts."""
    if draws.kind == "walkers":
        return None
    moves = np.sign(np.diff(draws.rectangle(column)[:MOST_CHAINS_COMPARED, -2000:]))
    moved = np.abs(moves).sum(axis=1)
    # Chains that only drift, or only swing to and fro, move alike without sharing anything.
    moves[np.abs(np.sum(moves[:, 1:] * moves[:, :-1], axis=1)) > 0.7 * moved] = 0
    chances = np.maximum.outer(moved, moved).clip(min=100)
    together = np.triu(moves @ moves.T, k=1) >= 0.9 * chances
    if together.any():
        first, second = np.argwhere(together)[0] + 1
        return f"Chains {first} and {second} move in lockstep, so one is a copy of the other."
    return None
