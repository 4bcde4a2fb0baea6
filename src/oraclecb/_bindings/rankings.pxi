# Rankings, alone and in batches: drawing them, and learning their outcomes.

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint64_t, uint8_t

from oraclecb._cpp.agent.ranking cimport PageFeedback, Pages, RankingSampler, SlotQuery
from oraclecb._cpp.core.page cimport Page, kNoSlot, kPageFields, kUnknownAction
from oraclecb._cpp.core.round cimport ContextShape
from oraclecb._cpp.core.rounds cimport Rounds
from oraclecb._cpp.support.errors cimport kSingle
from oraclecb._cpp.support.job cimport Job
from oraclecb._cpp.support.random cimport take_ids

import numpy as np

from oraclecb._errors import row_error

# As a logged page's index: the page ended before this slot; the log omits this slot's action.
NO_SLOT, UNKNOWN_ACTION = int(kNoSlot), int(kUnknownAction)


@cython.final
@cython.no_gc
cdef class Ranking(Decision):
    """Distinct actions in order, with all that `learn` needs later.

    Like a `Decision`, it has an `id` and a `context`, and can be pickled or sent as JSON.
    """

    cdef readonly cnp.ndarray _page  # each slot's index, probability and note, as (3, k)

    def __init__(self):
        raise TypeError("rankings come from a learner's rank()")

    cdef inline Py_ssize_t slots(self) except -1:
        self.action_set()
        return self._page.shape[1]

    cdef inline Page page(self) except *:
        cdef size_t slots = self.slots()
        return Page(doubles(self._page), slots)

    cdef list ids(self):
        cdef Page page = self.page()
        return [self.offered.id_at(<size_t>page.index[slot]) for slot in range(page.size)]

    @property
    def actions(self):
        """The ids of the actions to show, as a list from the first slot to the last."""
        return self.ids()

    @property
    def indices(self):
        """The positions of the shown actions among those offered, (k,) int64."""
        self.action_set()
        return np.array(self._page[0] if self._record is None else self._record["index"], np.int64)

    @property
    def probabilities(self):
        """For each slot, the probability of its action given the slots before it: (k,) float64."""
        cdef Page page = self.page()
        return copy_of(page.probability, page.size)

    @property
    def action(self):
        """A ranking has no single action. Use `actions`."""
        raise AttributeError("a Ranking has `actions`, one for each slot")

    @property
    def index(self):
        """A ranking has no single index. Use `indices`."""
        raise AttributeError("a Ranking has `indices`, one for each slot")

    @property
    def probability(self):
        """A ranking has no single probability. Use `probabilities`."""
        raise AttributeError("a Ranking has `probabilities`, one for each slot")

    @property
    def _is_compact(self):
        return self._record is not None

    def __repr__(self):
        shares = ", ".join([f"{share:.4g}" for share in self.probabilities])
        return f"Ranking(actions={self.ids()!r}, probabilities=[{shares}])"

    def __reduce__(self):
        return restore_ranking, (
            self.context, self.offered, self._mask, self._page, self.id, self.signature,
            self.native.sequence, self._record, self._key,
        )

    def _played(self):
        return self.ids(), self.probabilities.tolist()


def restore_ranking(
    context, Actions actions not None, mask, page, id, signature, sequence, dict record=None,
    key=0,
):
    """Rebuild a ranking from its fields."""
    page = np.array(page, np.float64, order="C")
    if page.ndim != 2 or len(page) != kPageFields or not page.size:
        raise ValueError("decision: its slots are damaged")
    cdef Page view = Page(doubles(page), page.shape[1])
    cdef size_t slot
    for slot in range(view.size):
        if not (0 <= view.index[slot] < len(actions) and 0 < view.probability[slot] <= 1):
            raise ValueError("decision: a slot's action or probability is out of range")
    cdef Ranking ranking = Ranking.__new__(Ranking)
    ranking._page = frozen(page)
    hold_round(ranking, context, actions, mask, 0, signature)
    return identify(ranking, id, sequence, record, key)


