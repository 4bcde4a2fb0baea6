"""Writing a file so that it is either whole or as it was."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path beside `path`, which takes its place if the block succeeds."""
    # A symbolic link stays one, and its target is replaced.
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)} is not a regular file")
    draft = target.with_name(f".{os.urandom(6).hex()}.{target.name[-200:]}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        yield draft
        _flush(draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    # Not every file system can flush a directory.
    with contextlib.suppress(OSError):
        _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
