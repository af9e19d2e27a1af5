"""Write files and folders so that they appear whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def is_vacant(folder: Path) -> bool:
    """Whether nothing, or only an empty folder, is there."""
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether `path` is one of these existing files, under whatever name."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a scratch path with `target`'s name, and move it into place if nothing fails."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, because a rename is atomic only within one file system.
    with tempfile.TemporaryDirectory(prefix=".entaudit-", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        draft.replace(target)
