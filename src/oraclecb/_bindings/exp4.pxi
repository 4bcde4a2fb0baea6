# EXP4.

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libcpp.memory cimport shared_ptr

from oraclecb._cpp.agent.agent cimport Agent
from oraclecb._cpp.learners.exp4 cimport AskMixed, Exp4
from oraclecb._cpp.learners.learner cimport NativeLearner

import numpy as np


cdef class Exp4Learner(Learner):
    """The base of `EXP4`."""

    cdef Exp4* exp4

    def _assemble(
        self, Actions actions not None, tuple bounds, FiniteClass source not None, bint mixed,
        schedule, bint by_weight,
    ):
        source.built()
        cdef AskMixed ask = NULL
        if mixed:
            ask = ask_for_numbers
        cdef Exp4* exp4 = new Exp4(source.native, &actions.native, <void*>source._held, ask)
        cdef shared_ptr[NativeLearner] native = shared_ptr[NativeLearner](<NativeLearner*>exp4)
        exp4.configure(to_schedule(schedule), by_weight)
        self.start(native, Lock(), actions, bounds, "exp4")
        self.exp4, self._source, self.schedule = exp4, source, schedule

    def _configure(self, schedule, bint by_weight):
        self.acquire()
        try:
            self.exp4.configure(to_schedule(schedule), by_weight)
            self.schedule = schedule
        finally:
            self.lock.release()

    def _join(self, FiniteClass source not None, schedule, bint by_weight):
        """Move to a class of one expert more. The caller holds the lock."""
        if len(source) != len(self._source) + 1 or not self.built().learner().calls_host():
            raise ValueError("the class must have one expert more")
        cdef uint64_t round = self.built().rounds() + 1
        self.exp4.configure(to_schedule(schedule), by_weight)
        self.schedule = schedule
        self.exp4.add_expert(source.native, <void*>source._held, round)
        with cython.critical_section(self):
            self._source, self.note_size = source, self.exp4.note_size()

    def _leader(self):
        self.acquire()
        leader = self.exp4.workspace().leader()
        self.lock.release()
        return leader

    def _policy_weights(self):
        cdef cnp.ndarray weights
        cdef Agent* agent = self.acquire()
        try:
            weights = np.empty(len(self._source))
            self.exp4.policy_weights(agent.rounds() + 1, doubles(weights))
        finally:
            self.lock.release()
        return weights

    def _estimated_losses(self):
        cdef cnp.ndarray losses
        self.acquire()
        try:
            losses = np.empty(len(self._source))
            self.exp4.estimated_losses(doubles(losses))
        finally:
            self.lock.release()
        return losses
