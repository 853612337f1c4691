"""For tests of what we assume about a library's undocumented parts."""

from contextlib import contextmanager

import pytest


@contextmanager
def assuming_in(file, assumption):
    """Turn any error into a failure that names the assumption, and the file that relies on it."""
    try:
        yield
    except Exception as error:
        pytest.fail(f"It is no longer true that {assumption} ({error!r}). Update {file}.")
