"""Interactive lessons. Like a user's own code, they use only what closedform makes public."""

from pathlib import Path

NOTEBOOKS = sorted((Path(__file__).resolve().parent / "notebooks").glob("[0-9]*.py"))
