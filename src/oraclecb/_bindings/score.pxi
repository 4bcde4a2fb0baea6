# Learners over a regression oracle.

cimport numpy as cnp
from cython.operator cimport dereference
from libcpp.memory cimport shared_ptr

from oraclecb._cpp.agent.agent cimport Agent
from oraclecb._cpp.agent.predictions cimport expected_losses
from oraclecb._cpp.agent.ranking cimport RankingSampler
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.explore.rule cimport Rule
from oraclecb._cpp.learners.learner cimport NativeLearner
from oraclecb._cpp.learners.score cimport NativeScoreLearner
from oraclecb._cpp.oracles.interval cimport IntervalParts, interval_oracle
from oraclecb._cpp.oracles.oracle cimport Oracle
from oraclecb._cpp.support.job cimport Job
from oraclecb._cpp.support.registry cimport Registry


cdef NativeScoreLearner* score_of(Learner learner) except NULL:
    cdef NativeLearner* native = &learner.built().learner()
    if learner._oracle is None:
        raise AttributeError("this needs a learner over a regression oracle")
    return <NativeScoreLearner*>native


cdef tuple predict_losses(Learner learner, Batch batch):
    actions = (<Actions>batch.actions if learner.bins is None else learner.bins).for_oracles()[:]
    score_of(learner).release_due_outcomes()
    result = learner._oracle.predict_batch(batch.for_python(), actions)
    name = "the result of oracle.predict_batch"
    losses = to_shaped(result, name, (len(batch), len(actions)))
    # Checked before any row is drawn, so that a refusal leaves the random state alone.
    finite = np.isfinite(losses).all(axis=1)
    if not finite.all():
        raise ValueError(f"{name} (row {finite.argmin()}) is not finite")
    return losses, 0


cdef class ScoreLearner(Learner):
    """The base of the learners that put an exploration rule over a regression oracle."""

    def _assemble(
        self, Actions actions, tuple bounds, oracle, tuple rule, schedule, bint optimistic,
        Actions bins=None, twins=(),
    ):
        """For an interval, the oracle learns its `bins`, and untrained `twins` learn curves."""
        cdef shared_ptr[Oracle] regression = to_oracle(oracle)
        cdef IntervalParts parts
        if bins is not None:
            parts.low, parts.high = actions.interval.low, actions.interval.high
            parts.cells, parts.binned, parts.bins = len(actions), regression, &bins.native
            parts.unit_free = isinstance(oracle, NativeOracle) and oracle._optimistic
            for twin in twins:
                parts.twins.push_back(to_oracle(<NativeOracle?>twin))
            regression = interval_oracle(parts)
        cdef NativeScoreLearner* score = new NativeScoreLearner(regression, bounds is not None)
        cdef shared_ptr[NativeLearner] native = shared_ptr[NativeLearner](<NativeLearner*>score)
        score.configure(to_rule(rule), to_schedule(schedule), optimistic)
        # `bandit.oracle` shares the model with the learner, so it shares the lock too.
        lock = (<NativeOracle>oracle).lock if isinstance(oracle, NativeOracle) else Lock()
        if self.lock is None:
            self.bins = bins
        self.start(native, lock, actions, bounds, "score")
        self.ranker.reset(new RankingSampler(dereference(self.agent), dereference(score)))
        self._oracle, self.schedule = oracle, schedule
        self.predict_batch = predict_losses if hasattr(oracle, "predict_batch") else None

    def _act_by_epochs(self, NativeOracle snapshot):
        cdef shared_ptr[Oracle] twin
        if snapshot is not None:
            twin = to_oracle(snapshot)
        score_of(self).act_by_epochs(twin)
        self.snapshot = snapshot

    def _ends_epoch(self):
        """Whether the outcome that is being learned does. For the oracle, which has the lock."""
        return score_of(self).ends_epoch()

    def _configure(self, tuple rule, object schedule, bint optimistic):
        self.acquire()
        try:
            score_of(self).configure(to_rule(rule), to_schedule(schedule), optimistic)
            self.schedule = schedule
        finally:
            self.lock.release()

    def rank(self, context=None, actions=None, k=3, mask=None, *, key=None):
        """Draw `k` distinct actions in order, and return the `Ranking`.

        The other arguments are as for `choose`.
        """
        return rank_one(self, context, actions, k, mask, key)

    def rank_batch(self, contexts, actions=None, k=3, mask=None, *, key=None):
        """Draw a ranking for each of n contexts, as `rank` would, and return the `Rankings`."""
        return self._rank_batch(self.to_decide(contexts, actions, mask), k, key)

    def _rank_batch(self, Batch batch not None, k, keys=None):
        return rank_many(self, batch, k, keys)

    @property
    def position_effects(self):
        """How often each slot of a ranking is seen, relative to the slot that is seen most.

        It is learned from the outcomes of rankings, and empty before the first.
        """
        cdef Agent* agent = self.acquire()
        try:
            slots = range(agent.positions().size())
            return np.array([agent.positions().examination(slot) for slot in slots], np.float64)
        finally:
            self.lock.release()

    def expected_losses(self, contexts, actions=None):
        """The oracle's (n, N) predicted losses, in the units of `bounds`. Nothing is changed."""
        return self._expected_losses(Batch(contexts, self.offer(actions)))

    def _expected_losses(self, Batch batch not None):
        cdef cnp.ndarray result = new_array(cnp.NPY_DOUBLE, len(batch), batch.width)
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        cdef Agent* agent = self.built()
        score_of(self)
        _predictions = self.attach_predictions(batch, rounds)
        expected_losses(job, dereference(agent), rounds, doubles(result))
        self.run(job, rounds.size(), False)
        return result


cdef shared_ptr[Rule] to_rule(tuple rule) except *:
    name, settings = rule
    return Registry[Rule].make((<str>name).encode(), to_settings(settings))
