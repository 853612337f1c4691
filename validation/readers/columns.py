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
from closedform.validation.core.errors import InputError, listed, naming
from closedform.validation.readers.text import (
    COMMENT_CELL,
    LONGEST_LINE,
    TextTable,
    is_blank_or_comment,
    refuse_summary_row,
)

PADDING = "^[\\s\u00a0]+|[\\s\u00a0]+$"
EXTRA_SPACES = re.compile(rb"(?m)^ +| +(?= |\r?$)")


def read_columns(
    table: TextTable, numeric: Sequence[str], textual: Sequence[str] = ()
) -> dict[str, Any]:
    """A float array for each `numeric` column, and a pandas array for each `textual` one."""
    refuse_summary_row(table)
    pieces: dict[str, list[Any]] = {name: [] for name in (*numeric, *textual)}
    for block in _blocks(table, list(pieces)):
        for name in dict.fromkeys(numeric):
            pieces[name].append(_numbers(table, name, block[name]))
        for name in textual:
            pieces[name].append(pc.ascii_trim_whitespace(block[name]))
    if not all(pieces.values()):
        raise InputError("there are no rows under the header")
    columns: dict[str, Any] = {k: np.concatenate(pieces.pop(k)) for k in dict.fromkeys(numeric)}
    columns |= {k: pd.arrays.ArrowExtensionArray(pa.chunked_array(v)) for k, v in pieces.items()}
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
    kept = sorted({keys[0], keys[-1], *(key_of[name] for name in names)})  # ends show empty rows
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
            widths = (
                np.asarray(pc.binary_length(pc.ascii_trim_whitespace(c))) for c in block.columns
            )
            is_comment = np.asarray(pc.match_substring_regex(block[keys[0]], COMMENT_CELL))
            if len(rows := block.filter(np.asarray(sum(widths) > 0) & ~is_comment)):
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


def _numbers(table: TextTable, name: str, text: Any) -> Array:
    """With decimal points or decimal commas, but not where either could mark thousands."""

    def refuse_if_ambiguous(cells: Any, mark: str) -> None:
        marked = cells.filter(pc.match_substring(cells, mark))
        as_thousands = pc.match_substring_regex(marked, rf"^[-+]?[1-9]\d?\d?(\{mark}\d\d\d)+$")
        is_mixed = mark == "," and pc.any(pc.match_substring(cells, ".")).as_py()
        if len(marked) and (is_mixed or pc.all(as_thousands).as_py()):
            cell = marked[0].as_py()
            raise InputError(
                f"{table.line_of(name, cell)}: the {mark!r} in {cell!r} (column {name!r}) "
                "could mark decimals or thousands. Save it comma-separated, with no grouping"
            )

    if table.separator == ";":  # as in the locales that write a thousand as 1.000
        refuse_if_ambiguous(text, ".")
    try:
        return np.array(pc.cast(text, pa.float64()))
    except pa.ArrowInvalid:
        tidy = pc.replace_substring_regex(pc.replace_substring(text, "−", "-"), PADDING, "")
    refuse_if_ambiguous(tidy, ",")
    tidy = pc.replace_substring(tidy, ",", ".")
    try:
        return np.array(pc.cast(tidy, pa.float64()))
    except pa.ArrowInvalid:
        pairs = zip(*(column.cast(pa.binary()).to_pylist() for column in (text, tidy)), strict=True)
        bad = next((raw for raw, cell in pairs if not _is_float(cell)), b"?")
    cell = bad.decode(errors="replace").strip()
    what = f"{cell[:40]!r}, which is not a number" if cell else "no value"
    raise InputError(f"{table.line_of(name, cell)}: column {name!r} has {what}")


def _is_float(cell: bytes) -> bool:
    try:
        float(cell.replace(b"_", b"?"))
    except ValueError:
        return False
    return True
