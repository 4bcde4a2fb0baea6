# Tables as rows of named features.

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from cython.operator cimport dereference
from libc.stdint cimport uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector

from oraclecb._cpp.formats.arrow_column cimport ArrowArray, ArrowColumn, ArrowSchema
from oraclecb._cpp.formats.padded_cells cimport native_has_padded_cells

import numpy as np

from oraclecb.data.columns import as_list, is_arrow


cdef shared_ptr[ArrowColumn] to_arrow_column(tuple capsules, uint64_t key) except *:
    """Null for a type that the engine does not read. The caller keeps the capsules."""
    cdef ArrowSchema* schema = <ArrowSchema*>PyCapsule_GetPointer(capsules[0], "arrow_schema")
    cdef ArrowArray* array = <ArrowArray*>PyCapsule_GetPointer(capsules[1], "arrow_array")
    cdef shared_ptr[ArrowColumn] column
    column.reset(new ArrowColumn(dereference(schema), dereference(array), key))
    if not column.get().supported():
        column.reset()
    return column


def encode_table(table, str name, bint copy):
    """Encode a `FeatureTable`, each row as its dict would be."""
    cdef Encoded encoded = Encoded.__new__(Encoded)
    cdef list names = list(table.columns), held = []
    cdef vector[uint64_t] keys
    cdef vector[double*] numbers
    cdef vector[shared_ptr[ArrowColumn]] arrows
    cdef Py_ssize_t row = 0, j = 0, width = len(names)
    numbers.resize(width)
    arrows.resize(width)
    encoded.rows.reserve(len(table), len(table) * width)
    try:
        # In the order of their keys, which leaves each row less to sort.
        names.sort(key=lambda column: child_key(0, column))
        for j in range(width):
            column = table.columns[names[j]]
            keys.push_back(child_key(0, names[j]))
            held.append(None)
            if len(column) != len(table):
                raise ValueError("differs in length from the other columns")
            if isinstance(column, np.ndarray):
                held[j] = np.ascontiguousarray(column, np.float64)
                numbers[j] = doubles(held[j])
            elif is_arrow(column):
                held[j] = column.__arrow_c_array__()
                arrows[j] = to_arrow_column(held[j], keys[j])
            if not (numbers[j] or arrows[j]):
                held[j] = <list?>as_list(column)
        for row in range(len(table)):
            encoded.steps = 0
            for j in range(width):
                if numbers[j]:
                    encoded.add_number(keys[j], numbers[j][row])
                elif arrows[j]:
                    arrows[j].get().add(row, encoded.rows)
                else:
                    encoded.add(keys[j], keys[j], (<list>held[j])[row], 1)
            encoded.rows.end_row()
    except (TypeError, ValueError) as error:
        encoded.path = [*(encoded.path or ()), names[j]] if held else None
        raise encoded.explain(error, name, row) from None
    # Only now is every cell known to be within the limits. Arrays are the table's own.
    encoded.originals = table if not copy else type(table)(
        {
            title: copy_features(column) if isinstance(column, list) else column
            for title, column in table.columns.items()
        },
        len(table),
    )
    return encoded


def has_padded_cells(bytes text not None, str delimiter not None):
    """Whether a cell may start as 007 or 0x1F do, which Arrow would take for integers."""
    return native_has_padded_cells(string_view(<const char*>text, len(text)), ord(delimiter))
