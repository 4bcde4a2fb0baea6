# Decisions, alone and in batches.

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t

from oraclecb._cpp.core.decision cimport DecisionArrays, NativeDecision
from oraclecb._cpp.core.round cimport ContextKind, Round
from oraclecb._cpp.formats.json_writer cimport json_list, listed_shares

import numpy as np


@cython.no_gc
@cython.freelist(8)
cdef class Decision:
    """One choice, with all that `learn` needs later. It can be pickled, or sent as JSON."""

    cdef NativeDecision native
    cdef Actions offered
    cdef Encoded encoded
    cdef uint64_t signature
    cdef readonly uint64_t _key  # the hash of the key that it was drawn with, or 0
    cdef object value  # the number that was drawn from an interval, or None
    # The compact JSON that it was read from, if it knows only the chosen action.
    cdef readonly dict _record

    def __init__(self):
        raise TypeError("decisions come from a learner's choose()")

    cdef inline Actions action_set(self):
        if self.offered is None:
            raise TypeError("decisions come from a learner's choose()")
        return self.offered

    @property
    def action(self):
        """The id of the action to take, or the float that was drawn from an `Interval`."""
        return self.action_set().id_at(self.native.index) if self.value is None else self.value

    @property
    def index(self):
        """The action's position among those offered."""
        return self.native.index if self._record is None else self._record["index"]

    @property
    def probability(self):
        """The probability with which the action was drawn; from an `Interval`, its density."""
        self.action_set()
        cdef double share = self.native.probabilities()[self.native.index]
        return share if self.value is None else share / self.offered.cell_width

    @property
    def density(self):
        """The probability density of a number that was drawn from an `Interval`."""
        if self.value is None:
            raise AttributeError("only a number from an Interval has a density; see probability")
        return self.probability

    @property
    def _share(self):
        self.action_set()
        return self.native.probabilities()[self.native.index]

    @property
    def probabilities(self):
        """The distribution that was drawn from: (N,) float64, in the order offered."""
        if self._is_compact:
            raise ValueError("compact JSON has no probabilities; write it with to_json(full=True)")
        return copy_of(self.native.probabilities(), self.offered.native.size())

    @property
    def _is_compact(self):
        if self.action_set().native.size() == 1:
            return self._record is not None
        return isnan(self.native.probabilities()[self.native.index == 0])

    @property
    def id(self):
        """An integer that no other decision has, in any process and whatever the seed."""
        return self.native.id

    @property
    def _sequence(self):
        return self.native.sequence

    def __repr__(self):
        name = "probability" if self.value is None else "density"
        return f"Decision(action={self.action!r}, {name}={self.probability:.4g})"

    def to_json(self, *, bint full=False):
        """The decision as the text of a JSON object, to wait in a queue or a database.

        If the learner was built with a long list of actions, they and their probabilities are left
        out. `full=True` writes every field.
        """
        from oraclecb._json import to_json

        return to_json(self, full)

    @staticmethod
    def from_json(text, actions=None):
        """The decision that `to_json` wrote, from the text or from the parsed object.

        Short JSON leaves out the actions. `learn` takes such a decision as it is, but to put it in
        a `Log` you must pass the learner's `actions` here.
        """
        from oraclecb._json import from_json

        return from_json(text, actions)

    cdef inline Decision among(self, Actions actions):
        """The decision with the actions that its JSON left out."""
        if self._record is None:
            return self
        if actions is None:
            raise ValueError("decision: its JSON left out the actions, and the learner has none")
        return Decision.from_json(self._record, actions)

    def __reduce__(self):
        shares = copy_of(self.native.probabilities(), self.action_set().native.size())
        return restore_decision, (
            self.context, self.offered, self._mask, self.native.index, shares, self._note,
            self.id, self.signature, self.native.sequence, self._record, self.value, self._key,
        )

    @property
    def _offered(self):
        return self.action_set()

    @property
    def _signature(self):
        return self.signature

    @property
    def context(self):
        """A copy of the context that the choice was made for."""
        self.action_set()
        cdef Round round = self.native.round()
        sparse = round.context.kind == ContextKind.sparse
        return self.encoded.originals if sparse else context_for_python(round.context)

    @property
    def _mask(self):
        self.action_set()
        cdef Round round = self.native.round()
        return array_of(round.mask, cnp.NPY_UINT8, round.size()) != 0 if round.mask else None

    @property
    def _note(self):
        self.action_set()
        return copy_of(self.native.note(), self.native.note_size())

    def _probabilities_text(self):
        cdef cnp.ndarray shares = self.probabilities
        return json_list(doubles(shares), len(shares)).decode()

    def _keep_record(self, dict record):
        self._record = record

    def _choice(self):
        """What a log holds of it: the context, actions, mask, action, probability and key."""
        if self._record is not None:
            raise ValueError("a log needs the actions that compact JSON leaves out; "
                             "read it with Decision.from_json(text, actions)")
        return self.context, self.offered, self._mask, *self._played(), self._key

    def _played(self):
        return self.action, self.probability


