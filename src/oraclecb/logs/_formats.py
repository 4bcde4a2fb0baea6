"""Opening a file, and telling its format from its first bytes."""

import contextlib
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from typing import IO, TypeAlias, cast

FilePath: TypeAlias = str | os.PathLike[str]

FORMATS = "csv", "tsv", "parquet", "jsonl", "cb", "cb_adf", "dsjson"
_HEAD_BYTES = 1 << 20
_VW_LINE = re.compile(r"\s*((shared\b|\d+[:\s]|')[^|,;]*|\d+)?\|")
_VW_LABEL = re.compile(r"[^|]*?\b(\d+):[^\s:|]+:")
_DSJSON_MEMBER = re.compile(r'"(_multi|_label_cost|_labelIndex|_skipLearn)"\s*:')


def is_gzipped(path: FilePath) -> bool:
    """By its content, whatever its name."""
    with open(path, "rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: FilePath) -> IO[bytes]:
    """The content, unpacked if it is gzipped."""
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else open(path, "rb")


def head(path: FilePath) -> str:
    """The start of the text. Bytes that are not UTF-8 are left for the reader to report."""
    with open_bytes(path) as file:
        return file.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")


@contextlib.contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Puts the file's name before any complaint about its content."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{os.fspath(path)}: the gzip data are damaged: {error}") from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def format_of(path: FilePath, given: str | None = None) -> str:
    """One of `FORMATS`. "csv" stands for any delimiter."""
    if given is not None and given not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {given!r}")
    if os.path.exists(os.fspath(path)) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise ValueError("not a regular file; it has to be read more than once")
    text = head(path).lstrip()
    if given is not None:
        return given
    if not text:
        raise ValueError("the file is empty")
    if text.startswith("PAR1") and "\0" in text:
        return "parquet"
    if text.startswith("PK\x03\x04"):
        raise ValueError("this is a workbook or a zip archive; save the table as CSV")
    if "\0" in text[:4096]:
        raise ValueError("this is neither Parquet nor UTF-8 text; save it as UTF-8")
    if re.match(r"\[\s*[{\]]", text):
        raise ValueError("this is a JSON array; write JSON Lines, with one object a line")
    if text.startswith("{"):
        is_dsjson = _DSJSON_MEMBER.search(text) and re.search(r'"c"\s*:|"_label_cost"', text)
        return "dsjson" if is_dsjson and '"_oraclecb"' not in text else "jsonl"
    if _VW_LINE.match(text.partition("\n")[0]):
        return "cb_adf" if _has_multiline_events(text) else "cb"
    return "csv"


def _has_multiline_events(text: str) -> bool:
    if re.search(r"^[ \t]*shared\b", text, re.MULTILINE):
        return True
    blocks = [block.splitlines() for block in re.split(r"\n\s*\n", text)]
    labels = [[found[1] for found in map(_VW_LABEL.match, block) if found] for block in blocks]
    if any(len(ids) > 1 for ids in labels) or all(len(block) < 2 for block in blocks):
        return False
    # Without a blank line, only the id 0 tells, which "cb" does not have.
    return sum(map(bool, blocks)) > 1 or labels[0] == ["0"] or bool(blocks[1:] and labels[0])
