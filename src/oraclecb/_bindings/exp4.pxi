# EXP4.

cimport numpy as cnp
from libc.stdint cimport uint64_t
from libcpp.memory cimport shared_ptr

import numpy as np


cdef extern from "learners/exp4.hpp" namespace "ocb":
    ctypedef int (*AskMixed "ocb::Exp4::AskMixed")(void*, const Context*, double*) except -1

    cdef cppclass Exp4(NativeLearner):
        Exp4(shared_ptr[PolicyClass], const ActionSet*, void*, AskMixed) except +
        void steer(shared_ptr[Schedule])
        Workspace& workspace()
        void policy_weights(uint64_t, double*) except +
        void estimated_losses(double*)


cdef class Exp4Learner(Learner):
    """The base of `EXP4`."""

    cdef Exp4* exp4
    cdef readonly FiniteClass _source
    cdef object schedule

    def _assemble(
        self, Actions actions not None, tuple bounds, FiniteClass source not None, bint mixed,
        schedule,
    ):
        source.built()
        cdef AskMixed ask = NULL
        if mixed:
            ask = ask_for_numbers
        cdef Exp4* exp4 = new Exp4(source.native, &actions.native, <void*>source._held, ask)
        cdef shared_ptr[NativeLearner] native = shared_ptr[NativeLearner](<NativeLearner*>exp4)
        exp4.steer(to_schedule(schedule))
        self.start(native, Guard(), actions, bounds, "exp4")
        self.exp4, self._source, self.schedule = exp4, source, schedule

    def _steer(self, schedule):
        self.enter()
        try:
            self.exp4.steer(to_schedule(schedule))
            self.schedule = schedule
        finally:
            self.guard.leave()

    def _leader(self):
        self.enter()
        leader = self.exp4.workspace().leader()
        self.guard.leave()
        return leader

    def _policy_weights(self):
        cdef cnp.ndarray weights = np.empty(len(self._source))
        cdef Agent* agent = self.enter()
        try:
            self.exp4.policy_weights(agent.rounds() + 1, doubles(weights))
        finally:
            self.guard.leave()
        return weights

    def _estimated_losses(self):
        cdef cnp.ndarray losses = np.empty(len(self._source))
        self.enter()
        self.exp4.estimated_losses(doubles(losses))
        self.guard.leave()
        return losses
