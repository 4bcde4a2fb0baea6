"""Writing a file so that it is either whole or as it was."""

import contextlib
import functools
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from oraclecb import _platform

_DRAFT_PREFIX, _LOCK_NAME = ".oraclecb-draft-", ".oraclecb-lock"
# A younger draft may not be locked yet, or be locked by a machine that this one cannot see.
_SECONDS_OF_GRACE = 60


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path, which takes the place of `path` if the block succeeds."""
    # A symbolic link stays one, and its target is replaced.
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)} is not a regular file")
    _remove_abandoned_drafts(target.parent, os.getpid())
    folder = _platform.without_length_limit(target.with_name(_DRAFT_PREFIX + os.urandom(6).hex()))
    with _blaming(path):
        folder.mkdir(_platform.DRAFT_FOLDER_MODE)
    # Not every file system can lock a file or flush a directory.
    try:
        with (folder / _LOCK_NAME).open("wb") as lock:
            with contextlib.suppress(OSError):
                _platform.lock(lock.fileno())
            draft = folder / target.name
            with _blaming(path):
                draft.touch()
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield draft
            _platform.flush(draft)
            with _blaming(path):
                _platform.when_free(lambda: os.replace(draft, target))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        _platform.flush(target.parent)


@contextlib.contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """An error names the caller's path, and not the draft's."""
    try:
        yield
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None


@functools.lru_cache(1024)
def _remove_abandoned_drafts(parent: Path, process: int) -> None:
    """A killed writer's lock dies with it. Each process looks once, since folders can be large."""
    for folder in parent.glob(_DRAFT_PREFIX + "*"):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _SECONDS_OF_GRACE:
                with (folder / _LOCK_NAME).open("r+b") as lock:
                    _platform.lock(lock.fileno())
                shutil.rmtree(_platform.without_length_limit(folder))
