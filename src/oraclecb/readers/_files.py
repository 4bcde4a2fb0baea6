"""Opening a file, and reading its text in blocks of whole records."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, Self, TypeVar, cast

import numpy as np

from oraclecb.data.columns import require_arrow
from oraclecb.data.stored import FilePath

T = TypeVar("T")

# Small enough for a block's features to stay in the cache between parsing and learning.
BLOCK_SIZE = 1 << 20
_HEAD_SIZE = 1 << 20
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
}


def compression_of(path: FilePath) -> str | None:
    """By its content. Brotli has no mark, so it goes by the name."""
    with open(path, "rb") as file:
        start = file.read(10)
    found = (name for name, mark in _COMPRESSIONS.items() if re.match(mark, start))
    return next(found, "brotli" if os.fspath(path).endswith(".br") else None)


def open_bytes(path: FilePath) -> IO[bytes]:
    """The content, unpacked if it is compressed."""
    if (compression := compression_of(path)) is None:
        return open(path, "rb")
    if compression == "gzip":
        # Vowpal Wabbit's logs often are, and need no extra.
        return cast(IO[bytes], gzip.open(path))
    return io.BufferedReader(require_arrow().input_stream(os.path.abspath(path), compression))


def open_text(path: FilePath, encoding: str, newline: str = "\n") -> IO[str]:
    """Bytes that do not decode become surrogates, for the reader to report with their line."""
    encoding = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(open_bytes(path), encoding, "surrogateescape", newline)


def head(path: FilePath, encoding: str) -> str:
    """The start of the text."""
    with open_text(path, encoding) as file:
        return file.read(_HEAD_SIZE) + file.readline(8 * _HEAD_SIZE)


class TooLong(ValueError):
    """A record passes the limit of `blocks`. The reader knows on which line its block starts."""

    def __init__(self, limit: int, before: bytes) -> None:
        super().__init__(f"passes the limit of {limit >> 20} MiB")
        self.lines_before = before.count(b"\n")

    def at(self, first_line: int) -> ValueError:
        return ValueError(f"line {first_line + self.lines_before} {self}")


class Utf8File:
    """A file's text in UTF-8. What does not decode stays invalid, for the reader to report."""

    def __init__(self, path: FilePath, encoding: str, has_lone_returns: bool = False) -> None:
        """With `has_lone_returns`, a carriage return alone ends a line too."""
        self._file: IO[Any]
        if encoding == "utf-8" and not has_lone_returns:
            with open_bytes(path) as file:
                mark = codecs.BOM_UTF8 * (file.read(3) == codecs.BOM_UTF8)
            self._file = open_bytes(path)
            self._file.read(len(mark))
        else:
            self._file = open_text(path, encoding, "" if has_lone_returns else "\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def readline(self, limit: int) -> bytes:
        return _encoded(self._file.readline(limit))

    def blocks(
        self, size: int, limit: int, goes_on: Callable[[bytes, bool], bool] | None = None
    ) -> Iterator[bytes]:
        """Whole lines, about `size` letters at a time.

        `goes_on(lines, its last answer)` says whether a record continues after these lines. A block
        ends all the same once that has added `limit` letters.
        """
        while start := _encoded(self._file.read(size)):
            parts, added, is_open = [start], 0, False
            while line := self.readline(limit):
                if len(line) >= limit:
                    raise TooLong(limit, b"".join(parts))
                if not added:
                    parts, line = [], start + line
                parts.append(line)
                added += len(line)
                is_open = goes_on is not None and goes_on(line, is_open)
                if not is_open or added > len(start) + limit:
                    break
            yield b"".join(parts)


def _encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")


def decoded(data: bytes) -> str:
    """With surrogates for the bytes that are not UTF-8."""
    return data.decode(errors="surrogateescape")


def count(data: bytes, letter: str) -> int:
    """Many times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(letter)))


def read_ahead(pieces: Iterator[T]) -> Iterator[T]:
    """Another thread makes each piece while the caller works on the one before."""
    # It registers hooks for forks, so a fork that loads the readers must not be what imports it.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, pieces, None)
        while (piece := coming.result()) is not None:
            coming = reader.submit(next, pieces, None)
            yield piece


@contextlib.contextmanager
def naming(name: FilePath | None) -> Iterator[None]:
    """Puts a file's name before any complaint about its content."""
    place = "" if name is None else f"{os.fspath(name)}: "
    try:
        yield
    except (EOFError, zlib.error, OSError) as error:
        # The system's own errors have a number, and the libraries' complaints none.
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{place}the data are damaged: {error}".strip()) from None
    except (ValueError, NotImplementedError) as error:
        raise ValueError(f"{place}{error}") from None
