"""Results as JSON."""

import json
import platform
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from math import isfinite
from typing import Any

import numpy as np

from closedform.validation.core.results import Exact, Report, Result

FORMAT = 1
GENERATOR = "closedform"
LIBRARIES = ("closedform", "pymc", "pytensor", "nutpie", "arviz", "numpy", "scipy", "numba")
KEPT_ELSEWHERE = ("call", "exact", "sketch", "seconds")


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a result depends on."""
    return {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}


def report_json(report: Report) -> str:
    """The text of results.json. Timings stand apart, so one seed gives the same `results`."""
    cases = {result.case: result.exact for result in report.results if result.exact}
    timings = [
        {
            "case": r.case,
            "sampler": r.sampler,
            "seconds": r.seconds,
            "ess_per_second": r.ess_per_second,
        }
        for r in report.results
    ]
    return _dumps(
        verdict=report.verdict,
        unfinished=report.unfinished,
        command=report.command,
        settings=report.settings,
        results=list(map(_result, report.results)),
        cases=list(cases.values()),
        timings=timings,
        versions=versions(),
    )


def exact_json(exact: Exact) -> str:
    """What `closedform exact --json` prints."""
    return _dumps(**_fields(exact))


def _dumps(**content: Any) -> str:
    whole = {"generator": GENERATOR, "format": FORMAT, **content}
    return json.dumps(_plain(whole), indent=1, allow_nan=False) + "\n"


def _result(result: Result) -> dict[str, Any]:
    kept = {key: value for key, value in _fields(result).items() if key not in KEPT_ELSEWHERE}
    return kept | {"summary": result.summary, "ess": result.ess, "r_hat": result.r_hat}


def _fields(record: Any) -> dict[str, Any]:
    saved = (field for field in fields(record) if field.metadata.get("in_json", True))
    return {field.name: getattr(record, field.name) for field in saved}


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(_fields(value)) if is_dataclass(value) else value
