"""Finds the function behind a sampler's name."""

import re
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from closedform.errors import InputError, unknown
from closedform.validation.samplers.named import NAMED

type SamplerLike = str | Callable[..., Any]


def _spelling(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def checked_sampler(sampler: SamplerLike) -> SamplerLike:
    """The sampler under its usual name. One that cannot be loaded is refused here."""
    if callable(sampler):
        return sampler
    if not isinstance(sampler, str):
        raise InputError(f"a sampler is a name or a function, not {type(sampler).__name__}")
    if ":" in sampler:
        load_function(sampler)
        return sampler
    spellings = {_spelling(name): name for name in NAMED} | {
        "hmc": "hamiltonian-mc",
        "nutpie": "nuts",
    }
    if (name := spellings.get(_spelling(sampler))) is None:
        raise unknown("sampler", sampler, NAMED)
    if name == "numpyro" and find_spec("numpyro") is None:
        raise InputError("the sampler numpyro needs the extra: install closedform[numpyro]")
    return name


def is_built_in(sampler: SamplerLike) -> bool:
    """Whether the sampler is one of ours, and not the user's own code."""
    return isinstance(sampler, str) and sampler in NAMED


def name_of(sampler: SamplerLike) -> str:
    if isinstance(sampler, str):
        return sampler
    return getattr(sampler, "__name__", type(sampler).__name__)


def caveat_of(sampler: SamplerLike) -> str:
    """Why this sampler may fail with no bug, if there is such a reason."""
    return NAMED[sampler].caveat if isinstance(sampler, str) and sampler in NAMED else ""


def load_function(sampler: SamplerLike) -> Any:
    """The function behind a name, `module:function` or `path/to/file.py:function`."""
    if callable(sampler):
        return sampler
    if sampler in NAMED:
        module, _, name = NAMED[sampler].path.partition(":")
        return getattr(import_module(f"closedform.validation.samplers.{module}"), name)
    module, _, name = sampler.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = (folder / module).parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        function = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the sampler {sampler!r}: {error!r}") from error
    if not callable(function):
        raise InputError(f"the sampler {sampler!r} is not a function")
    return function
