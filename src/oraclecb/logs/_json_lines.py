"""Files with one JSON object a line, as tables."""

import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from oraclecb.logs._formats import FilePath, open_bytes
from oraclecb.logs._table import HEADER_KEY, Table


class JsonLinesTable(Table):
    """The columns are the members of all objects. Each value keeps its own type."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        names: dict[str, Any] = {}
        nested: set[str] = set()
        for _, record in self._records():
            names |= record
            nested.update(name for name, value in record.items() if type(value) in (list, dict))
        self.names, self.nested = list(names), nested

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with open_bytes(self._path) as file:
            for number, line in enumerate(file, 1):
                try:
                    text = line.decode("utf-8-sig")
                    if not text.strip():
                        continue
                    record = json.loads(text)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise ValueError(f"line {number} is not one JSON object: {cause}") from None
                if not isinstance(record, dict):
                    raise ValueError(f"line {number} is not a JSON object")
                if HEADER_KEY in record:
                    header = record.pop(HEADER_KEY)
                    if self.header not in (None, header):
                        raise ValueError(f"line {number} starts a log of other actions or bounds")
                    self.header = header
                    if not record:
                        continue
                yield number, record

    def rows(
        self, names: Sequence[str], numeric: Collection[str], ids: Collection[str]
    ) -> Iterator[Sequence[Any]]:
        return (tuple(map(record.get, names)) for _, record in self._records())

    def locate(self, row: int, name: str) -> tuple[str, Any]:
        number, record = next(itertools.islice(self._records(), row, None))
        return f"line {number}", record.get(name)