@cython.final
cdef class Rankings:
    """A batch of rankings: the fields of `Ranking` as arrays with a leading axis.

    Subscripts work as on `Decisions`.
    """

    cdef readonly Batch _batch
    cdef readonly cnp.ndarray id
    """Each ranking's `id`, (n,) int64."""
    cdef readonly cnp.ndarray _keys
    cdef cnp.ndarray pages, sequence
    cdef uint64_t signature

    def __cinit__(self, Batch batch not None, pages, id, signature, sequence, keys=None):
        self._batch, self.signature, self._keys = batch, signature, packed_keys(keys, len(batch))
        self.pages, self.id = packed(pages, cnp.NPY_DOUBLE), packed(id, cnp.NPY_INT64)
        self.sequence = packed(sequence, cnp.NPY_UINT64)
        shapes = np.shape(self.pages)[:-1], np.shape(self.sequence)
        if shapes != ((len(batch), kPageFields), (len(batch),)):
            raise ValueError("decision: the batch is damaged")

    @property
    def actions(self):
        """The ids of the actions to show, (n, k)."""
        return self._batch.actions.ids_at(self.indices)

    @property
    def indices(self):
        """The positions of the shown actions among those offered, (n, k) int64."""
        return self.pages[:, 0].astype(np.int64)

    @property
    def probabilities(self):
        """For each slot, the probability of its action given the slots before it, (n, k)."""
        return self.pages[:, 1]

    def __len__(self):
        return len(self._batch)

    def __getitem__(self, rows):
        single = is_integer(rows)
        rows = range(len(self))[rows] if single else np.arange(len(self))[rows]
        fields = self.pages[rows], self.id[rows], self.signature, self.sequence[rows]
        keys = None if self._keys is None else self._keys[rows]
        if not single:
            return Rankings(self._batch.take(rows), *fields, keys)
        context, mask = self._batch.context_at(rows), self._batch.mask_of(rows)
        return restore_ranking(context, self._batch.actions, mask, *fields, None, keys or 0)

    def __iter__(self):
        return map(self.__getitem__, range(len(self)))

    def __repr__(self):
        return f"<{len(self)} rankings of {self.pages.shape[2]} among {self._batch.width} actions>"

    def __reduce__(self):
        fields = self.pages, self.id, self.signature, self.sequence, self._keys
        return Rankings, (self._batch, *fields)


cdef RankingSampler* ranker_of(Learner learner) except NULL:
    learner.built()
    if learner._oracle is None:
        raise TypeError("rankings need a learner over a regression oracle, such as SquareCB")
    if learner.bins is not None:
        raise TypeError("rankings need a list of actions, not an Interval")
    return learner.ranker.get()


cdef Py_ssize_t to_slots(k, size_t actions) except -1:
    if not is_integer(k):
        raise TypeError(f"k must be an integer, not {k!r}")
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    if k > actions:
        raise ValueError(f"k is {k}, but only {actions} actions are available")
    return k


cdef Ranking rank_one(Learner learner, context, actions, k, mask, key):
    cdef RankingSampler* ranker = ranker_of(learner)
    cdef uint64_t hashed = 0 if key is None else hash_key(key)
    cdef Actions offered = learner.offer(actions)
    cdef Ranking ranking = Ranking.__new__(Ranking)
    ranking._page = frozen(new_array(cnp.NPY_DOUBLE, kPageFields, to_slots(k, len(offered))))
    hold_round(ranking, context, offered, mask, 0, learner.signature)
    learner.acquire_to_read()
    try:
        ranker.rank(ranking.native, ranking.page(), <uint64_t*>NULL if key is None else &hashed)
    finally:
        learner.lock.release()
    ranking._key = hashed
    return ranking


cdef Rankings rank_many(Learner learner, Batch batch, k, keys):
    cdef RankingSampler* ranker = ranker_of(learner)
    cdef Py_ssize_t rows = len(batch), slots = to_slots(k, batch.width)
    cdef cnp.ndarray hashed = hash_keys(keys, rows)
    cdef const uint64_t* given = keys_in(hashed)
    cdef cnp.ndarray pages = np.empty((rows, kPageFields, slots))
    cdef cnp.ndarray sequence = new_array(cnp.NPY_UINT64, rows)
    cdef Rounds rounds = batch.rounds()
    cdef Job job
    _predictions = learner.attach_predictions(batch, rounds)
    ranker.rank(job, rounds, slots, doubles(pages), <uint64_t*>cnp.PyArray_DATA(sequence), given)
    learner.run(job, rows, False)
    batch.end_copy()
    cdef int64_t first_id = take_ids(rows)
    ids = np.arange(first_id, first_id + rows)
    return Rankings(batch, pages, ids, learner.signature, sequence, hashed)


