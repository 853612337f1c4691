"""Opens the lessons in a browser, or writes them out for Jupyter."""

import os
import runpy
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

from closedform.errors import InputError
from closedform.lessons import NOTEBOOKS
from closedform.validation.core.settings import check_count


def learn(export: str | None, port: int | None, open_browser: bool) -> None:
    """Serve the lessons until stopped, or write them into the folder `export`."""
    if find_spec("marimo") is None or find_spec("nbformat") is None:
        raise InputError("the lessons need the extra: install closedform[learn]")
    if export is not None:
        from closedform.cli.jupyter import export_notebooks

        for path in export_notebooks(NOTEBOOKS, Path(export)):
            print(path)
        return
    command = ["marimo", "run", "--host", "127.0.0.1", "--no-sandbox"]
    if port is not None:
        check_count("port", port, 1, 65535)
        command += ["--port", str(port)]
    command += [] if open_browser else ["--headless"]
    # In this process, the server cannot outlive the command, and no path has to be quoted.
    os.chdir(NOTEBOOKS[0].parent)
    os.environ["MARIMO_SERVER_SKIP_UPDATE_CHECK"] = "1"
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # marimo would turn our handler into status 1
    sys.argv = [*command, "."]
    runpy.run_module("marimo", run_name="__main__")
