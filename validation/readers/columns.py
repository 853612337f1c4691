"""Reads the columns of a text table, a block at a time so that the text is never all in memory."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from closedform.analytic.arrays import Array
from closedform.errors import InputError, listed, naming
from closedform.validation.readers.decimals import as_numbers, booleans_as_digits
from closedform.validation.readers.text import (
    COMMENT_CELL,
    LONGEST_LINE,
    TextTable,
    is_blank_or_comment,
    refuse_summary_row,
)

EXTRA_SPACES = re.compile(rb"(?m)^ +| +(?= |\r?$)")


def read_columns(
    table: TextTable,
    numeric: Sequence[str],
    textual: Sequence[str] = (),
    *,
    allow_booleans: bool = False,
) -> dict[str, Any]:
    """A float array for each `numeric` column, and a pandas array for each `textual` one."""
    refuse_summary_row(table)
    numeric_names = dict.fromkeys(numeric)
    pieces: dict[str, list[Any]] = {name: [] for name in (*numeric, *textual)}
    for block in _blocks(table, list(pieces)):
        for name in numeric_names:
            cells = booleans_as_digits(block[name]) if allow_booleans else block[name]
            pieces[name].append(as_numbers(table, name, cells))
        for name in textual:
            pieces[name].append(pc.ascii_trim_whitespace(block[name]))
    if not all(pieces.values()):
        raise InputError("there are no rows under the header")
    # The pieces of each column are let go as it is joined, so that memory is not doubled.
    columns: dict[str, Any] = {}
    for name in list(pieces):
        if name in numeric_names:
            columns[name] = np.concatenate(pieces.pop(name))
        else:
            columns[name] = pd.arrays.ArrowExtensionArray(pa.chunked_array(pieces.pop(name)))
    pa.default_memory_pool().release_unused()
    return columns


def read_named_columns(path: Path, names: Sequence[str]) -> list[Array]:
    """Columns of numbers by name. Letter case matters only where it tells two columns apart."""
    folded = {name.casefold() for name in names}
    with naming(path):
        table = TextTable.find(
            path, lambda cell: cell.casefold() in folded, listed(map(repr, names))
        )
        found = []
        for name in names:
            alike = [n for n in table.names if n.casefold() == name.casefold()]
            if name not in alike and len(alike) != 1:
                raise InputError(f"no single column is named {name!r} among {listed(table.names)}")
            found.append(name if name in alike else alike[0])
        columns = read_columns(table, found)
    return [columns[name] for name in found]


def _blocks(table: TextTable, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Those columns as Arrow text, without the comments and the empty rows."""
    counts = Counter(table.names)
    if twice := [name for name in names if counts[name] > 1]:
        raise InputError(f"two columns are named {twice[0]!r}")
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        if is_blank_or_comment(row.text):
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(i) for i in range(len(table.names))]
    key_of = dict(zip(table.names, keys, strict=True))
    # The first and last columns are read too, since they show which rows are comments or empty.
    kept = sorted({keys[0], keys[-1], *(key_of[name] for name in names)})
    source: Any = table.path
    if table.separator == " ":
        source = pa.BufferReader(EXTRA_SPACES.sub(b"", source.read_bytes()))
    options = (
        pyarrow.csv.ReadOptions(
            skip_rows=table.header_line,
            column_names=keys,
            use_threads=False,
            block_size=min(LONGEST_LINE, table.path.stat().st_size + 1),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=table.separator, newlines_in_values=True, invalid_row_handler=on_ragged_row
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(kept, pa.string()), include_columns=kept, check_utf8=False
        ),
    )
    try:
        for block in pyarrow.csv.open_csv(source, *options):
            if len(rows := block.filter(_holds_values(block, keys[0]))):
                yield {name: rows[key_of[name]] for name in names}
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"no rows could be read under the header ({error})") from None
        row = ragged[0]
        fields = f"{row.actual_columns} field{'s' * (row.actual_columns > 1)}"
        raise InputError(
            f"{table.line_reading(row.text)} has {fields}, and the header has "
            f"{row.expected_columns}. Is the file truncated?"
        ) from None


def _holds_values(block: Any, first_column: str) -> Array:
    """Which rows are neither empty nor comments."""
    widths = [pc.binary_length(pc.ascii_trim_whitespace(column)) for column in block.columns]
    is_empty = sum(np.asarray(width) for width in widths) == 0
    is_comment = np.asarray(pc.match_substring_regex(block[first_column], COMMENT_CELL))
    return np.logical_not(is_empty | is_comment)
