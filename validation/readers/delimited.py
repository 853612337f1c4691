"""Draws in text files with a header: Stan's CSV, and any other delimited table."""

from collections.abc import Sequence
from pathlib import Path

from closedform.errors import InputError
from closedform.validation.core.draws import DrawTable
from closedform.validation.readers import stan, tables
from closedform.validation.readers.names import Names
from closedform.validation.readers.parts import each_file
from closedform.validation.readers.request import Request
from closedform.validation.readers.text import TextTable


def read_delimited(paths: Sequence[Path], request: Request) -> DrawTable:
    """Read files that must all be from one model, as their headers and Stan's settings show."""
    models: dict[tuple[str | None, frozenset[str]], Path] = {}

    def read(path: Path, request: Request) -> DrawTable:
        text = _find_table(path, request.names)
        settings = stan.stan_settings(text)
        headings = frozenset(name.casefold() for name in text.names if name)
        models.setdefault((settings.get("model"), headings), path)
        if settings:
            return stan.read_stan(text, settings, request.names)
        return tables.read_table(tables.Table.of_text(text), request.names)

    draws = each_file(read)(paths, request)
    first, *others = models.values()
    if others:
        raise InputError(f"{others[0]} and {first} are from different models: their headers differ")
    return draws


def _find_table(path: Path, names: Names) -> TextTable:
    def is_heading(cell: str) -> bool:
        return tables.is_heading(cell, names) or bool(tables.VALUE.fullmatch(cell))

    return TextTable.find(path, is_heading, f"{names} (rename one with --var)")
