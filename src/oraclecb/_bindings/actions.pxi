# The caller's actions: their ids and features, and the keys that the engine knows them by.

cimport cython
cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from oraclecb._cpp.core.round cimport ActionSet, Described
from oraclecb._cpp.support.limits cimport kLargestNumber, kMostActions, kMostNamedFeatures

from collections.abc import KeysView, Mapping

import numpy as np

from oraclecb.data.actions import Action, Interval, make_action
from oraclecb.data.contexts import frame_actions, is_frame, is_sparse, sparse_actions
from oraclecb.data.values import is_record


cdef uint64_t key_of(object action) except? 0:
    if isinstance(action, str):
        return hash_str(action)
    if type(action) is not int and isinstance(action, (float, np.floating)):
        if not isfinite(action):
            raise ValueError(f"actions: an id must be finite, not {action}")
        # As in a dict, 15.0 is 15.
        if action % 1 or abs(action) >= 2**63:
            return ~hash_str(float(action).hex())
        action = int(action)
    if not is_integer(action):
        raise TypeError(f"actions: an id must be a number or a string, not {action!r}")
    if not -2**63 <= action < 2**63:
        raise ValueError(f"actions: the id {action} does not fit in 64 bits")
    return <uint64_t><int64_t>action


@cython.final
@cython.no_gc
cdef class Actions:
    """An immutable list of actions.

    Some fields are filled on first use, in critical sections, which do the GIL's job without it.
    """

    cdef ActionSet native  # a view of the next two
    cdef vector[uint64_t] keys
    cdef Encoded encoded
    cdef readonly object ids  # a tuple or, for a count or features without ids, a range
    cdef list features  # copies of the caller's, or None
    cdef tuple pending  # for parsed actions: what rebuilds `features`, and its argument
    cdef bint flat      # whether all the features are dicts that hold nothing mutable
    cdef cnp.ndarray id_array
    cdef list shown
    cdef cnp.ndarray order
    cdef public str text  # as JSON, once it has been written
    cdef readonly bint from_constructor  # whether a learner was built with it
    cdef readonly object interval  # the Interval whose cells these are, or None
    cdef double low, cell_width    # of that interval

    def __cinit__(self, actions, bint omits_zeros=False):
        """With `omits_zeros`, a feature of value 0 is the same as an absent one."""
        if type(actions) is Interval:
            self.interval, self.low, self.cell_width = actions, actions.low, actions._cell_width
        ids, features = split_actions(actions if self.interval is None else Interval.CELLS)
        count = len(features if ids is None else ids)
        check_action_count(count)
        cdef uint64_t position = 0, first = 0
        self.keys.resize(count)
        if ids is None:
            self.ids = range(count)
        elif type(ids) is range and ids == range(count):
            self.ids = ids
            if self.interval is not None:
                first = hash_str(repr(actions))
            for position in range(<uint64_t>count):
                self.keys[position] = first + position
        else:
            self.ids = tuple(ids)
            self.keys.resize(len(self.ids))
            for action in self.ids:
                self.keys[position] = key_of(action)
                position += 1
            if type(actions) is not dict:
                refuse_duplicates(self.ids)
        self.encoded = Encoded.__new__(Encoded)
        if omits_zeros:
            self.encoded.rows.omit_zeros()
        self.view(ids is not None, 0 if features is None else self.describe(features, self.encoded))

    cdef int view(self, bint has_ids, size_t vector_width) except -1:
        cdef Described described
        described.vector_width = vector_width
        if self.encoded.rows.size():
            if self.encoded.rows.size() != self.keys.size():
                raise ValueError("actions changed while they were read")
            described.features = &self.encoded.rows
        self.native = ActionSet(self.keys.data(), self.keys.size(), has_ids, described, <void*>self)
        return 0

    cdef size_t describe(self, features, Encoded encoded) except? 0:
        """Encodes the features. Returns their length if they are all vectors, or else 0."""
        cdef Py_ssize_t width = -1
        cdef bint all_vectors = True
        self.features, self.flat = [], True
        for row, each in enumerate(features):
            if is_vector(each):
                each = self.add_vector(each, row, width, encoded)
                width, self.flat = len(each), False
            else:
                each = encoded.add_and_copy(each, "actions", row)
                all_vectors = False
                self.flat &= type(each) is dict and encoded.containers == 1
            self.features.append(each)
        return width if all_vectors else 0

    cdef cnp.ndarray add_vector(self, values, row, Py_ssize_t width, Encoded encoded):
        cdef cnp.ndarray numbers = np.array(to_numbers(values, "actions"), np.float64)
        cdef Py_ssize_t i, length = cnp.PyArray_SIZE(numbers)
        if 0 <= width != length or <size_t>length > kMostNamedFeatures:
            limit = f"the limit is {kMostNamedFeatures:,}"
            wanted = f"others have {width}" if width >= 0 else limit
            raise ValueError(f"actions (row {row}) has {length} features, but {wanted}")
        for i in range(length):
            # As in any plain array, NaN is no missing value here.
            if not abs(doubles(numbers)[i]) <= kLargestNumber:
                raise ValueError(f"actions (row {row}) holds {doubles(numbers)[i]} in column {i}")
            encoded.rows.add(i + 1, doubles(numbers)[i])
        encoded.rows.end_row()
        return frozen(numbers)

    def __len__(self):
        return self.native.size()

    def __reduce__(self):
        return Actions, (self.given(), self.encoded.rows.omits_zeros())

    cdef list described(self):
        with cython.critical_section(self):
            if self.pending is not None:
                rebuild, spans = self.pending
                self.features, self.pending = rebuild(spans), None
            return self.features

    def has_features(self):
        """Whether the actions have features."""
        return self.native.has_features()

    def digests(self):
        """Equal for the same actions in the same order."""
        return self.native.digest(), self.native.features_digest()

    def has_ids(self):
        """False if the actions were given by their features alone."""
        return self.native.has_ids()

    def unordered_digest(self):
        """Equal for the same actions in any order."""
        return self.native.unordered_digest()

    def key_order(self):
        """The positions in an order that does not depend on the one given."""
        with cython.critical_section(self):
            if self.order is None:
                self.order = order_of(self.keys)
            return self.order

    def given(self):
        """The value of `actions` that builds this list."""
        if self.interval is not None:
            return self.interval
        if self.described() is None:
            return len(self.ids) if type(self.ids) is range else list(self.ids)
        features = copy_features(self.described())
        return dict(zip(self.ids, features)) if self.native.has_ids() else features

    cdef bint matches(self, object actions) except -1:
        """A quick test that may miss, for callers who pass the same ids on every call."""
        if self.features is not None:
            return self.flat and self.matches_flat(actions)
        if type(self.ids) is range:
            return type(actions) is int and actions == self.native.size() and not self.interval
        if type(actions) is not list and type(actions) is not tuple:
            return False
        return same_values(self.ids, tuple(actions))

    cdef bint matches_flat(self, object actions) except -1:
        if type(actions) is not (dict if self.native.has_ids() else list):
            return False
        if type(actions) is dict and not same_values(tuple(self.ids), tuple(actions)):
            return False
        if len(actions) != len(self.features):
            return False
        cdef Py_ssize_t row = 0
        for others in actions.values() if type(actions) is dict else actions:
            own = self.features[row]
            row += 1
            if type(others) is not dict or len(<dict>others) != len(<dict>own):
                return False
            for name, value in (<dict>own).items():
                if not same_value(value, (<dict>others).get(name, own)):
                    return False
        return True

    cdef inline object id_at(self, size_t position):
        return position if type(self.ids) is range else (<tuple>self.ids)[position]

    cpdef cnp.ndarray ids_at(self, cnp.ndarray positions):
        """The ids at an array of positions; for an interval, the middles of those cells."""
        if self.interval is not None:
            return self.low + (positions + 0.5) * self.cell_width
        if type(self.ids) is range:
            return positions
        with cython.critical_section(self):
            if self.id_array is None:
                self.id_array = array_of_ids(self.ids)
            ids = self.id_array
        return ids[positions]

    cdef list for_oracles(self):
        with cython.critical_section(self):
            if self.shown is None:
                # Without an id, an action is known by its features.
                ids = self.ids
                if not self.native.has_ids():
                    ids = [self.native.key(a) for a in self.ids]
                features = copy_features(self.described() or [None] * len(self))
                self.shown = list(map(make_action, ids, features))
            return self.shown


