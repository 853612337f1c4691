"""The CSV of CmdStan and RStan: one chain a file, with the settings above the header."""

import re
from dataclasses import replace
from itertools import islice, takewhile
from math import ceil
from pathlib import Path

from closedform.validation.core.draws import DrawTable
from closedform.validation.core.errors import InputError
from closedform.validation.readers.names import Names
from closedform.validation.readers.tables import Table, read_table
from closedform.validation.readers.text import TextTable, is_blank_or_comment, is_row, lines_of

SETTING = re.compile(r"#\s*(\w+)\s*=\s*([^\s,;]+)")


def stan_settings(table: TextTable) -> dict[str, str]:
    """The settings above the header, or nothing if Stan did not write the file."""
    matches = map(SETTING.match, islice(lines_of(table.path), table.header_line))
    settings = {match[1]: match[2] for match in matches if match}
    return settings if "stan_version_major" in settings else {}


def is_diagnostic_file(path: Path) -> bool:
    """Whether the header ends in some variables, then their momenta, then their gradients."""
    header = next((line for line in lines_of(path) if not is_blank_or_comment(line)), "")
    variables = [name for name in header.strip().split(",") if not name.endswith("__")]
    first = variables[: len(variables) // 3]
    expected = [prefix + name for prefix in ("", "p_", "g_") for name in first]
    return header.startswith("lp__,") and bool(first) and variables == expected


def read_stan(table: TextTable, settings: dict[str, str], names: Names) -> DrawTable:
    """Read one chain without its warm-up, and refuse it if it is shorter than its settings say."""
    method = settings.get("method", "sample")
    if method == "optimize":
        raise InputError("this is the output of Stan's optimiser, which holds no draws")
    draws = replace(read_table(Table.of_text(table), names, first_index=1), kind="chains")
    if method == "variational":  # its first row is the approximation's mean
        return draws.sliced(slice(1, None))

    def count(name: str) -> int:
        return int(value) if (value := settings.get(name, "")).isdigit() else 0

    thin, warm_up = count("thin") or 1, 0
    if settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param":
        warm_up = _rows_before_marker(table)
        if warm_up == draws.size:  # there is no marker when adaptation is off
            warm_up = ceil((count("num_warmup") or count("warmup")) / thin)
    samples = count("num_samples")
    if "iter" in settings and "warmup" in settings:  # RStan's iter includes the warm-up.
        samples = count("iter") - count("warmup")
    if draws.size < (expected := warm_up + ceil(samples / thin)):
        raise InputError(f"it is truncated: it has {draws.size:,} of its {expected:,} rows")
    if "depth" in draws.stats and (deepest := count("max_depth") or count("max_treedepth")):
        draws.stats["depth_limited"] = draws.stats["depth"] >= deepest
    if warm_up >= draws.size:
        raise InputError("it holds warm-up only, and no draws")
    if warm_up:
        note = f"The {warm_up:,} saved warm-up draws of each chain were dropped."
        return replace(draws.sliced(slice(warm_up, None)), notes=(note,))
    return draws


def _rows_before_marker(table: TextTable) -> int:
    rows = islice(lines_of(table.path), table.header_line, None)
    before = takewhile(lambda line: not line.startswith("# Adaptation terminated"), rows)
    return sum(map(is_row, before))
