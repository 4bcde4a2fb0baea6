"""Parquet files as tables."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from oraclecb.logs._duckdb import literal, query, source
from oraclecb.logs._formats import FilePath, is_gzipped, open_bytes
from oraclecb.logs._table import HEADER_KEY, Table


class ParquetTable(Table):
    """Columns keep their types, but times are read as seconds."""

    def __init__(self, path: FilePath) -> None:
        if is_gzipped(path):
            path = self._unpack(path)
        scan = f"read_parquet({source(path)}, hive_partitioning = false)"
        self._types = {name: kind for name, kind, *_ in query(f"DESCRIBE FROM {scan}")}
        self.names = list(self._types)
        self.nested = {
            name for name, kind in self._types.items() if kind.endswith(("]", "JSON"))
        } | {name for name, kind in self._types.items() if kind.startswith(("STRUCT", "MAP"))}
        self._scan = f"{scan} AS t({', '.join(f'c{at}' for at in range(len(self.names)))})"
        notes = f"parquet_kv_metadata({source(path)}) WHERE key = {literal(HEADER_KEY)}"
        for (text,) in query(f"SELECT value FROM {notes}"):
            self.header = json.loads(text)

    def _unpack(self, path: FilePath) -> str:
        """Parquet is read from its end, which gzip does not allow."""
        descriptor, unpacked = tempfile.mkstemp(".parquet")
        weakref.finalize(self, os.unlink, unpacked)
        with open(descriptor, "wb") as target, open_bytes(path) as file:
            shutil.copyfileobj(file, target)
        return unpacked

    def _value(self, name: str) -> str:
        column, kind = f"c{self.names.index(name)}", self._types[name]
        if name not in self.nested and kind.startswith(("TIME", "DATE", "INTERVAL")):
            return f"epoch({column})"
        is_text = kind in ("BLOB", "UUID")
        return f"{column}::VARCHAR" if is_text else column

    def rows(
        self, names: Sequence[str], numeric: Collection[str], ids: Collection[str]
    ) -> Iterator[Sequence[Any]]:
        rows = query(f"SELECT {', '.join(map(self._value, names)) or 'NULL'} FROM {self._scan}")
        encoded = [at for at, name in enumerate(names) if self._types[name] == "JSON"]
        return (_decoded(list(row), encoded) for row in rows) if encoded else rows

    def locate(self, row: int, name: str) -> tuple[str, Any]:
        [(value,)] = query(f"SELECT {self._value(name)} FROM {self._scan} LIMIT 1 OFFSET {row}")
        return f"row {row + 1}", value


def _decoded(row: list[Any], positions: list[int]) -> list[Any]:
    for at in positions:
        row[at] = json.loads(row[at] or "null")
    return row
