# The actions of rounds that each have their own.

cimport cython
cimport numpy as cnp
from libcpp.vector cimport vector

from oraclecb._cpp.core.round cimport ActionSet
from oraclecb._cpp.formats.action_lists cimport ActionLists, Span

import numpy as np


cdef cnp.ndarray spans_of(const vector[Span]& spans):
    return array_of(spans.data(), cnp.NPY_INT64, spans.size(), 2)


@cython.final
cdef class ParsedSets:
    """A sequence of `Actions` without ids, each of which is made only if it is asked for."""

    cdef ActionLists native
    cdef object rebuild  # gives the original features at some spans
    cdef Actions latest
    cdef size_t latest_number

    def __len__(self):
        return self.native.size()

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, size_t number):
        if number >= self.native.size():
            raise IndexError(number)
        with cython.critical_section(self):
            if self.latest is not None and number == self.latest_number:
                return self.latest
        cdef Actions actions = Actions(self.native[number].size())
        cdef vector[Span] spans
        self.native.copy(number, actions.encoded.rows, spans)
        actions.view(False, 0)
        actions.pending = self.rebuild, spans_of(spans)
        with cython.critical_section(self):
            self.latest_number, self.latest = number, actions
        return actions


cdef Actions holder_of(const ActionSet* native):
    host = <object>native.host()
    return host if type(host) is Actions else host[(<ParsedSets>host).native.number_of(native)]


@cython.final
cdef class ActionSets:
    """Row i has the actions `sets[which[i]]`."""

    cdef readonly object sets  # a tuple, or ParsedSets
    cdef readonly cnp.ndarray which
    cdef readonly size_t width  # the most actions in a row
    cdef readonly bint numbered  # whether every id is its action's position
    cdef vector[const ActionSet*] by_row

    def __cinit__(self, sets, which, size_t width=1):
        cdef ParsedSets parsed = sets if type(sets) is ParsedSets else None
        self.sets = tuple(sets) if parsed is None else parsed
        self.which = frozen(np.array(which, np.int64, ndmin=1).ravel())
        self.numbered = parsed is not None or all(
            [type((<Actions?>each).ids) is range for each in self.sets]
        )
        cdef size_t row, place, count = len(self.sets)
        self.by_row.resize(len(self.which))
        for row in range(self.by_row.size()):
            place = integers(self.which)[row]
            if place >= count:
                raise IndexError(place)
            if parsed is None:
                self.by_row[row] = &(<Actions>(<tuple>self.sets)[place]).native
            else:
                self.by_row[row] = &parsed.native[place]
            width = max(width, self.by_row[row].size())
        self.width = width

    def __reduce__(self):
        used, which = np.unique(self.which, return_inverse=True)
        return ActionSets, ([self.sets[place] for place in used.tolist()], which, self.width)

    def sizes(self):
        """How many actions each row has."""
        cdef cnp.ndarray sizes = new_array(cnp.NPY_INT64, self.by_row.size())
        cdef size_t row
        for row in range(self.by_row.size()):
            integers(sizes)[row] = self.by_row[row].size()
        return sizes
