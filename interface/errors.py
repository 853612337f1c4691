"""The two ways to end without a verdict."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A case, a file or an argument cannot be used. The message names the cause."""


class SamplerError(RuntimeError):
    """A sampler crashed, or returned something other than draws."""


class HungError(SamplerError):
    """A sampler is waiting for something that will never come."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names with commas between them, and a count of any past the first `most`."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, with the nearest that is."""
    from difflib import get_close_matches

    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {what} {name!r}.{hint} Choose from: {listed(choices) or 'none'}")


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's or a key's name before the message of any error in reading it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