cdef cnp.ndarray order_of(const vector[uint64_t]& keys):
    return frozen(np.argsort(array_of(keys.data(), cnp.NPY_UINT64, keys.size()), kind="stable"))


cdef cnp.ndarray array_of_ids(tuple ids):
    if all([is_integer(action) for action in ids]):
        return np.array(ids, np.int64)
    exact = all([not isinstance(action, str) and float(action) == action for action in ids])
    return np.array(ids, np.float64 if exact else object)


cdef inline bint same_value(first, second) except -1:
    # Types first: an array would not compare to one truth value, and True is no id.
    return first is second or (
        type(first) is type(second) and not isinstance(first, Action) and first == second
    )


cdef bint same_values(tuple first, tuple second) except -1:
    cdef Py_ssize_t i
    if len(first) != len(second):
        return False
    for i in range(len(first)):
        if not same_value(first[i], second[i]):
            return False
    return True


cdef bint is_vector(features) except -1:
    if type(features) is dict:
        return False
    if isinstance(features, np.ndarray):
        return (<cnp.ndarray>features).ndim == 1 and features.dtype.kind in "biuf"
    return isinstance(features, (list, tuple)) and len(features) > 0 and all(
        [isinstance(each, (float, int, np.floating, np.integer, np.bool_)) for each in features]
    )