cdef inline Decision start_decision(
    object context, Actions actions, object mask, size_t note_size, uint64_t signature
):
    """A decision that holds a checked copy of the round, with the choice still to be made."""
    return hold_round(Decision.__new__(Decision), context, actions, mask, note_size, signature)


cdef inline Decision hold_round(
    Decision decision, object context, Actions actions, object mask, size_t note_size,
    uint64_t signature,
):
    cdef ContextKind kind
    context = to_one_context(context)
    cdef Encoded encoded = context if type(context) is Encoded else None
    cdef cnp.ndarray row = to_context(context if encoded is None else None, &kind)
    cdef cnp.ndarray flags = None if mask is None else to_mask(mask, None, actions.native.size())
    decision.native.hold(
        kind, view_row(row, "context"), &actions.native, view_mask(flags), note_size
    )
    if encoded is not None:
        decision.native.use_keyed(&encoded.rows, encoded.sparse_width, <void*>encoded.originals)
    decision.offered, decision.encoded, decision.signature = actions, encoded, signature
    return decision


def restore_decision(
    context, Actions actions not None, mask, index, probabilities, note, id, signature,
    sequence=0, dict record=None, value=None, key=0,
):
    """Rebuild a decision from its fields. `probabilities` may be the chosen action's alone."""
    cdef bint alone = type(probabilities) is float
    if not 0 <= index < len(actions) or not (alone or len(probabilities) == len(actions)):
        raise ValueError("decision: its fields do not fit its actions")
    if (value is None) != (actions.interval is None):
        raise ValueError("decision: its fields do not fit its actions")
    cdef Decision decision = start_decision(context, actions, mask, len(note), signature)
    cdef Py_ssize_t i
    for i in range(len(actions)):
        decision.native.probabilities()[i] = NAN if alone else probabilities[i]
    if alone:
        decision.native.probabilities()[<size_t>index] = probabilities
    for i in range(<Py_ssize_t>decision.native.note_size()):
        decision.native.note()[i] = note[i]
    decision.native.index, decision.value = index, None if value is None else float(value)
    return identify(decision, id, sequence, record, key)


cdef Decision identify(Decision decision, id, sequence, dict record, uint64_t key):
    if not (is_integer(sequence) and 0 <= sequence < 2**63):
        raise ValueError(f"decision: {sequence!r} is no sequence number")
    decision.native.id, decision.native.sequence, decision._record = id, sequence, record
    decision._key = key
    return decision


cdef cnp.ndarray packed(values, int dtype):
    return frozen(cnp.PyArray_FROM_OTF(values, dtype, cnp.NPY_ARRAY_IN_ARRAY))


cdef cnp.ndarray packed_keys(keys, Py_ssize_t rows):
    """The hash of each decision's key, or None if they had none."""
    if keys is not None and np.shape(keys) != (rows,):
        raise ValueError("decision: the batch is damaged")
    return None if keys is None else packed(keys, cnp.NPY_UINT64)


