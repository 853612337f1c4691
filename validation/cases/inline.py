"""A case given on the command line, as `--prior mu0=5,sd0=2 --data y=5.5,5.6,sigma=0.2`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from closedform.errors import InputError
from closedform.validation.cases.case import Case
from closedform.validation.cases.files import case_from

BEFORE_A_KEY = re.compile(r"[,;\s]+(?=[A-Za-z]\w*=)")


def inline_case(family: str, prior: Sequence[str], data: Sequence[str]) -> Case:
    """The case that command-line options describe.

    Parameters
    ----------
    family
        The family's name, which also names the case.
    prior, data
        The text of each `--prior` and each `--data`. Each holds one or more KEY=VALUE.
    """
    table = {"family": family, "prior": _section("prior", prior), "data": _section("data", data)}
    return case_from(table, family, Path())


def _section(name: str, options: Sequence[str]) -> dict[str, Any]:
    table = {}
    pairs = [pair for option in options for pair in BEFORE_A_KEY.split(option.strip())]
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--{name} takes KEY=VALUE, not {pair[:40]!r}")
        if key in table:
            raise InputError(f"{name}.{key} is given twice")
        table[key] = parse_value(f"{name}.{key}", text.strip())
    return table


def parse_value(where: str, text: str) -> Any:
    """Numbers with commas between them, nested lists in brackets, or FILE:COLUMN[,COLUMN...]."""
    if ":" in text:
        file, _, names = text.rpartition(":")
        if "," not in names:
            return {"file": file, "column": names}
        return {"file": file, "columns": [name for name in names.split(",") if name]}
    has_comma_between_digits = re.search(r"\d,\d", text)
    has_other_separator = re.search(r"\d[;\s]+[-\d]", text)
    if has_comma_between_digits and has_other_separator:
        raise InputError(f"{where} seems to have decimal commas. Write it as 5.5,5.61")
    try:
        if text.startswith("["):
            return json.loads(text)
        numbers = [float(word) for word in re.split(r"[,;\s]+", text) if word]
    except (ValueError, RecursionError):
        raise InputError(f"{where} must be numbers or FILE:COLUMN, not {text[:40]!r}") from None
    return numbers[0] if len(numbers) == 1 else numbers
