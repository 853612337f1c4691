"""Finds the table in a text file, as R, pandas, Stan and spreadsheets write them."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from closedform.validation.core.errors import InputError, listed

SEPARATORS = (";", "\t", ",", "|", " ")
LINES_SEARCHED = 200  # for the header
LONGEST_LINE = 2**24
NUMBER = re.compile(r"[-+−]?([\d.,]+(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum(me)?|gesamt|mean|average|avg|median|sd|std|stdev):?", re.IGNORECASE
)


def lines_of(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(LONGEST_LINE):
            if "\0" in line:
                raise InputError("this is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8")
            if len(line) == LONGEST_LINE:
                raise InputError(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB")
            yield line


def is_blank_or_comment(line: str) -> bool:
    return line.strip(' \t\r\n,;"')[:1] in ("", "#")


def _cells(line: str, separator: str) -> list[str]:
    try:
        row = next(csv.reader([line.strip("\r\n ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


@dataclass(frozen=True)
class TextTable:
    path: Path
    header_line: int
    separator: str
    names: list[str]

    @classmethod
    def find(cls, path: Path, is_wanted: Callable[[str], bool], wanted: str) -> "TextTable":
        """The header is the last line before the numbers that names a wanted column."""
        numbered = enumerate(lines_of(path), start=1)
        content = ((n, line) for n, line in numbered if not is_blank_or_comment(line))
        if not (lines := list(islice(content, LINES_SEARCHED))):
            raise InputError("the file is empty")
        start, first = lines[0]
        if start > 1 and all(map(NUMBER.fullmatch, re.findall(r"[^\s,;]+", first))):
            # numpy.savetxt writes its header as the last comment above the numbers.
            lines.insert(0, (start - 1, next(islice(lines_of(path), start - 2, None)).lstrip("# ")))
        table = None
        for (number, line), (_, following) in pairwise([*lines, (0, "")]):
            if table and any(map(NUMBER.fullmatch, _cells(line, table.separator))):
                break
            separator = max(SEPARATORS, key=lambda s: sum(map(is_wanted, _cells(line, s))))
            if any(map(is_wanted, names := _cells(line, separator))):
                # R's write.table has no heading over its row names.
                has_row_names = len(_cells(following, separator)) == len(names) + 1
                has_row_names &= following.startswith('"')
                table = cls(path, number, separator, [""] * has_row_names + names)
        if table is None:
            cells = max((_cells(lines[0][1], separator) for separator in SEPARATORS[:-1]), key=len)
            found = listed(repr(name[:30]) for name in cells)
            raise InputError(f"no column is named {wanted}. The first row has {found}")
        return table

    def line_of(self, name: str, cell: str) -> str:
        def holds_it(line: str) -> bool:
            cells = _cells(line, self.separator)
            return any(cells) and (name, cell) in zip(self.names, cells, strict=False)

        return self._line_with(holds_it)

    def line_reading(self, text: str) -> str:
        return self._line_with(lambda line: line.strip() == text.strip())

    def _line_with(self, test: Callable[[str], bool]) -> str:
        rows = islice(enumerate(lines_of(self.path), start=1), self.header_line, None)
        return next((f"line {number}" for number, line in rows if test(line)), "a line")


def _last_lines(path: Path) -> list[str]:
    """The last of them is empty if the file ends in a line break."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**14, 0))
        return file.read().decode(errors="replace").replace("\r", "").split("\n")[1:][-30:]


def refuse_summary_row(table: TextTable) -> None:
    """A spreadsheet's closing row of totals or means would be read as one more observation."""
    rows = [line for line in _last_lines(table.path) if not is_blank_or_comment(line)]
    label = next(filter(None, _cells(rows[-1], table.separator)), "") if rows else ""
    if SUMMARY.fullmatch(label) and label not in table.names:
        place = table.line_reading(rows[-1])
        raise InputError(f"{place} is labelled {label!r}, so it looks like a summary. Remove it")


def refuse_cut_number(path: Path, separator: str) -> None:
    """A file that stops inside its last number has no final line end, and a short last field."""
    lines = _last_lines(path)
    ends = [line.rpartition(separator)[2] for line in lines]
    if len(ends) < 6 or is_blank_or_comment(lines[-1]) or not NUMBER.fullmatch(ends[-1].strip()):
        return
    if len(ends[-1]) < np.median([len(end) for end in ends[:-1]]) - 2:
        raise InputError(
            "the file stops in the middle of its last number, so it looks truncated. "
            "If it is whole, end its last line with a line break"
        )
