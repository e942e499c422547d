"""Writing a file so that a kill or a power cut leaves all of it or none."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_MARK = "-new"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A private, empty file, which takes the path's place when the block ends."""
    descriptor, name = tempfile.mkstemp(prefix=path.name + DRAFT_MARK, dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield draft
            os.fsync(file)
        draft.replace(path)
        with suppress(OSError):  # Windows and some network disks cannot sync a folder.
            _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def copy_owner(model: Path, path: Path) -> None:
    """Only root may give a file away, but anyone may choose among their own groups."""
    status = model.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(AttributeError, OSError):  # Windows has no chown.
            os.chown(path, *owner)


def copy_permissions(model: Path, path: Path) -> None:
    copy_owner(model, path)
    path.chmod(stat.S_IMODE(model.stat().st_mode))


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
