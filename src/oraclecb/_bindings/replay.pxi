# Learning from logs, and the moments behind off-policy estimates.

cimport numpy as cnp
from cython.operator cimport dereference
from libc.stdint cimport uint64_t
from libcpp cimport bool as cpp_bool
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from oraclecb._cpp.agent.log_order cimport NativeOddOrder, mixed_order
from oraclecb._cpp.agent.replayer cimport NativeReplayer
from oraclecb._cpp.core.decision cimport kWeights
from oraclecb._cpp.core.logged cimport Logged, kLoggedProbabilities
from oraclecb._cpp.core.matrix cimport Range, RowReader
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.evaluation.seen cimport find_overlap
from oraclecb._cpp.evaluation.moments cimport MomentInputs, Moments, merge, sum_moments, sum_terms
from oraclecb._cpp.oracles.play_digest cimport context_digest
from oraclecb._cpp.support.hash cimport hash_pair
from oraclecb._cpp.support.job cimport Job

import numpy as np

from oraclecb.data.values import is_missing


cdef class LoggedFeedback:
    """Each event's action (as a position), probability, outcome and weight."""

    cdef Logged native
    cdef readonly cnp.ndarray index, probability, outcome, weight

    def __cinit__(self, index, probability, outcome, weight, bint is_reward):
        rows = len(index)
        self.index = to_column(index, "action", rows)
        self.probability = to_column(probability, "probability", rows)
        self.outcome = to_column(outcome, "reward" if is_reward else "loss", rows)
        self.weight = to_column(weight, "weight", rows)
        self.native.index = view_rows(self.index, "action")
        self.native.probabilities = view_rows(self.probability, "probability")
        self.native.weights = view_rows(self.weight, "weight")
        self.native.outcomes = view_rows(self.outcome, "loss")
        if is_reward:
            self.native.outcomes.name = "reward"
        self.native.is_reward = is_reward

    def __reduce__(self):
        columns = self.index, self.probability, self.outcome, self.weight
        return LoggedFeedback, (*columns, self.native.is_reward)

    def check(self, double low, double high):
        """Refuse an outcome outside the bounds, and a bad probability or weight."""
        cdef Range bounds
        bounds.low, bounds.high, bounds.name = low, high, "the bounds"
        cdef size_t rows = self.native.index.rows
        RowReader(self.native.outcomes).check(0, rows, bounds)
        RowReader(self.native.probabilities).check(0, rows, kLoggedProbabilities)
        RowReader(self.native.weights).check(0, rows, kWeights)

    def moments(
        self, policy, model, other, bint less_logger, bint direct, size_t first_row,
        bint each=False, bint counts=False,
    ):
        """The moments by name, each action's mass, and whether each was played.

        Last come the events' own ratios and terms, (2, n), if `each`, or else None.
        """
        cdef MomentInputs inputs
        policy = to_numbers(policy, "policy")
        if np.ndim(policy) != 2 or len(policy) != len(self.index) or not policy.shape[1]:
            raise ValueError(f"policy must have one row an event, not the shape {policy.shape}")
        inputs.policy = view_rows(policy, "policy")
        if model is not None:
            model = to_shaped(model, "model", policy.shape)
            inputs.model = view_rows(model, "model")
        if other is not None:
            other = to_shaped(other, "baseline", policy.shape)
            inputs.other = view_rows(other, "baseline")
        inputs.less_logger, inputs.direct, inputs.first_row = less_logger, direct, first_row
        inputs.counts = counts
        mass, plays = np.zeros(policy.shape[1]), np.zeros(policy.shape[1])
        cdef double* to_mass = doubles(mass)
        cdef double* to_plays = doubles(plays)
        events = np.empty((2, len(policy))) if each else None
        if each:
            inputs.ratios, inputs.terms = doubles(events), doubles(events) + len(policy)
        cdef Moments moments
        with nogil:
            moments = sum_moments(inputs, self.native, to_mass, to_plays)
        return moments, mass, plays, events


def moments_of_terms(chosen, probability, residual, base, weight, bint counts):
    """The moments, by name, of the terms base + chosen / probability * residual."""
    columns = np.broadcast_arrays(chosen, probability, residual, base, weight)
    a, b, c, d, e = [np.ascontiguousarray(column, np.float64) for column in columns]
    return sum_terms(doubles(a), doubles(b), doubles(c), doubles(d), doubles(e), len(a), counts)


def group_keys(list ids):
    """A hash of each id that is the same in every process. A missing id is a group of its own."""
    cdef cnp.ndarray keys = new_array(cnp.NPY_UINT64, len(ids))
    cdef uint64_t* out = <uint64_t*>cnp.PyArray_DATA(keys)
    cdef Py_ssize_t row
    for row in range(len(keys)):
        id = ids[row]
        if type(id) is float and id.is_integer():  # from a column with gaps
            id = int(id)
        if type(id) is str:
            out[row] = hash_str(id)
        elif type(id) is not int and (id is None or is_missing(id)):
            out[row] = hash_pair(0, row)
        else:
            out[row] = hash_str(str(id))
    return keys


