# Decisions that wait for their outcomes.

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport isfinite
from libc.stdint cimport uint64_t

from oraclecb._cpp.agent.agent cimport Agent
from oraclecb._cpp.core.round cimport ContextKind, Round
from oraclecb._cpp.support.errors cimport kSingle

import time as clock
from heapq import heapify, heappop, heappush

import numpy as np

# Learned events go to the spool once they hold about this many features and actions. More would
# save a little time, and cost memory and a longer pause.
cdef size_t SPOOL_CHUNK = 8192
# Time-outs that share one commit.
cdef size_t MOST_EXPIRED_AT_ONCE = 512


@cython.final
@cython.internal
@cython.no_gc
cdef class Waiting:
    cdef Decision decision
    cdef double deadline
    cdef uint64_t number  # in the order of the table's decisions


cdef inline double to_time(now) except? -1:
    cdef double seconds = clock.time() if now is None else to_number(now, "now")
    if not isfinite(seconds):
        raise ValueError(f"now must be finite, not {seconds}")
    return seconds


cdef to_decision_id(id):
    """None for text that is no id."""
    if isinstance(id, str):
        return int(id) if id.isdecimal() and len(id) < 20 else None
    if not is_integer(id):
        raise TypeError(f"id must be a decision's id, or its text, not {type(id).__name__}")
    return int(id)


