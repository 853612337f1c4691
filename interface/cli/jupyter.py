"""Turns a marimo lesson into a Jupyter notebook that needs no marimo.

Each control becomes a plain variable to edit, and each hidden answer a <details> element.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import dedent
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from closedform.errors import InputError, naming
from closedform.validation.core.files import write_atomically

HIDDEN = re.compile(r"/// details \| (.*?)\n(.*?)///", re.DOTALL)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def export_notebooks(lessons: Sequence[Path], folder: Path) -> list[Path]:
    """These are for editing, so one that differs from its fresh copy is never replaced."""
    contents = {folder / f"{lesson.stem}.ipynb": _notebook(lesson) for lesson in lessons}
    with naming(f"cannot export to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"its {path.name} has changes. Move it, or use another folder")
        for path, content in contents.items():
            write_atomically(path, content)
    return list(contents)


def _notebook(lesson: Path) -> bytes:
    source = lesson.read_text(encoding="utf-8")
    blocks = [n.body for n in ast.parse(source).body if isinstance(n, ast.With | ast.FunctionDef)]
    cells = [_cell(block, source, f"cell-{number}") for number, block in enumerate(blocks)]
    notebook = new_notebook(
        cells=[cell for cell in cells if cell.source], metadata={"kernelspec": KERNEL}
    )
    return str(nbformat.writes(notebook) + "\n").encode()


def _cell(block: list[ast.stmt], source: str, name: str) -> Any:
    match block[0]:
        case ast.Expr(ast.Call(ast.Attribute(attr="md"), [ast.Constant(str(text))])):
            text = HIDDEN.sub(r"<details><summary>\1</summary>\n\n\2\n</details>", dedent(text))
            return new_markdown_cell(text.strip(), id=name)
    code = "\n".join(_statements(block, source))
    return new_code_cell(re.sub(r"\.value\b", "", code), id=name)


def _statements(block: list[ast.stmt], source: str) -> Iterator[str]:
    for statement in block:
        text = dedent(ast.get_source_segment(source, statement, padded=True) or "")
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call() as call) if "mo.ui." in text:
                options = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
                choices = options.get("steps") or " to ".join(map(ast.unparse, call.args[:2]))
                hint = ": ".join(filter(None, [options["label"].strip("'"), choices]))
                yield f"{name} = {options['value']}  # {hint}"
            case ast.With() if text.startswith("with mo."):
                yield from _statements(statement.body, source)
            case ast.Return():
                pass
            case _ if not re.search(r"\bmo\b", text):
                yield text
