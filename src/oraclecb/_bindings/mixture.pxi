# Learners that refit a mixture of policies.

cimport numpy as cnp
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from oraclecb._cpp.core.round cimport Context
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.learners.learner cimport NativeLearner
from oraclecb._cpp.learners.mixture cimport Mixture, NativeMixtureLearner
from oraclecb._cpp.learners.search cimport ClassSearch, OracleSearch, PolicySearch
from oraclecb._cpp.policies.history cimport HostContexts
from oraclecb._cpp.policies.policy_class cimport Policy
from oraclecb._cpp.policies.solver cimport shortlist_length
from oraclecb._cpp.support.job cimport Job

import numpy as np


cdef shared_ptr[PolicySearch] to_search(object source, bint as_oracle) except *:
    cdef size_t size
    if isinstance(source, FiniteClass):
        size = (<FiniteClass>source).built().size()
        return shared_ptr[PolicySearch](<PolicySearch*>new ClassSearch(
            (<FiniteClass>source).native, 1 if as_oracle else shortlist_length(size)
        ))
    return shared_ptr[PolicySearch](<PolicySearch*>new OracleSearch((<Erm?>source).native))


cdef NativeMixtureLearner* mixer_of(Learner learner) except NULL:
    cdef NativeLearner* native = &learner.built().learner()
    if learner._source is None:
        raise AttributeError("this needs a learner over an ERM oracle")
    return <NativeMixtureLearner*>native


cdef cnp.ndarray ask_policies(Learner learner, const vector[Policy]& policies, Batch batch):
    return actions_of((<Erm>learner._source).native.get(), policies, batch.contexts)


cdef tuple predict_actions(Learner learner, Batch batch):
    mixer_of(learner).finish_waiting()
    cdef Mixture mixture = mixer_of(learner).mixture()
    return ask_policies(learner, mixture.policies, batch).T, mixture.outcomes


cdef int keep_original(void* originals, size_t row, const Context* context) except -1:
    # A round that was taken back may have left one behind, and rows of no context leave none.
    kept, original = <object>originals, context_for_python(context[0])
    kept[row:] = [None] * (row - len(kept)) + [original]
    return 0


cdef class MixtureLearner(Learner):
    """The base of the learners that refit a mixture of policies at the ends of epochs."""

    def _assemble_mixture(
        self, Actions actions not None, tuple bounds, source, bint as_oracle, dict plan, schedule,
        list originals,
    ):
        """Policies in Python get named features from `originals`, which the caller keeps alive."""
        cdef shared_ptr[PolicySearch] search = to_search(source, as_oracle)
        cdef HostContexts host
        if originals is not None:
            host.keep, host.originals = keep_original, <void*>originals
        cdef NativeMixtureLearner* mixer = new NativeMixtureLearner(
            search, &actions.native, host
        )
        cdef shared_ptr[NativeLearner] native = shared_ptr[NativeLearner](<NativeLearner*>mixer)
        mixer.configure(to_settings(plan), to_schedule(schedule))
        self.start(native, Lock(), actions, bounds, "mixture")
        self._source, self.schedule = source, schedule
        self.predict_batch = predict_actions if isinstance(source, HostedErm) else None

    def _best(self, Batch batch not None):
        # A batch prediction would ask every policy in Python, where only the leader matters.
        if not isinstance(self._source, HostedErm) or len(batch) == 0 or batch.mask is not None:
            return Learner._best(self, batch)
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        self.built().check(job, rounds)
        self.run(job, rounds.size())
        cdef vector[Policy] leader
        self.acquire()
        try:
            mixer_of(self).finish_waiting()
            leader = mixer_of(self).mixture().policies
            if leader.empty():
                return np.zeros(len(batch), np.int64)
            leader.resize(1)
            return ask_policies(self, leader, batch)[0].astype(np.int64)
        finally:
            self.lock.release()

    def _configure_mixture(self, dict plan, schedule):
        self.acquire()
        try:
            mixer_of(self).configure(to_settings(plan), to_schedule(schedule))
            self.schedule, self.note_size = schedule, mixer_of(self).note_size()
        finally:
            self.lock.release()

    @property
    def oracle_calls(self):
        """How often the ERM oracle has been called, or the class scanned."""
        cdef NativeMixtureLearner* mixer = mixer_of(self)
        self.acquire()
        calls = mixer.oracle_calls()
        self.lock.release()
        return calls

    def _mixture(self, find):
        """The last refit, with `find` turning each handle into a policy."""
        cdef Mixture mixture
        self.acquire()
        try:
            mixer_of(self).finish_waiting()
            mixture = mixer_of(self).mixture()
            policies = [find(handle) for handle in mixture.policies]
        finally:
            self.lock.release()
        return (
            policies, np.array(mixture.weights), mixture.outcomes, mixture.rho,
            mixture.report.steps, mixture.report.capped, mixture.report.slack_a,
            mixture.report.slack_b,
        )

    def _estimated_losses(self):
        cdef cnp.ndarray losses = np.empty(len(<FiniteClass?>self._source))
        self.acquire()
        try:
            mixer_of(self).estimated_losses(doubles(losses))
        finally:
            self.lock.release()
        return losses

    def _survivors(self):
        cdef size_t f, size = len(<FiniteClass?>self._source)
        cdef cnp.ndarray alive = np.empty(size, bool)
        cdef char* flags = cnp.PyArray_BYTES(alive)
        cdef NativeMixtureLearner* mixer = mixer_of(self)
        self.acquire()
        for f in range(size):
            flags[f] = mixer.workspace().alive(f)
        self.lock.release()
        return np.flatnonzero(alive)
