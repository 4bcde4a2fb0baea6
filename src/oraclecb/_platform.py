"""All that differs between operating systems. No other module tells one from another."""

import contextlib
import errno
import io
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

if sys.platform == "win32":
    import msvcrt

    # Any other mode gives the files in a folder an access list of their own, which they keep.
    DRAFT_FOLDER_MODE = 0o777
    # How long to wait for a reader or a virus scanner, against how soon a lasting refusal shows.
    _SECONDS_OF_PATIENCE, _SECONDS_BETWEEN_TRIES = 5, 0.002

    def on_fork(**hooks: Callable[[], object]) -> None:
        """Windows has no forks."""

    def lock(descriptor: int) -> None:
        """Hold a file until it is closed. Raises OSError if another has it."""
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def flush(path: Path) -> None:
        """Put a file on the disk. Raises OSError for a folder."""
        # Opening it as text would cut off a last byte of 0x1a, as a mark of its end.
        _flush(path, os.O_RDWR | os.O_BINARY)

    def when_free(call: Callable[[], T]) -> T:
        """Windows neither replaces a file that is open, nor opens one that is being replaced."""
        deadline = time.monotonic() + _SECONDS_OF_PATIENCE
        while True:
            try:
                return call()
            except PermissionError as error:
                if time.monotonic() > deadline or os.path.isdir(error.filename):
                    raise
            time.sleep(_SECONDS_BETWEEN_TRIES)

    def without_length_limit(path: Path) -> Path:
        """An absolute path in the form that may pass 260 letters."""
        text = str(path)
        if text.startswith(("\\\\?\\", "\\\\.\\")):
            return path
        return Path("\\\\?\\" + ("UNC" + text[1:] if text.startswith("\\\\") else text))

    def read_at(descriptor: int, size: int, start: int) -> bytes:
        """For one thread at a time."""
        os.lseek(descriptor, start, os.SEEK_SET)
        return os.read(descriptor, size)

    def write_at(descriptor: int, data: bytes, start: int) -> int:
        """For one thread at a time."""
        os.lseek(descriptor, start, os.SEEK_SET)
        return os.write(descriptor, data)

    def prepare_output() -> None:
        """Make a redirected stream hold what a file would, whatever the code page."""
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")

    def is_closed_pipe(error: OSError) -> bool:
        """Whether the reader of the output has left."""
        return error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None

else:
    import fcntl

    DRAFT_FOLDER_MODE = 0o700
    on_fork = os.register_at_fork
    # A forked child shares its parent's position in a file, which these leave alone.
    read_at, write_at = os.pread, os.pwrite

    def lock(descriptor: int) -> None:
        """Hold a file until it is closed. Raises OSError if another has it."""
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def flush(path: Path) -> None:
        """Put a file, or a folder's names, on the disk."""
        _flush(path, os.O_RDONLY)

    def when_free(call: Callable[[], T]) -> T:
        """A file that is open can be replaced."""
        return call()

    def without_length_limit(path: Path) -> Path:
        """No path comes near it."""
        return path

    def prepare_output() -> None:
        """The locale's encoding is the one that other programs expect."""

    def is_closed_pipe(error: OSError) -> bool:
        """Whether the reader of the output has left."""
        return error.errno == errno.EPIPE


def _flush(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def usable_cores() -> int:
    """How many cores this process may keep busy."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    # A container may see more cores than its quota lets it use.
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max", "rb") as limit:
        quota, period = map(int, limit.read().split())
        return min(cores, math.ceil(quota / period))
    return cores
