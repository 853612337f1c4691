"""The cases, families and samplers that have names."""

import json

from closedform.analytic.families import family_descriptions
from closedform.validation.cases import builtin_cases
from closedform.validation.samplers.named import BROKEN, METHODS, NAMED, REFERENCES


def listing(as_json: bool) -> str:
    """What `closedform list` prints."""
    return _as_json() if as_json else _as_text()


def _as_json() -> str:
    families = family_descriptions()
    content = {
        "cases": [case._asdict() | {"default": case.by_default} for case in builtin_cases()],
        "families": [{"name": name, "description": text} for name, text in families.items()],
        "samplers": [{"name": name, "description": s.description} for name, s in NAMED.items()],
    }
    return json.dumps(content, indent=1)


def _as_text() -> str:
    cases = builtin_cases()

    def rows(is_default: bool, is_hard: bool) -> list[tuple[str, ...]]:
        chosen = (c for c in cases if (c.by_default, c.hard) == (is_default, is_hard))
        return [(case.name, case.family, case.description) for case in chosen]

    sections: dict[str, list[tuple[str, ...]]] = {
        "Cases in the default run": rows(is_default=True, is_hard=False),
        "Cases that `run --all` adds": rows(is_default=False, is_hard=False),
        "Hard cases, which run only by name": rows(is_default=False, is_hard=True),
        "Families": list(family_descriptions().items()),
        "Samplers": [(name, s.description) for name, s in METHODS.items()],
        "Reference samplers": [(name, s.description) for name, s in REFERENCES.items()],
        "Broken samplers, each with a case that it fails": [
            (name, s.exposed_by[0], s.description) for name, s in BROKEN.items()
        ],
    }
    return "\n\n".join(f"{title}\n{_aligned(table)}" for title, table in sections.items())


def _aligned(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