cdef bint are_rankings(decisions) except -1:
    if isinstance(decisions, (list, tuple)):
        return len(decisions) > 0 and type(decisions[0]) is Ranking
    return type(decisions) is Ranking or type(decisions) is Rankings


cpdef to_outcomes(values, str name):
    """An array of numbers, in which None has become NaN."""
    cdef cnp.ndarray array = to_array(values, name)
    if array.dtype.kind == "O":
        array = np.where(np.equal(array, None), NAN, array)
    return to_numbers(array, name)


cdef to_page_outcome(outcome, str name):
    """A float for the whole page, or a float64 array with one for each slot."""
    cdef cnp.ndarray slots
    cdef Py_ssize_t slot
    if type(outcome) is list or type(outcome) is tuple:
        outcome = tuple(outcome)
        slots = new_array(cnp.NPY_DOUBLE, len(outcome))
        for slot, each in enumerate(outcome):
            doubles(slots)[slot] = NAN if each is None else to_number(each, name)
        return slots
    if type(outcome) is int or getattr(outcome, "ndim", 0) != 1:
        return to_number(outcome, name)
    return np.array(to_outcomes(outcome, name), np.float64)


cdef int check_slot_count(Ranking ranking, cnp.ndarray outcomes, bint is_reward, row) except -1:
    if len(outcomes) != ranking.slots():
        raise row_error(
            ValueError, "reward" if is_reward else "loss", row,
            f" has {len(outcomes)} outcomes, but the ranking has {ranking.slots()} slots",
        )
    return 0


cdef PageFeedback feedback_of(cnp.ndarray outcomes, bint is_reward, double weight) noexcept:
    cdef PageFeedback feedback
    feedback.outcomes, feedback.count = doubles(outcomes), cnp.PyArray_SIZE(outcomes)
    feedback.is_reward, feedback.weight = is_reward, weight
    return feedback


cdef int check_slot_outcomes(
    Learner learner, Decision decision, cnp.ndarray outcomes, bint is_reward, double weight
) except -1:
    """`decision` is None if it is unknown."""
    if type(decision) is Decision:
        name = "reward" if is_reward else "loss"
        raise TypeError(f"{name} must be a number, since the decision is not a ranking")
    if decision is not None:
        check_slot_count(<Ranking>decision, outcomes, is_reward, None)
    ranker_of(learner).check_outcomes(feedback_of(outcomes, is_reward, weight), kSingle)
    return 0


cdef cnp.ndarray page_outcomes(Learner learner, Ranking ranking, outcome, bint is_reward, row):
    """From what `to_page_outcome` gives. NaN can stand for a slot, but not for a page."""
    if type(outcome) is not float:
        check_slot_count(ranking, outcome, is_reward, row)
        return outcome
    learner.built().check_outcome(outcome, is_reward, 1, kSingle if row is None else <size_t>row)
    return np.array([outcome])


cdef int learn_page(
    Learner learner, Ranking ranking, outcome, bint is_reward, double weight
) except -1:
    """The caller holds the learner's lock."""
    cdef cnp.ndarray outcomes = page_outcomes(learner, ranking, outcome, is_reward, None)
    ranker_of(learner).learn_one(
        ranking.native, ranking.page(), feedback_of(outcomes, is_reward, weight)
    )
    return 0


cdef int learn_ranking(
    Learner learner, Ranking ranking, outcome, bint is_reward, double weight
) except -1:
    learner.check_signature(ranking.signature)
    ranking = <Ranking?>ranking.among(learner.usual_actions)
    learner.acquire()
    try:
        return learn_page(learner, ranking, outcome, is_reward, weight)
    finally:
        learner.lock.release()


cdef int learn_rankings(Learner learner, rankings, outcomes, bint is_reward, weights) except -1:
    name = "reward" if is_reward else "loss"
    if type(rankings) is Ranking:
        outcome, weight = to_page_outcome(outcomes, name), to_number(weights, "weight")
        return learn_ranking(learner, rankings, outcome, is_reward, weight)
    weights = to_column(weights, "weight", len(rankings))
    with learner._learning_many():
        if type(rankings) is Rankings:
            learn_ranking_batch(learner, rankings, to_outcomes(outcomes, name), is_reward, weights)
        else:
            learn_ranking_list(learner, list(rankings), outcomes, is_reward, weights.tolist())
    return 0


