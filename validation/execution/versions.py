"""The versions that must agree before results from two places or times are pooled."""

from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from typing import Any

# With another version of any of these, the same seed may give other draws.
DECISIVE_PACKAGES = ("closedform", "pymc", "pytensor", "nutpie", "numba", "numpy", "scipy")


def decisive_versions() -> dict[str, str]:
    """This process's version of each package that the draws depend on."""
    return {name: version(name) for name in DECISIVE_PACKAGES}


def version_guard() -> Callable[[bytes], tuple[str, list[str], Any]]:
    """A function that runs a pickled task, unless its worker's versions differ from ours.

    It gives the worker's address, the differences, and the task's value. It goes with every task,
    because workers may join at any time. It is nested, and uses nothing from closedform, so that
    it is sent whole and runs on a worker that has another closedform or none.
    """
    ours = decisive_versions()

    def closedform_task(pickled: bytes) -> tuple[str, list[str], Any]:
        import cloudpickle
        import distributed

        differences = []
        for name, wanted in ours.items():
            try:
                if version(name) != wanted:
                    differences.append(f"{name} {version(name)} where this machine has {wanted}")
            except PackageNotFoundError:
                differences.append(f"no {name}")
        value = None if differences else cloudpickle.loads(pickled)()
        return distributed.get_worker().address, differences, value

    return closedform_task
