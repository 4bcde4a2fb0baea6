"""Delimited text as a table."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from oraclecb import _core
from oraclecb.data.columns import to_numpy
from oraclecb.data.contexts import FeatureTable
from oraclecb.readers import _cell_types as cell
from oraclecb.readers import _files
from oraclecb.readers._cell_values import empty_as_null, trimmed, values
from oraclecb.readers._column_types import Ambiguous, ColumnType, ColumnTypes
from oraclecb.readers._csv_layout import find_layout
from oraclecb.readers._options import Options
from oraclecb.readers._table import TableFile

_LONGEST_LINE = 1 << 24
# Each column of each block costs about as much as this many characters, so wide tables take more.
_BLOCK_SIZE_A_COLUMN = 1 << 12
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Block(NamedTuple):
    data: bytes
    first_line: int
    lines: int


class CsvTable(TableFile):
    """Arrow splits the cells, and `types` settles what they mean."""

    def __init__(self, path: str, options: Options, types: ColumnTypes) -> None:
        super().__init__(options)
        self._path, self._types = path, types
        delimiters = "\t" if options.format == "tsv" else ",;\t|"
        self._layout = find_layout(_files.head(path, options.encoding), delimiters)
        self.names, self.nested = self._layout.names, self._layout.nested
        self._position = {name: at for at, name in enumerate(self.names)}
        self._uses: dict[str, str] = {}
        self._is_guess = False
        self._gap: int | None = None  # the first line of only empty cells

    def _prepare(self, uses: Mapping[str, str], guess: bool) -> None:
        self._uses, self._is_guess = dict(uses), guess
        for _, cells in itertools.islice(self._columns(self._uses), 1 if guess else None):
            self._types.observe(cells)

    def _pieces(self, names: list[str]) -> Iterator[FeatureTable]:
        settled = self._settled()
        for at, (rows, cells) in enumerate(self._columns(names)):
            if self._is_guess and at:
                self._types.observe(cells)
                guessed, settled = settled, self._settled()
                if not all(settled[name].agrees_with(guessed[name]) for name in settled):
                    raise ValueError("later rows give a column another type")
            columns = {
                name: values(cells[name], settled[name], self._types.cell_types(name))
                for name in names
            }
            yield FeatureTable(columns, rows)

    def _settled(self) -> dict[str, ColumnType]:
        try:
            return self._types.settle(self._uses, self._layout.delimiter)
        except Ambiguous as doubt:
            if (found := self._first(doubt.name, doubt.types)) is None:
                raise
            holds = f"the column {doubt.name!r} holds {found[1]!r:.80}"
            raise ValueError(f"{found[0]}: {holds}, which {doubt.problem}") from None

    def notes(self) -> list[str]:
        notes = []
        for name, column in self._settled().items():
            if column.kind == "mixed" and (found := self._first(name, cell.WORD)):
                notes.append(
                    f"the column {name!r} is read as numbers, but words such as {found[1]!r:.80} "
                    f"on {found[0]} as categories"
                )
        return notes

    def _first(self, name: str, types: int) -> tuple[str, Any] | None:
        """The place and the text of the column's first cell of these types."""
        start = 0
        for rows, cells in self._columns([name], is_search=True):
            if (found := cell.cell_types([cells[name]])[0] & types > 0).any():
                return self.locate(start + int(found.argmax()), name)
            start += rows
        return None

    def _locate(self, row: int, name: str) -> tuple[str, Any]:
        for block in self._blocks():
            if row < (rows := self._split(block, is_search=True).num_rows):
                filled = (each for each in self._records(block) if _is_row(each[1]))
                line, cells = next(itertools.islice(filled, row, None))
                return f"line {line}", cells[self._position[name]].strip()
            row -= rows
        raise ValueError("the file changed while it was read")

    def _columns(
        self, names: Collection[str], is_search: bool = False
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each block's number of rows, and the cells of these columns."""
        if not is_search:
            self.malformed.count = 0
        padding = b' "' if self._layout.delimiter == "\t" else b' "\t'
        for block in self._blocks():
            if (table := self._split(block, is_search)).num_rows:
                columns = {name: table.column(self._position[name]).chunk(0) for name in names}
                pads = any(each in block.data for each in padding) or not block.data.isascii()
                tidy = trimmed if pads else empty_as_null
                yield table.num_rows, {name: tidy(cells) for name, cells in columns.items()}

    def _blocks(self) -> Iterator[_Block]:
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
        size = max(_files.BLOCK_SIZE, _BLOCK_SIZE_A_COLUMN * len(self.names))
        with _files.Utf8File(
            self._path, self._options.encoding, self._layout.has_lone_returns
        ) as file:
            for _ in range(self._layout.header_lines):
                file.readline(_LONGEST_LINE)
            line = self._layout.header_lines + 1
            try:
                for data in file.blocks(size, _LONGEST_LINE, _ends_in_quotes):
                    yield _Block(data, line, lines := _count_lines(data))
                    line += lines
            except _files.TooLong as error:
                raise error.at(line) from None

    def _split(self, block: _Block, is_search: bool) -> Any:
        """An Arrow table of strings, or of their values where a column has a plain type.

        A search for a line gets only strings, and passes over malformed records.
        """
        numbers = {} if is_search else self._plain_types(block)
        for types in [numbers, {}] if numbers else [numbers]:
            with contextlib.suppress(pa.ArrowInvalid):
                table = self._parse(block.data, self._layout.delimiter, types)
                if any(_has_long_integers(table.column(name).chunk(0)) for name in types):
                    continue
                if not self._is_regular(block, table, bool(types)):
                    break
                self._note_row(block.first_line)
                return table
        # Arrow neither names a faulty line, nor passes over empty rows or spaces before quotes.
        tidy = io.StringIO()
        writer = csv.writer(tidy, quoting=csv.QUOTE_ALL)
        for line, cells in self._records(block):
            if isinstance(cells, str):
                if not is_search:
                    self.malformed.add(f"line {line}{cells}")
            elif _is_row(cells):
                self._note_row(line)
                writer.writerow(cells)
            elif max(len(cells), 1) == len(self.names):
                self._gap = self._gap or line
        return self._parse(tidy.getvalue().encode() or b"\n", ",", {})

    def _plain_types(self, block: _Block) -> dict[str, Any]:
        """The types of the columns that Arrow can be left to convert, which saves a third."""
        types = {}
        for name, use in self._uses.items():
            kind = None if use == "category" else self._types.plain_type(name)
            # An id that is a date stays text.
            if kind is not None and (use != "id" or kind == pa.int64()):
                types[name] = kind
        if pa.int64() in types.values() and _core.has_padded_cells(
            block.data, self._layout.delimiter
        ):
            return {name: kind for name, kind in types.items() if kind != pa.int64()}
        return types

    def _note_row(self, line: int) -> None:
        if self._gap is not None and self._gap < line:
            self.hollow_line = self._gap

    def _parse(self, data: bytes, delimiter: str, numbers: dict[str, Any]) -> Any:
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=self.names
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=b'"' in data),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(self.names, pa.string()) | numbers,
                null_values=["", *cell.NULLS],
                true_values=["true", "True", "TRUE"],
                false_values=["false", "False", "FALSE"],
            ),
        ).combine_chunks()

    def _is_regular(self, block: _Block, table: Any, has_numbers: bool) -> bool:
        """Whether each line is one row with something in it, and its quotes are in their places."""
        data = block.data
        if table.num_rows != block.lines or (table.num_rows and _may_be_hollow(table)):
            return False
        # A column of numbers would have refused a repeated header.
        if not has_numbers and self._layout.header_text.encode() in data:
            return False
        if not (data.isascii() or _is_utf8(data)):
            return False
        if b'"' not in data:
            return True
        letters = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(letters == ord('"'))
        padded = f'(^|[{self._layout.delimiter}\r\n]) +"'.encode()
        has_padding = (letters[quotes - 1] == ord(" ")).any() and re.search(padded, data)
        return not (has_padding or len(quotes) % 2)

    def _records(self, block: _Block) -> Iterator[tuple[int, list[str] | str]]:
        """Each record's first line, and its cells or what is wrong with it."""
        delimiter, width = self._layout.delimiter, len(self.names)
        # The strict reader allows no space between a closing quote and the delimiter.
        text = re.sub(
            rf'("[^"]*+")(?: ++(?=[{delimiter}\r\n]|$))?', r"\1", _files.decoded(block.data)
        )
        lines, at = io.StringIO(text, newline="").readlines(), 0
        while at < len(lines):
            start, rest = at, map(lines.__getitem__, range(at, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    joined, line = "".join(cells), block.first_line + at
                    # Writers of TSV seldom quote, so this is rows between two stray quotes.
                    if delimiter == "\t" and start + reader.line_num > at + 1 and "\t" in joined:
                        raise csv.Error("a quoted cell holds tabs and line breaks")
                    at = start + reader.line_num
                    if not joined.isascii() and _SURROGATE.search(joined):
                        yield line, f" {self._undecodable}"
                    elif joined.strip() and len(cells) != width:
                        yield line, f" has {len(cells)} fields, but the header has {width}"
                    # Files that were joined end to end repeat their header.
                    elif width == 1 or cells != self._layout.header_cells:
                        yield line, cells
            except csv.Error as error:
                yield block.first_line + at, f": {error}; is a quote left open?"
                at += 1


def _count_lines(data: bytes) -> int:
    """Each ends in a line feed, a carriage return, both, or the end of the data."""
    lines = _files.count(data, "\n") + (not data.endswith(b"\n"))
    if b"\r" in data:
        letters = np.frombuffer(data, np.uint8)
        lines += int(np.count_nonzero((letters[:-1] == ord("\r")) & (letters[1:] != ord("\n"))))
    return lines


def _has_long_integers(cells: Any) -> bool:
    integers = to_numpy(cells, np.int64, 0) if cells.type == pa.int64() else np.zeros(0)
    return bool(integers.size) and not -1e15 < integers.min() <= integers.max() < 1e15


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _is_row(cells: list[str] | str) -> bool:
    return isinstance(cells, list) and bool("".join(cells).strip())


def _ends_in_quotes(lines: bytes, began_in_quotes: bool) -> bool:
    return began_in_quotes != (b'"' in lines and _files.count(lines, '"') % 2 == 1)


def _may_be_hollow(table: Any) -> bool:
    """False as soon as one column has something in every row."""
    return all(trimmed(table.column(at).chunk(0)).null_count for at in range(table.num_columns))
