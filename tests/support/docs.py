"""The pages of the manual, and the examples on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEW_FAMILY = ROOT / "docs" / "adding-a-family.md"


def blocks(page):
    """Each block's language, the file that its first line names, and its text."""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        named = re.match(r"# (\S+\.(?:py|toml))\n", text)
        yield language, named and named[1], text
