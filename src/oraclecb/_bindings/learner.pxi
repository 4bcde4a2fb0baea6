# The methods that every learner has.

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cython.operator cimport dereference
from libc.stdint cimport int64_t, uint64_t
from libcpp.memory cimport shared_ptr, unique_ptr
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from oraclecb._cpp.agent.agent cimport Agent, Feedback
from oraclecb._cpp.agent.floor cimport Floor
from oraclecb._cpp.agent.observer cimport Observer
from oraclecb._cpp.agent.predictions cimport best_actions
from oraclecb._cpp.agent.ranking cimport RankingSampler
from oraclecb._cpp.agent.sampler cimport ActionSampler
from oraclecb._cpp.core.decision cimport Bounds, DecisionArrays
from oraclecb._cpp.core.round cimport ContextShape
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.evaluation.seen cimport SeenEvents
from oraclecb._cpp.learners.learner cimport NativeLearner
from oraclecb._cpp.support.archive cimport restore, save_state
from oraclecb._cpp.support.hash cimport hash_pair
from oraclecb._cpp.support.job cimport Job
from oraclecb._cpp.support.random cimport take_ids

import contextlib

import numpy as np

from oraclecb._errors import row_error


# Below this many rounds, giving up the GIL costs more than it frees.
cdef size_t FEWEST_ROUNDS_WITHOUT_GIL = 32


cdef uint64_t hash_key(key, row=None) except? 0:
    """An integer is the same key as its text, which is how it may come back from a request."""
    if isinstance(key, str):
        return hash_str(key)
    if is_integer(key):
        return hash_str(str(int(key)))
    raise row_error(TypeError, "key", row, f" must be a string or an integer, not {key!r}")


cdef cnp.ndarray hash_keys(keys, size_t rows):
    """One for each round, or None for None."""
    if keys is None:
        return None
    if isinstance(keys, str) or not hasattr(keys, "__len__") or len(keys) != rows:
        raise ValueError(f"key must be a list with one key for each of the {rows} contexts")
    cdef vector[uint64_t] hashed
    hashed.reserve(rows)
    for key in keys.tolist() if isinstance(keys, np.ndarray) and keys.dtype.kind in "iuU" else keys:
        hashed.push_back(hash_str(key) if type(key) is str else hash_key(key, hashed.size()))
    hashed.resize(rows)
    return array_of(hashed.data(), cnp.NPY_UINT64, rows)


cdef inline const uint64_t* keys_in(cnp.ndarray hashed) noexcept:
    return <uint64_t*>NULL if hashed is None else <uint64_t*>cnp.PyArray_DATA(hashed)