def merge_moments(Moments first, Moments second):
    """Those of both sets of events, by name."""
    merge(first, second)
    return first


Answers = LoggedFeedback  # its name in the pickles of release 0.1


def context_digests(Batch batch not None):
    """A hash of each row's context, with its actions' features."""
    cdef cnp.ndarray digests = new_array(cnp.NPY_UINT64, len(batch))
    cdef uint64_t* out = <uint64_t*>cnp.PyArray_DATA(digests)
    cdef Rounds rounds = batch.rounds()
    cdef size_t row
    for row in range(rounds.size()):
        out[row] = context_digest(rounds[row])
    return digests


cdef vector[double] to_vector(column, name, size_t rows) except *:
    numbers = np.ascontiguousarray(to_column(column, name, rows), np.float64)
    cdef vector[double] values
    values.assign(doubles(numbers), doubles(numbers) + rows)
    return values


def mended_order(Batch batch not None, outcomes, bint is_reward, positions):
    """The rows in the order that a learner would take them; None if that is the one they have."""
    cdef vector[double] values = to_vector(outcomes, "outcomes", len(batch))
    column = np.ascontiguousarray(to_column(positions, "positions", len(batch)), np.uint64)
    cdef uint64_t* first = <uint64_t*>cnp.PyArray_DATA(column)
    cdef vector[uint64_t] actions
    actions.assign(first, first + values.size())
    cdef Rounds rounds = batch.rounds()
    cdef vector[size_t] order = mixed_order(rounds, values, is_reward, actions)
    return None if order.empty() else np.array(order, np.intp)


cdef class OddOrder:
    """Whether a log in pieces is sorted by a feature, or is in order of its outcomes' arrival."""

    cdef NativeOddOrder native

    def count(self, Batch batch not None, outcomes, bint is_reward):
        """Take in the next piece."""
        cdef vector[double] values = to_vector(outcomes, "outcomes", len(batch))
        cdef Rounds rounds = batch.rounds()
        self.native.count(rounds, values, is_reward)

    def is_odd(self):
        """Ask once all pieces are counted."""
        return self.native.is_odd()

    def places(self, outcomes):
        """Where each row of the next piece belongs, from 0 to 1."""
        places = np.array(outcomes, np.float64).ravel()
        cdef double* values = doubles(places)
        cdef Py_ssize_t row
        for row in range(len(places)):
            values[row] = self.native.place(values[row])
        return places


cdef class Replayer:
    """One learner and one log."""

    cdef Learner learner
    cdef Batch batch
    cdef LoggedFeedback feedback
    cdef Rounds rounds
    cdef cnp.ndarray predictions
    cdef unique_ptr[NativeReplayer] native

    def __cinit__(
        self, Learner learner not None, Batch batch not None, LoggedFeedback feedback not None
    ):
        if len(batch) != len(feedback.index):
            raise ValueError("the log's columns differ in length")
        self.learner, self.batch, self.feedback = learner, batch, feedback
        self.rounds = batch.rounds()
        learner.built()
        self.native.reset(
            new NativeReplayer(dereference(learner.sampler), self.rounds, feedback.native)
        )

    def learn(self):
        """Learn every event."""
        cdef Job job
        # Only a regression oracle is asked about logged events.
        if self.learner._oracle is not None:
            self.predictions = self.learner.attach_predictions(self.batch, self.rounds)
        self.native.get().learn(job)
        with self.learner._learning_many():
            self.learner.run(job, len(self.batch))

    def replay(self, thresholds):
        """Learn the events whose action passes its threshold. Returns each distribution."""
        thresholds = np.array(to_column(thresholds, "thresholds", len(self.batch)), np.float64)
        probabilities = np.zeros((len(self.batch), self.batch.width))
        cdef Job job
        self.native.get().replay(job, doubles(thresholds), doubles(probabilities))
        self.learner.run(job, len(self.batch))
        return probabilities

    def was_learned(self):
        """Whether the learner has learned events of this log."""
        cdef Job job
        cdef cpp_bool found = False
        find_overlap(
            job, dereference(self.learner.seen), self.learner.built().bounds(), self.rounds,
            self.feedback.native, &found,
        )
        self.learner.run(job, len(self.batch), False)
        return found


def learn_together(list replayers not None):
    """Let each learn every event, side by side. Their learners must be the caller's alone."""
    cdef vector[Job] jobs = vector[Job](len(replayers))
    cdef vector[Job*] native_jobs
    cdef Replayer replayer, last = None
    cdef size_t rounds = 0
    for replayer in replayers:
        # The others run code that may not expect a second thread.
        if not replayer.learner.built().learner().has_twins():
            replayer.learn()
            continue
        native_jobs.push_back(&jobs[native_jobs.size()])
        replayer.native.get().learn(dereference(native_jobs.back()))
        last, rounds = replayer, rounds + len(replayer.batch)
    cdef Job together
    if last is not None:
        together.then_together(native_jobs)
        last.learner.run(together, rounds)
