"""Write files and folders so that they appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a scratch path with `target`'s name, and move it into place if nothing fails."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, because a rename is atomic only within one file system.
    with tempfile.TemporaryDirectory(prefix=".entaudit-", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        draft.replace(target)