cdef class Learner:
    """The base of all learners.

    It holds the fields of ScoreLearner and MixtureLearner too. Those two add no fields and no C
    methods, so that one class, EpsilonGreedy, can derive from both.
    """

    cdef unique_ptr[Agent] agent
    cdef unique_ptr[ActionSampler] sampler
    cdef unique_ptr[RankingSampler] ranker  # over a regression oracle
    cdef SeenEvents* seen  # the agent owns it
    cdef Lock lock
    cdef Actions usual_actions, latest_actions
    cdef Actions bins  # what the oracle is offered in place of an interval
    cdef uint64_t signature
    cdef size_t note_size
    cdef readonly object _oracle  # the regression oracle, or None
    cdef readonly object _source  # the policy class or ERM oracle, or None
    cdef object schedule, snapshot  # kept alive for the engine
    # Asks Python code about a whole batch at once. Gives an (n, k) result and a model version.
    cdef object predict_batch

    cdef int start(
        self, shared_ptr[NativeLearner] native, Lock lock, Actions actions, tuple bounds,
        str family,
    ) except -1:
        """Only learners of one `family` read each other's notes."""
        if self.lock is not None:
            raise TypeError("this learner is already built")
        if actions is not None and actions.interval is not None and self.bins is None:
            raise TypeError(f"{type(self).__name__} does not take an Interval here; SquareCB does")
        self.seen = new SeenEvents()
        cdef shared_ptr[Observer] observer = shared_ptr[Observer](<Observer*>self.seen)
        cdef Bounds limits = Bounds() if bounds is None else Bounds(bounds[0], bounds[1])
        self.agent.reset(new Agent(native, limits, observer))
        self.sampler.reset(new ActionSampler(dereference(self.agent)))
        self.note_size = native.get().note_size()
        self.usual_actions = actions
        if actions is not None:
            actions.from_constructor = True
        digest = 0 if actions is None else actions.native.unordered_digest()
        self.signature = hash_pair(digest, hash_str(f"{family} {bounds}"))
        self.lock = lock
        return 0

    cdef inline Agent* built(self) except NULL:
        if self.lock is None:
            raise TypeError("this learner's __init__ was not called")
        return self.agent.get()

    cdef inline Agent* acquire(self) except NULL:
        cdef Agent* agent = self.built()
        self.lock.acquire()
        return agent

    cdef inline Agent* acquire_to_read(self) except NULL:
        cdef Agent* agent = self.built()
        self.lock.acquire_to_read()
        return agent

    cdef inline Actions offer(self, object actions):
        if actions is None:
            if self.usual_actions is None:
                raise ValueError("actions: give them to this call, or to the constructor")
            return self.usual_actions
        cdef Actions latest
        with cython.critical_section(self):
            latest = self.latest_actions
        if latest is None or not latest.matches(actions):
            latest = Actions(actions)
            if latest.interval is not None or self.bins is not None:
                if self.bins is None or latest.interval != self.usual_actions.interval:
                    raise ValueError("actions: an Interval is fixed when the learner is built")
                return self.usual_actions
            with cython.critical_section(self):
                self.latest_actions = latest
        return latest

    cdef int run(self, Job& job, size_t rounds, bint teaches=True) except -1:
        """Between slices, other threads get the lock and signal handlers may use the learner."""
        cdef bint done = False, keep_gil
        job.guard_with(&self.lock.mutex)
        while not done:
            self.lock.acquire_to_read(True)
            self.lock.mutex.revision += teaches
            try:
                keep_gil = rounds < FEWEST_ROUNDS_WITHOUT_GIL or self.built().learner().calls_host()
                done = advance(job, keep_gil)
            except BaseException:
                self.abandon(job)
                raise
            # A batch on replicas gives it up early.
            if self.lock.mutex.held_here():
                self.lock.release()
            if not done:
                self.handle_signals(job)
        return 0

    cdef int abandon(self, Job& job) except -1:
        if not self.lock.mutex.held_here():
            self.lock.acquire()
        job.abandon()
        self.lock.release()
        return 0

    cdef cnp.ndarray attach_predictions(self, Batch batch, Rounds& rounds):
        """The result must be kept for as long as the rounds are used."""
        if self.predict_batch is None or len(batch) < 2 or type(batch.actions) is not Actions:
            return None
        cdef Job job
        self.built().check(job, rounds)
        self.run(job, rounds.size())
        self.acquire()
        try:
            values, version = self.predict_batch(self, batch)
        finally:
            self.lock.release()
        # A copy, since the oracle may reuse its array while another thread has the lock.
        values = np.array(values, np.float64, order="C")
        rounds.use_batch_predictions(doubles(values), values.shape[1], version)
        return values

    cdef int handle_signals(self, Job& job) except -1:
        try:
            return PyErr_CheckSignals()
        except BaseException:
            self.abandon(job)
            raise

    @property
    def rounds(self):
        """How many outcomes the learner has learned."""
        return self.built().rounds()

    def choose(self, context=None, actions=None, *, mask=None, key=None):
        """Draw one action, and return the `Decision`.

        Args:
            context: A dict, a vector of raw numbers, a sparse row, an integer or None.
            actions: The actions on offer, if they are not those given to the constructor.
            mask: (N,) booleans. True means that the action is available.
            key: A string or an integer, such as a user's id. The same key gets the same action for
                as long as the probabilities stay the same.
        """
        return self.choose_one(context, actions, mask, key)

    cdef inline Decision choose_one(self, context, actions, mask, key):
        cdef uint64_t hashed = 0 if key is None else hash_key(key)
        cdef Decision decision = start_decision(
            context, self.offer(actions), mask, self.note_size, self.signature
        )
        self.acquire_to_read()
        try:
            self.sampler.get().choose(decision.native, <uint64_t*>NULL if key is None else &hashed)
        finally:
            self.lock.release()
        decision._key = hashed
        if self.bins is not None:
            cells = decision.native.index + decision.native.offset
            decision.value = decision.offered.low + cells * decision.offered.cell_width
        return decision

    def choose_batch(self, contexts, actions=None, *, mask=None, key=None):
        """Draw one action for each of n contexts, as `choose` would, and return the `Decisions`.

        `contexts` is (n, features), a list of n contexts, a data frame or a sparse matrix.
        `mask` is (N,) or (n, N), and `key` is (n,).
        """
        return self._choose_batch(self.to_decide(contexts, actions, mask), key)

    cdef Batch to_decide(self, contexts, actions, mask):
        """A batch for decisions to keep. The engine copies a plain array while it reads it."""
        cdef Actions offered = self.offer(actions)
        if not is_plain_matrix(contexts) or self.built().learner().calls_host():
            return Batch(contexts, offered, mask, None, True)
        cdef Batch batch = Batch(contexts, offered, mask)
        batch.begin_copy()
        return batch

    def _choose_batch(self, Batch batch not None, keys=None):
        self.built()
        cdef Py_ssize_t rows = len(batch)
        cdef cnp.ndarray hashed = hash_keys(keys, rows)
        cdef int64_t first_id = take_ids(rows)
        cdef Decisions decisions = Decisions(
            batch,
            new_array(cnp.NPY_INT64, rows),
            new_array(cnp.NPY_DOUBLE, rows, batch.width),
            new_array(cnp.NPY_DOUBLE, rows, self.note_size),
            np.arange(first_id, first_id + rows),
            self.signature,
            new_array(cnp.NPY_UINT64, rows),
            keys=hashed,
        )
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        _predictions = self.attach_predictions(batch, rounds)
        cdef DecisionArrays out = decisions.arrays()
        offsets = None if self.bins is None else new_array(cnp.NPY_DOUBLE, rows)
        out.offsets = <double*>NULL if offsets is None else doubles(offsets)
        self.sampler.get().choose(job, rounds, out, keys_in(hashed))
        self.run(job, rows, False)
        batch.end_copy()
        if offsets is not None:
            cells = (decisions.index + offsets) * self.usual_actions.cell_width
            decisions.values = frozen(self.usual_actions.low + cells)
        return decisions

    def learn(self, decision, *, loss=None, reward=None, weight=1.0):
        """Learn the outcome of a `Decision`, of `Decisions` or of a list of decisions.

        Give either `reward` or `loss`, within the learner's `bounds`. `weight` makes the outcome
        count that many times. For a batch, each of them is an (n,) array or one number for all
        rows. Outcomes may arrive at any time and in any order.

        For a `Ranking`, give a list with each slot's outcome, using None where it is unknown. Or
        give one number for the whole page. For several rankings, the shape is (n, k) or (n,).
        """
        cdef bint is_reward = loss is None
        if is_reward == (reward is None):
            raise TypeError("give exactly one of loss and reward")
        if type(decision) is not Decision:
            self.learn_many(decision, reward if is_reward else loss, is_reward, weight)
            return
        cdef double outcome = to_number(reward, "reward") if is_reward else to_number(loss, "loss")
        self.learn_one(<Decision>decision, outcome, is_reward, to_number(weight, "weight"))

    cdef inline int check_signature(self, uint64_t signature, row=None) except -1:
        if signature != self.signature:
            place = "decision" if row is None else f"decision (row {row})"
            raise ValueError(f"{place} is from another kind of learner, or other actions or bounds")
        return 0

    cdef inline int learn_one(
        self, Decision decision, double outcome, bint is_reward, double weight
    ) except -1:
        self.check_signature(decision.signature)
        decision = decision.among(self.usual_actions)
        cdef Agent* agent = self.acquire()
        try:
            agent.learn(decision.native, outcome, is_reward, weight)
        finally:
            self.lock.release()
        return 0

    cdef int learn_many(self, decisions, outcomes, bint is_reward, weights) except -1:
        if are_rankings(decisions):
            return learn_rankings(self, decisions, outcomes, is_reward, weights)
        if not isinstance(decisions, (Decisions, list, tuple)):
            kind = type(decisions).__name__
            raise TypeError(f"decision must come from choose, rank or their batches, not be {kind}")
        outcomes = to_column(outcomes, "reward" if is_reward else "loss", len(decisions))
        weights = to_column(weights, "weight", len(decisions))
        with self._learning_many():
            if isinstance(decisions, Decisions):
                self.learn_batch(decisions, outcomes, is_reward, weights)
            else:
                self.learn_list(list(decisions), outcomes.tolist(), is_reward, weights.tolist())
        return 0

    def _learning_many(self):
        return contextlib.nullcontext()

    def _locked(self, function):
        self.acquire()
        try:
            return function()
        finally:
            self.lock.release()

    cdef int learn_batch(
        self, Decisions decisions, cnp.ndarray outcomes, bint is_reward, cnp.ndarray weights
    ) except -1:
        self.check_signature(decisions.signature)
        cdef bytes name = b"reward" if is_reward else b"loss"
        cdef Feedback feedback
        feedback.outcomes = view_rows(outcomes, name)
        feedback.weights, feedback.is_reward = view_rows(weights, "weight"), is_reward
        cdef Rounds rounds = decisions._batch.rounds()
        cdef Job job
        self.built().learn(job, rounds, decisions.arrays(), feedback)
        return self.run(job, rounds.size())

    cdef int learn_list(
        self, list decisions, list outcomes, bint is_reward, list weights
    ) except -1:
        cdef Decision decision
        cdef ContextShape shape
        cdef size_t width = 0
        cdef Agent* agent = self.acquire()
        try:
            for row, item in enumerate(decisions):
                if type(item) is not Decision:
                    raise TypeError(f"decision (row {row}) is {type(item).__name__}, not Decision")
                decision = item
                self.check_signature(decision.signature, row)
                decisions[row] = decision = decision.among(self.usual_actions)
                agent.check_feedback(
                    decision.native, outcomes[row], is_reward, weights[row], row, shape
                )
                width = self.common_width(decision, width, row)
        finally:
            self.lock.release()
        for decision, outcome, weight in zip(decisions, outcomes, weights):
            self.learn_one(decision, outcome, is_reward, weight)
            PyErr_CheckSignals()
        return 0

    cdef Py_ssize_t common_width(self, Decision decision, size_t width, row) except -1:
        """The first vectors that a native oracle learns from would tie it to their length."""
        cdef size_t own_width = decision.action_set().native.vector_width()
        if width and own_width and own_width != width and not self.built().learner().calls_host():
            raise ValueError(
                f"decision (row {row}) has actions with {own_width} features, "
                f"but earlier ones had {width}"
            )
        return width or own_width

    def _check_rounds(self, Batch batch not None, k=None):
        """Refuse what `choose_batch` would or, with `k`, `rank_batch`."""
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        self.built().check(job, rounds)
        if k is not None:
            ranker_of(self).check_slots(job, rounds, to_slots(k, batch.width))
        self.run(job, rounds.size(), False)

    def probabilities(self, contexts, actions=None, *, mask=None):
        """The (n, N) probabilities that `choose` would draw from. The learner is not changed."""
        return self._probabilities(Batch(contexts, self.offer(actions), mask))

    def _probabilities(self, Batch batch not None):
        cdef cnp.ndarray result = new_array(cnp.NPY_DOUBLE, len(batch), batch.width)
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        _predictions = self.attach_predictions(batch, rounds)
        self.built()
        self.sampler.get().probabilities(job, rounds, doubles(result))
        self.run(job, rounds.size(), False)
        return result

    def predict(self, contexts, actions=None, *, mask=None):
        """The id of the best available action for each of n contexts. Nothing is changed."""
        cdef Batch batch = Batch(contexts, self.offer(actions), mask)
        return batch.actions.ids_at(self._best(batch))

    def _best(self, Batch batch not None):
        cdef cnp.ndarray best = new_array(cnp.NPY_INT64, len(batch))
        cdef Rounds rounds = batch.rounds()
        cdef Job job
        _predictions = self.attach_predictions(batch, rounds)
        best_actions(job, dereference(self.built()), rounds, integers(best))
        self.run(job, rounds.size(), False)
        return best

    @property
    def _signature(self):
        return self.signature

    def _usual_actions(self):
        return self.usual_actions

    def _offer(self, actions):
        return self.offer(actions)

    def _seed(self, uint64_t seed):
        self.acquire().random().seed(seed)
        self.lock.release()

    def _choose_salt(self):
        self.built().random().choose_salt()

    def _set_floor(self, double common, dict by_id):
        cdef unordered_map[uint64_t, double] by_key = {
            key_of(action): least for action, least in by_id.items()
        }
        cdef Floor floor = Floor(common, by_key)
        self.acquire().set_floor(floor)
        self.lock.release()

    def _spawn_seed(self):
        cdef Agent* agent = self.acquire()
        try:
            return agent.random().spawn_seed()
        finally:
            self.lock.release()

    def _state(self):
        cdef State state = State()
        cdef Agent* agent = self.acquire()
        try:
            save_state[Agent](dereference(agent), state.native)
            return state
        finally:
            self.lock.release()

    def _restore(self, State state not None):
        cdef Agent* agent = self.acquire()
        try:
            restore[Agent](dereference(agent), state.native)
        finally:
            self.lock.release()