cdef int learn_ranking_batch(
    Learner learner, Rankings rankings, outcomes, bint is_reward, weights
) except -1:
    learner.check_signature(rankings.signature)
    name, pages = "reward" if is_reward else "loss", rankings.pages
    if outcomes.ndim > 1:
        outcomes = to_shaped(outcomes, name, (len(rankings), rankings.pages.shape[2]))
    else:
        outcomes = to_column(outcomes, name, len(rankings))
        if (missing := np.isnan(outcomes)).any():
            raise row_error(ValueError, name, int(missing.argmax()), " is missing for a whole page")
    return learn_pages(
        learner, rankings._batch, pages[:, 0], pages[:, 1], outcomes, weights, is_reward,
        pages[:, 2], rankings.sequence,
    )


cdef int learn_ranking_list(
    Learner learner, list rankings, outcomes, bint is_reward, list weights
) except -1:
    name = "reward" if is_reward else "loss"
    if not isinstance(outcomes, (list, tuple)) and np.ndim(outcomes) == 0:
        outcomes = [outcomes] * len(rankings)
    outcomes = outcomes if isinstance(outcomes, (list, tuple)) else to_outcomes(outcomes, name)
    if len(outcomes) != len(rankings):
        raise ValueError(f"{name} has {len(outcomes)} rows, but there are {len(rankings)} rankings")
    outcomes = [to_page_outcome(each, f"{name} (row {row})") for row, each in enumerate(outcomes)]
    cdef RankingSampler* ranker = ranker_of(learner)
    cdef Ranking ranking
    cdef PageFeedback feedback
    cdef ContextShape shape
    cdef size_t width = 0
    learner.acquire()
    try:
        for row, item in enumerate(rankings):
            if type(item) is not Ranking:
                raise TypeError(f"decision (row {row}) is {type(item).__name__}, not Ranking")
            ranking = item
            learner.check_signature(ranking.signature, row)
            rankings[row] = ranking = <Ranking?>ranking.among(learner.usual_actions)
            own = page_outcomes(learner, ranking, outcomes[row], is_reward, row)
            feedback = feedback_of(own, is_reward, weights[row])
            ranker.check(ranking.native, ranking.page(), feedback, row, shape)
            width = learner.common_width(ranking, width, row)
    finally:
        learner.lock.release()
    for ranking, outcome, weight in zip(rankings, outcomes, weights):
        learn_ranking(learner, ranking, outcome, is_reward, weight)
        PyErr_CheckSignals()
    return 0


cpdef int learn_pages(
    Learner learner, Batch batch, cnp.ndarray index, cnp.ndarray probabilities,
    cnp.ndarray outcomes, cnp.ndarray weights, bint is_reward, cnp.ndarray notes=None,
    cnp.ndarray sequence=None,
) except -1:
    """Learn (n, k) pages with (n, k) or (n,) outcomes. Those of a log have no `notes`."""
    cdef Pages pages
    pages.log.index, pages.log.weights = view_rows(index, "action"), view_rows(weights, "weight")
    pages.log.probabilities = view_rows(probabilities, "probability")
    pages.log.outcomes, pages.log.is_reward = view_rows(outcomes, "outcome"), is_reward
    cdef Rounds rounds = batch.rounds()
    if notes is None:
        _predictions = learner.attach_predictions(batch, rounds)
    else:
        pages.notes = view_rows(notes, "decision")
        pages.sequence = <uint64_t*>cnp.PyArray_DATA(sequence)
    cdef Job job
    ranker_of(learner).learn(job, rounds, pages)
    return learner.run(job, len(batch))


def slot_distributions(
    Learner learner not None, Batch batch not None, index, allowed, bint greedy, bint logged,
    uint64_t seed,
):
    """(n, k, N): each slot's distribution, below the logged actions or the learner's own draws."""
    index = to_shaped(index, "action", (len(batch), np.shape(index)[1]))
    cdef cnp.ndarray result = np.zeros((*index.shape, batch.width))
    cdef SlotQuery query
    query.greedy, query.logged, query.seed = greedy, logged, seed
    if allowed is not None:
        allowed = np.ascontiguousarray(np.broadcast_to(allowed, np.shape(result)), bool)
        query.allowed = <uint8_t*>cnp.PyArray_DATA(allowed)
    cdef Rounds rounds = batch.rounds()
    cdef Job job
    _predictions = learner.attach_predictions(batch, rounds)
    cdef RankingSampler* ranker = ranker_of(learner)
    ranker.distributions(job, rounds, view_rows(index, "action"), query, doubles(result))
    learner.run(job, len(batch), False)
    return result
