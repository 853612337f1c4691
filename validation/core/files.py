"""Writing a file so that it is either whole or as it was."""

import secrets
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write to a draft beside `path`, and then rename it."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