cdef int check_action_count(count) except -1:
    if not 1 <= count <= kMostActions:
        raise ValueError(f"actions: there must be 1 to {kMostActions:,}, not {count:,}")
    return 0


cdef tuple split_actions(actions):
    """The ids and the features, of which one may be None."""
    if is_integer(actions):
        check_action_count(actions)
        return range(actions), None
    if type(actions) is not dict and type(actions) is not list:
        if is_frame(actions):
            actions = frame_actions(actions)
        elif is_sparse(actions):
            check_action_count(actions.shape[0] if actions.ndim > 1 else 1)
            return None, sparse_actions(actions)
        elif getattr(actions, "ndim", 0) == 2:
            return None, np.asarray(actions)
        elif hasattr(actions, "__array__") and np.ndim(actions) == 1:
            actions = np.asarray(actions).tolist()
        elif isinstance(actions, KeysView):
            actions = list(actions)
        elif type(actions) is range and actions:
            # Its length may not fit in a machine word.
            check_action_count(actions.index(actions[-1]) + 1)
    if isinstance(actions, (dict, Mapping)):
        return tuple(actions), tuple(actions.values())
    if not isinstance(actions, (list, tuple, range)):
        raise TypeError(
            "actions must be a count, a list of ids, a mapping from id to features, a data frame "
            f"or a list of features, not {type(actions).__name__}"
        )
    if len(actions) == 0 or type(actions[0]) is int or type(actions[0]) is str:
        return actions, None
    if isinstance(actions[0], Action):
        # A Python oracle passes on what it was shown.
        features = [getattr(action, "features", None) for action in actions]
        described = any([each is not None for each in features])
        ids = [getattr(action, "id", action) for action in actions]
        return ids, features if described else None
    has_features = isinstance(actions[0], (list, tuple, np.ndarray)) or is_record(actions[0])
    return (None, actions) if has_features else (actions, None)


cdef int refuse_duplicates(tuple ids) except -1:
    cdef set seen = set()
    for action in ids:
        if action in seen:
            raise ValueError(f"actions: the id {action!r} appears twice")
        seen.add(action)
    return 0
