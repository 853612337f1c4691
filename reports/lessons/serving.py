"""Opens the lessons in a browser, or writes them out for Jupyter."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from closedform.validation.errors import InputError
from closedform.validation.settings import check_count

NOTEBOOKS = sorted((Path(__file__).resolve().parent / "notebooks").glob("*.py"))


def learn(export: str | None, port: int | None, open_browser: bool) -> None:
    if find_spec("marimo") is None or find_spec("nbformat") is None:
        raise InputError("the lessons need the extra: install closedform[learn]")
    if export is not None:
        from closedform.reports.lessons.jupyter import export_notebooks

        for path in export_notebooks(NOTEBOOKS, Path(export)):
            print(path)
        return
    command = [sys.executable, "-m", "marimo", "run", "--host", "127.0.0.1", "--no-sandbox"]
    if port is not None:
        check_count("port", port, 1, 65535)
        command += ["--port", str(port)]
    command += [] if open_browser else ["--headless"]
    environment = os.environ | {
        "MARIMO_SERVER_SKIP_UPDATE_CHECK": "1",
        "MARIMO_ANCESTOR_PID": str(os.getpid()),  # marimo then stops if this process is killed
    }
    server = subprocess.run([*command, "."], cwd=NOTEBOOKS[0].parent, env=environment, check=False)
    if server.returncode != 0:
        raise SystemExit(server.returncode)  # marimo has said why
