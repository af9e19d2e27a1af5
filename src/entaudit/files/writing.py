"""Write files and folders so that they appear whole or not at all, and replace nobody's work."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from entaudit.errors import EntauditError, InputError

SCRATCH_PREFIX = ".entaudit-"
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_PRIVATE_FOLDER = re.compile(rf"{re.escape(SCRATCH_PREFIX)}\w+[/\\]work[/\\]")


def is_vacant(folder: Path) -> bool:
    """Whether nothing, or only an empty folder, is there."""
    if not folder.is_dir():
        return not folder.exists()
    return all(entry.name.startswith(SCRATCH_PREFIX) for entry in folder.iterdir())


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether `path` is one of these existing files, under whatever name."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A private folder for the time being. Those that killed commands left there are removed.

    A failure to write in it names `parent`, since the folder itself is gone when the user looks.
    """
    parent = parent or Path(tempfile.gettempdir())
    with _private_folder(parent) as work, _naming(parent, work):
        yield work


@contextmanager
def staged(target: Path, *, merge: bool = False) -> Iterator[Path]:
    """Yield a scratch path with `target`'s name, and move it into place if nothing fails.

    A folder takes only a vacant place, unless it is to `merge` with what is there.
    """
    # A folder that exists is filled: someone may be in it, and Windows cannot rename onto it.
    fill = target.is_dir()
    with (
        _parents_of(target),
        # On the target's file system, because only there is a rename atomic.
        _private_folder(target if fill else target.parent) as work,
        _naming(target.parent, work),
    ):
        draft = work / (target.name or "draft")
        with _naming(target, draft):
            yield draft
        if not draft.is_dir():
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        elif fill:
            _fill(target, draft, merge)
        else:
            _move_folder(draft, target)


def full_disk_in(message: str) -> OSError | None:
    """The error that a library's message stands for, if it says that a file found no room."""
    for code in _NO_ROOM:
        if os.strerror(code) in message:
            file = re.search(r'file \\?"(.+?)\\?"', message)
            return OSError(code, os.strerror(code), file[1] if file else None)
    return None


def _move_folder(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError:
        if target.exists():
            raise _taken(target) from None
        raise


def _fill(target: Path, draft: Path, merge: bool) -> None:
    """Move a folder's entries into another. Of two commands that do so at once, one fails."""
    from filelock import FileLock

    lock = target / f"{SCRATCH_PREFIX}lock"
    try:
        with FileLock(lock):
            if not (merge or is_vacant(target)):
                raise _taken(target)
            target.chmod(target.stat().st_mode & (draft.stat().st_mode | 0o7000))
            for entry in sorted(draft.iterdir(), reverse=True):
                entry.replace(target / entry.name)
    finally:
        with suppress(OSError):
            lock.unlink()


def _taken(target: Path) -> InputError:
    return InputError(
        target,
        "another command has just created this, and it is left as it is. Choose another name.",
    )


@contextmanager
def _private_folder(parent: Path) -> Iterator[Path]:
    from filelock import FileLock

    # A command holds its lock from before `work` exists until it ends, however it ends.
    for work in parent.glob(f"{SCRATCH_PREFIX}*/work"):
        with suppress(OSError):
            with FileLock(work.with_name("lock"), blocking=False):
                pass
            # Its owner may be removing it too, and taking the lock may have brought it back.
            shutil.rmtree(work.parent, ignore_errors=True)
    with ExitStack() as stack:
        try:
            folder = tempfile.TemporaryDirectory(
                prefix=SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True
            )
            name = stack.enter_context(folder)
            stack.enter_context(FileLock(Path(name, "lock")))
            (work := Path(name, "work")).mkdir()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(parent)) from None
        yield work


@contextmanager
def _parents_of(target: Path) -> Iterator[None]:
    """Create the folders above `target`, and remove them again if it cannot be written."""
    missing = [folder for folder in target.parents if not folder.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def _naming(shown: Path, hidden: Path) -> Iterator[None]:
    """Make a failure to write name the place that the user knows, and not a scratch path.

    What lies in `hidden` is on its way to the same place in `shown`. A full disk names no file.
    """

    def known(text: str) -> str:
        for spelling in (hidden.absolute(), hidden):
            before, found, within = text.partition(str(spelling))
            if found:
                return f"{before}{shown}{_PRIVATE_FOLDER.sub('', within)}"
        return text

    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in _NO_ROOM:
            error.filename = str(shown)
        elif error.filename is not None:
            error.filename = known(str(error.filename))
        raise
    except InputError as error:
        if known(str(error.path)) != str(error.path):
            error.path = Path(known(str(error.path)))
        raise
    except EntauditError as error:
        error.args = (known(str(error)),)
        raise


def check_replaceable(
    target: Path, force: bool = False, known: Callable[[str], bool] | None = None
) -> None:
    """The one rule: a file gives way if it is empty, if its digest is `known`, or by `force`."""
    parent = target.resolve().parent
    in_audit = (parent / "audit.sqlite").exists() and ".sqlite" in target.name
    if in_audit or (parent / "snapshot.json").exists():
        raise InputError(target, "this place belongs to an audit. Write elsewhere.")
    if target.is_dir():
        raise InputError(target, "this is a folder. Name a file.")
    if force or not target.exists() or not target.stat().st_size:
        return
    if known is None or not known(digest(target)):
        raise InputError(
            target,
            "this file exists, and may hold work that is nowhere else. "
            "Write elsewhere, or give `force` to replace it.",
        )


@contextmanager
def replacing(
    target: Path, force: bool = False, known: Callable[[str], bool] | None = None
) -> Iterator[Path]:
    """`staged` for a file that a user named. Writing the same bytes again loses nothing."""
    check_replaceable(target, force=True)
    with staged(target) as draft:
        yield draft
        check_replaceable(target, force, _or_same(known, draft))


@contextmanager
def replacing_in(
    folder: Path, force: bool, known: Callable[[str], bool] | None = None
) -> Iterator[Path]:
    """`replacing` for many files, all or none: those of the scratch folder move to `folder`."""
    with (
        _parents_of(folder),
        _private_folder(folder if folder.is_dir() else folder.parent) as drafts,
        _naming(folder, drafts),
    ):
        yield drafts
        moves = {d: folder / d.relative_to(drafts) for d in drafts.rglob("*") if d.is_file()}
        for draft, target in moves.items():
            check_replaceable(target, force, _or_same(known, draft))
        for draft, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def _or_same(known: Callable[[str], bool] | None, draft: Path) -> Callable[[str], bool]:
    return lambda old: bool(known and known(old)) or old == digest(draft)