cdef class PendingTable:
    """The base of `Pending`."""

    cdef readonly Learner learner
    """The learner that it teaches."""
    cdef readonly double timeout
    """How many seconds a decision waits."""
    cdef readonly double _silence  # the outcome of a decision that times out
    cdef readonly bint _is_reward
    cdef Lock lock
    cdef bint closed
    cdef bint reports_whole_pages  # as the last report of a ranking did; time-outs follow it
    cdef dict waiting    # by id
    cdef list deadlines  # a heap of (deadline, number, id), which may still list reported ones
    cdef uint64_t number

    cdef object database
    cdef uint64_t journal  # the database's id
    cdef readonly uint64_t _position  # of the database's last outcome

    cdef object spool
    cdef list unspooled
    cdef size_t unspooled_size
    cdef Actions spooled_actions  # an event repeats the one before by leaving them out

    def _start(self, Learner learner not None, double timeout, silence, bint is_reward):
        if self.lock is not None:
            raise TypeError("this table is already built")
        self._silence = to_number(silence, "reward" if is_reward else "loss")
        learner.built().check_outcome(self._silence, is_reward, 1, kSingle)
        self.learner, self.timeout, self._is_reward = learner, timeout, is_reward
        self.waiting, self.deadlines, self.unspooled, self.lock = {}, [], [], Lock()

    cdef inline int acquire(self) except -1:
        if self.lock is None:
            raise TypeError("this table's __init__ was not called")
        self.lock.acquire()
        if self.closed:
            self.lock.release()
            raise ValueError("this Pending is closed, or another has opened its path")
        return 0

    def __len__(self):
        return len(self.waiting or ())

    def __bool__(self):
        return True

    def choose(self, context=None, actions=None, *, mask=None, key=None, now=None):
        """Make a decision as the learner's `choose` does, and keep it until its outcome comes.

        `now` is in seconds, by default those of `time.time`.
        """
        cdef double time = to_time(now)
        self.acquire()
        try:
            self.expire_at(time)
            return self.add(self.learner.choose_one(context, actions, mask, key), time)
        finally:
            self.lock.release()

    def rank(self, context=None, actions=None, k=3, mask=None, *, key=None, now=None):
        """Draw a ranking as the learner's `rank` does, and keep it until one report comes."""
        cdef double time = to_time(now)
        self.acquire()
        try:
            self.expire_at(time)
            return self.add(rank_one(self.learner, context, actions, k, mask, key), time)
        finally:
            self.lock.release()

    def report(self, id, *, loss=None, reward=None, weight=1.0, now=None):
        """Learn the outcome of the decision with this id, which may be given as text.

        Returns True if the outcome counted, and False if the id is unknown, already reported or
        timed out. For a ranking, give the outcome as you would to `learn`.
        """
        cdef bint is_reward = loss is None
        if is_reward == (reward is None):
            raise TypeError("give exactly one of loss and reward")
        outcome = reward if is_reward else loss
        if type(outcome) is not float:
            outcome = to_page_outcome(outcome, "reward" if is_reward else "loss")
        cdef double importance = to_number(weight, "weight"), time = to_time(now)
        id = id if type(id) is int else to_decision_id(id)
        self.acquire()
        try:
            if type(outcome) is float:
                self.learner.built().check_outcome(outcome, is_reward, importance, kSingle)
            else:
                entry = self.waiting.get(id)
                decision = None if entry is None else (<Waiting>entry).decision
                check_slot_outcomes(self.learner, decision, outcome, is_reward, importance)
            self.expire_at(time)
            entry = self.waiting.get(id)
            if entry is not None:
                self.settle([entry], outcome, is_reward, importance)
                if type((<Waiting>entry).decision) is Ranking:
                    self.reports_whole_pages = type(outcome) is float
            return entry is not None
        finally:
            self.lock.release()

    def expire(self, now=None):
        """Learn the decisions whose time has run out, and return how many there were.

        `choose` and `report` do this too.
        """
        cdef double time = to_time(now)
        self.acquire()
        try:
            return self.expire_at(time)
        finally:
            self.lock.release()

    def close(self):
        """Release the file, which keeps the waiting decisions. Later calls are refused."""
        if self.lock is None:
            return
        self.lock.acquire()
        try:
            self.closed, self.spool = True, None
            if self.database is not None:
                self.database.close()
        finally:
            self.lock.release()

    cdef add(self, Decision decision, double time):
        self.number += 1
        if self.database is not None:
            self.database.add(self.number, decision, time + self.timeout)
        self.remember(self.number, decision, time + self.timeout)
        return decision

    cdef int remember(self, uint64_t number, Decision decision, double deadline) except -1:
        cdef Waiting entry = Waiting.__new__(Waiting)
        entry.decision, entry.deadline, entry.number = decision, deadline, number
        id = decision.native.id
        if len(self.deadlines) > 2 * len(self.waiting) + 16:
            self.deadlines = [each for each in self.deadlines if (<tuple>each)[2] in self.waiting]
            heapify(self.deadlines)
        self.waiting[<object>id] = entry
        heappush(self.deadlines, (deadline, number, id))
        return 0

    cdef inline bint any_due(self, double time) except -1:
        return len(self.deadlines) > 0 and <double>(<tuple>self.deadlines[0])[0] <= time

    cdef Py_ssize_t expire_at(self, double time) except -1:
        cdef Py_ssize_t count = 0
        cdef list due
        cdef Waiting entry
        if self.unspooled_size >= SPOOL_CHUNK:
            self.spool.write(self.unspooled)
            self.unspooled, self.unspooled_size = [], 0
        while self.any_due(time):
            due = []
            while self.any_due(time) and <size_t>len(due) < MOST_EXPIRED_AT_ONCE:
                entry = self.waiting.get(heappop(self.deadlines)[2])
                if entry is not None:
                    due.append(entry)
            if not due:
                break
            try:
                self.settle(due, None, self._is_reward, 1)
            except BaseException:
                for entry in due:
                    heappush(self.deadlines, (entry.deadline, entry.number, entry.decision.id))
                raise
            count += len(due)
        return count

    cdef int settle(self, list entries, given, bint is_reward, double weight) except -1:
        """Stores the outcome of some decisions, and then learns it. None is a time-out."""
        cdef Waiting entry
        try:
            if self.database is not None:
                outcomes = [(entry.number, self.outcome_of(entry, given)) for entry in entries]
                self.database.settle(self._position, outcomes, is_reward, weight)
            for entry in entries:
                outcome = self.outcome_of(entry, given)
                try:
                    self.learn(self._position + 1, entry.decision, outcome, is_reward, weight)
                except Exception:
                    # Nobody can correct a time-out, and it would fail every later call too.
                    if given is None:
                        del self.waiting[entry.decision.native.id]
                    raise
                del self.waiting[entry.decision.native.id]
                if self.spool is not None:
                    self.keep(entry, outcome, is_reward, weight)
        except BaseException:
            if self.database is not None:
                self.take_back(entries)
            raise
        return 0

    cdef inline outcome_of(self, Waiting entry, given):
        if given is not None:
            return given
        if type(entry.decision) is Ranking and not self.reports_whole_pages:
            return np.full((<Ranking>entry.decision).slots(), self._silence)
        return self._silence

    cdef int learn(
        self, uint64_t position, Decision decision, outcome, bint is_reward, double weight
    ) except -1:
        self.learner.check_signature(decision.signature)
        cdef Agent* agent = self.learner.acquire()
        try:
            if type(decision) is Ranking:
                learn_page(self.learner, <Ranking>decision, outcome, is_reward, weight)
            else:
                agent.learn(decision.native, <double>outcome, is_reward, weight)
            # Under the same lock, so that no checkpoint has the one without the other.
            if self.database is not None:
                agent.bookmarks().set(self.journal, position)
                self._position = position
        finally:
            self.learner.lock.release()
        return 0

    cdef int take_back(self, list entries) except -1:
        """If even this fails, only opening the file again can make the two agree."""
        cdef Waiting entry
        self.closed = True
        self.database.unsettle(self._position, [
            (entry.deadline, entry.number) for entry in entries if entry.decision.id in self.waiting
        ])
        self.closed = False
        return 0

    cdef int keep(self, Waiting entry, outcome, bint is_reward, double weight) except -1:
        cdef Decision decision = entry.decision
        cdef Round round = decision.native.round()
        cdef size_t width = round.context.features.size
        # Bytes and a shared dict pickle several times sooner than an array and a copy would.
        if decision.encoded is not None and not decision.encoded.sparse_width:
            context = decision.encoded.originals[0]
        elif round.context.kind == ContextKind.dense and width:
            context = PyBytes_FromStringAndSize(<char*>round.context.features.values, 8 * width)
        else:
            context = decision.context
        mask = PyBytes_FromStringAndSize(<char*>round.mask, round.size()) if round.mask else None
        actions = None
        if decision.offered is not self.spooled_actions:
            actions = self.spooled_actions = decision.offered
        self.unspooled_size += 8 + width + (round.size() if actions or mask else 0)
        played, probability = decision._played()
        self.unspooled.append((
            entry.number, context, actions, mask, played, probability, decision._key, outcome,
            is_reward, weight,
        ))
        return 0

    def _keep_in(self, spool):
        self.spool = spool

    def _events(self):
        """Each learned decision's number, `_choice`, outcome, whether that is a reward, weight."""
        self.acquire()
        try:
            if self.database is not None:
                return list(self.database)
            events = [*self.spool, *self.unspooled]
        finally:
            self.lock.release()
        latest = None
        for row, (number, context, actions, mask, *rest) in enumerate(events):
            latest = latest if actions is None else actions
            if type(context) is bytes:
                context = np.frombuffer(context)
            events[row] = number, context, latest, mask and np.frombuffer(mask, bool), *rest
        return events

    def _locked(self, function):
        self.acquire()
        try:
            return function(self.database)
        finally:
            self.lock.release()

    def _follow(self, database, uint64_t journal):
        """Returns the position of the database's last outcome that the learner has learned."""
        self.database, self.journal = database, journal
        self._position = self.learner.acquire().bookmarks().position(journal)
        self.learner.lock.release()
        return self._position

    def _relearn(self, position, Decision decision not None, outcome, is_reward, weight):
        self.learn(position, decision, outcome, is_reward, weight)

    def _load(self, waiting, uint64_t last_learned):
        cdef Decision decision
        self.number = last_learned
        for number, decision, deadline in waiting:
            self.remember(number, decision, deadline)
            self.number = max(self.number, <uint64_t>number)
            slots = (<Ranking>decision).slots() if type(decision) is Ranking else 1
            self.learner.acquire().count_to(decision.native.sequence + slots - 1)
            self.learner.lock.release()
