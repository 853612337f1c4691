"""A sampler in any language: a program that asks for densities and gives draws, a line at a time.

docs/other-languages.md defines the protocol. A change that an existing program could notice needs
a new `VERSION`.
"""

import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from closedform.analytic.arrays import Array
from closedform.errors import InputError
from closedform.models.target import Target
from closedform.validation.samplers.pipes import Pipes, connected_to
from closedform.validation.samplers.protocol import integer_seed

PREFIX = "exec:"
VERSION = 1
KEYWORDS = (b"density", b"gradient", b"draw")
BYTES_PER_WORD = 512  # C's "%f" writes the largest double in 317 characters.
QUOTED_BYTES = 80
# Java and JavaScript read only these spellings, and C, R, Julia, Rust and Python read them too.
NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}


@dataclass(frozen=True)
class Program:
    """A command, which is a `ChainFunction`: it is started afresh for each chain."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, sampler: str) -> Self:
        """From `exec:COMMAND`. Quotes group words as in a shell, and nothing else is special.

        Raises
        ------
        InputError
            If the command is malformed, or its program cannot be found.
        """
        problem = f"cannot run the sampler {sampler!r}"
        if sys.platform == "win32":
            raise InputError(f"{problem}: exec: needs Linux or macOS. On Windows, use WSL")
        try:
            words = shlex.split(sampler.removeprefix(PREFIX))
        except ValueError as error:
            raise InputError(f"{problem}: {str(error).lower()}") from None
        if not words or "\0" in sampler:
            raise InputError(f"{problem}: give a command, as in exec:./my-sampler")
        if not shutil.which(words[0]):
            raise InputError(f"{problem}: {_why_not_found(words[0])}")
        return cls(tuple(words))

    @property
    def files(self) -> list[Path]:
        """The program, and any arguments that are files, such as an interpreter's script."""
        named = [shutil.which(self.words[0]) or self.words[0], *self.words[1:]]
        return [Path(word) for word in named if _is_file(word)]

    def __call__(self, target: Target, draws: int, rng: np.random.Generator) -> Array:
        """Run the program for one chain, or raise a `SamplerError` that says what it did wrong."""
        chain = np.empty((draws, target.dim))
        with connected_to(self.words, BYTES_PER_WORD * (target.dim + 1)) as pipes:
            pipes.send(
                f"closedform {VERSION}\ndim {target.dim}\ndraws {draws}\n"
                f"seed {integer_seed(rng)}\nstart {_as_line(target.start)}"
            )
            for given in range(draws):
                if (point := _next_draw(pipes, target)) is None:
                    raise pipes.error(f"ended after {given:,} of its {draws:,} draws")
                chain[given] = point
            pipes.close_input()
            if (line := pipes.receive()) is not None:
                raise pipes.error(f"wrote {_quoted(line)} after the last of its {draws:,} draws")
        return chain


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # An argument can be too long to be a name.
        return False


def _why_not_found(name: str) -> str:
    if not _is_file(name):
        return f"there is no program {name!r}" + ("" if "/" in name else " on the PATH")
    if "/" not in name:
        return f"{name!r} is not on the PATH. For the file in this folder, write ./{name}"
    return f"{name!r} is not executable. Use chmod +x, or put its interpreter first"


def _next_draw(pipes: Pipes, target: Target) -> Array | None:
    """Answer the program until it gives a draw. None means that it has ended."""
    while (line := pipes.receive()) is not None:
        try:
            keyword, point = _parsed(line, target.dim)
        except ValueError as error:
            raise pipes.error(f"wrote {_quoted(line)}, {error}") from None
        if keyword == b"draw":
            return point
        pipes.send(_as_line(_answer(target, point, with_gradient=keyword == b"gradient")))
    return None


def _parsed(line: bytes, dim: int) -> tuple[bytes, Array]:
    keyword, *words = line.split() or [b""]
    if keyword not in KEYWORDS:
        raise ValueError(
            "but a line must begin with density, gradient or draw. Messages go to standard error"
        )
    if len(words) != dim:
        raise ValueError(f"whose count of numbers is {len(words):,} where dim is {dim:,}")
    try:
        return keyword, np.array([float(word) for word in words])
    except ValueError:
        raise ValueError("which has something other than a decimal number") from None


def _answer(target: Target, point: Array, with_gradient: bool) -> list[float]:
    if not np.isfinite(point).all():  # A trajectory diverged, which a model need not allow for.
        return [-np.inf, *[np.nan] * (target.dim if with_gradient else 0)]
    if not with_gradient:
        return [target.log_density(point)]
    value, gradient = target.log_density_and_gradient(point)
    return [value, *gradient]


def _as_line(numbers: Iterable[float]) -> str:
    """A float's `repr` is the shortest text that reads back as the very same number."""
    words = (repr(float(number)) for number in numbers)
    return " ".join(NOT_FINITE.get(word, word) for word in words) + "\n"


def _quoted(line: bytes) -> str:
    cut = "..." if len(line) > QUOTED_BYTES else ""
    return repr(line[:QUOTED_BYTES].decode(errors="replace") + cut)