@cython.final
cdef class Decisions:
    """A batch of choices: the fields of `Decision` as read-only arrays with a leading axis.

    An integer subscript gives a `Decision`; a slice, a boolean array or an array of positions
    gives a smaller batch, so outcomes can be reported as they arrive.
    """

    cdef readonly Batch _batch
    cdef readonly cnp.ndarray index
    """Each action's position among those offered, (n,) int64."""
    cdef readonly cnp.ndarray probabilities
    """The distributions that were drawn from: (n, N) float64, in the order offered."""
    cdef readonly cnp.ndarray id
    """Each decision's `id`, (n,) int64."""
    cdef readonly cnp.ndarray _sequence, _keys
    cdef cnp.ndarray notes
    cdef cnp.ndarray values  # the numbers that were drawn from an interval, or None
    cdef uint64_t signature

    def __cinit__(
        self, Batch batch not None, index, probabilities, notes, id, signature, sequence=None,
        values=None, keys=None,
    ):
        self._batch, self.signature = batch, signature
        self.index = packed(index, cnp.NPY_INT64)
        self.probabilities = packed(probabilities, cnp.NPY_DOUBLE)
        self.notes = packed(notes, cnp.NPY_DOUBLE)
        self.id = packed(id, cnp.NPY_INT64)
        if sequence is None:
            sequence = np.zeros(len(batch), np.uint64)
        self._sequence = packed(sequence, cnp.NPY_UINT64)
        self.values = None if values is None else packed(values, cnp.NPY_DOUBLE)
        self._keys = packed_keys(keys, len(batch))

    cdef DecisionArrays arrays(self) except *:
        rows, note_size = len(self._batch), self.notes.shape[1] if self.notes.ndim == 2 else 0
        fields = self.index, self._sequence, self.probabilities, self.notes
        shapes = [(<object>each).shape for each in fields]
        if shapes != [(rows,), (rows,), (rows, self._batch.width), (rows, note_size)]:
            raise ValueError("decision: the batch is damaged or from another learner")
        cdef DecisionArrays arrays
        arrays.index, arrays.notes = integers(self.index), doubles(self.notes)
        arrays.probabilities, arrays.note_size = doubles(self.probabilities), note_size
        arrays.sequence = <uint64_t*>cnp.PyArray_DATA(self._sequence)
        return arrays

    @property
    def action(self):
        """The ids of the actions to take, or the floats drawn from an `Interval`, (n,)."""
        return self._batch.actions.ids_at(self.index) if self.values is None else self.values

    @property
    def probability(self):
        """The probability with which each action was drawn, or its density, (n,) float64."""
        shares = self.probabilities[np.arange(len(self)), self.index]
        return shares if self.values is None else shares / (<Actions>self._batch.actions).cell_width

    @property
    def density(self):
        """The probability density of each number that was drawn from an `Interval`, (n,)."""
        if self.values is None:
            raise AttributeError("only a number from an Interval has a density; see probability")
        return self.probability

    def __len__(self):
        return len(self._batch)

    def __getitem__(self, rows):
        single = is_integer(rows)
        rows = range(len(self))[rows] if single else np.arange(len(self))[rows]
        fields = (
            self.index[rows], self.probabilities[rows], self.notes[rows], self.id[rows],
            self.signature, self._sequence[rows],
        )
        values = None if self.values is None else self.values[rows]
        keys = None if self._keys is None else self._keys[rows]
        if not single:
            return Decisions(self._batch.take(rows), *fields, values, keys)
        context, mask = self._batch.context_at(rows), self._batch.mask_of(rows)
        fields += None, values, keys or 0
        return restore_decision(context, self._batch.actions, mask, *fields)

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __repr__(self):
        if self.values is not None:
            return f"<{len(self)} decisions from {self._batch.actions.interval}>"
        return f"<{len(self)} decisions among {len(self._batch.actions)} actions>"

    def __reduce__(self):
        fields = self.index, self.probabilities, self.notes, self.id, self.signature
        return Decisions, (self._batch, *fields, self._sequence, self.values, self._keys)


def probability_texts(probabilities, sizes=None):
    """For each row, `repr` of its numbers or of the first few, without the brackets."""
    cdef cnp.ndarray rows = np.ascontiguousarray(np.clip(probabilities, 0, 1), np.float64)
    cdef Py_ssize_t row, count, width
    count, width = np.shape(rows)
    return [
        listed_shares(
            doubles(rows) + row * width, width if sizes is None else min(<size_t>sizes[row], width)
        ).decode()
        for row in range(count)
    ]
