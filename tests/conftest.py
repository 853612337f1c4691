import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.seeds import rng_for

import closedform as cf
from closedform.analytic import families
from closedform.cli.main import execute

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
COMMAND = [sys.executable, "-m", "closedform"]


def program(name):
    """A missing program skips its tests on a laptop, and fails them in CI."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def exact_chains(posterior, rng, draws=1000, chains=4):
    """Exact draws, as a dictionary of (chain, draw, ...) arrays."""
    rows = posterior.sample(chains * draws, rng)
    return {name: x.reshape(chains, draws, *x.shape[1:]) for name, x in rows.items()}


def in_subprocess(*arguments, **options):
    """Run the command line in a process of its own."""
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


def python(code, **options):
    """Run a script from standard input, with no main guard."""
    done = subprocess.run(
        [sys.executable, "-"], input=code, capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that nobody picks a seed."""
    return rng_for(request.node.name)


@pytest.fixture
def seed(rng):
    return int(rng.integers(10**9))


@pytest.fixture(scope="session")
def cavendish():
    return cf.load_case("cavendish")


@pytest.fixture
def right(cavendish, rng):
    """4 × 1,000 exact draws for `cavendish`."""
    return {name: np.array(x) for name, x in exact_chains(cavendish.posterior, rng).items()}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = execute(list(map(str, arguments)))
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def add_family(tmp_path, monkeypatch):
    """Adds a family from the source of its two files, as if they were in their folders."""
    from closedform.models import families as models

    added = []

    def add(name, exact_source, model_source):
        stem = name.replace("-", "_")
        for package, source in [(families, exact_source), (models, model_source)]:
            (folder := tmp_path / package.__name__).mkdir()
            (folder / f"{stem}.py").write_text(source)
            monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
            added.append(f"{package.__name__}.{stem}")

    yield add
    for module in added:
        sys.modules.pop(module, None)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=flags)
