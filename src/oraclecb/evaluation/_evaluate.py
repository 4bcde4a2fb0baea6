"""Off-policy evaluation: how another policy would have done on a log."""

from collections.abc import Sequence
from typing import Any

from oraclecb import _core
from oraclecb._settings import one_of
from oraclecb.data.log import Log
from oraclecb.data.ranking_log import RankingLog
from oraclecb.evaluation._counts import is_table_of_counts
from oraclecb.evaluation._cross_fit import pieces
from oraclecb.evaluation._estimate import Estimate, Question, check_ratios, estimate
from oraclecb.evaluation._groups import Membership
from oraclecb.evaluation._moments import Moments, Tally, moments_of_terms
from oraclecb.evaluation._pages import LOGGER, estimate_pages
from oraclecb.evaluation._policies import PolicyLike, ProbabilitySource, resolve
from oraclecb.learners.base import Learner
from oraclecb.oracles import RegressionOracle

METHODS = "dr", "ips", "snips", "dm"


def evaluate(
    policy: PolicyLike,
    log: Log,
    *,
    method: str = "dr",
    level: float = 0.95,
    anytime: bool = False,
    greedy: bool = False,
    oracle: RegressionOracle | None = None,
    allow_seen: bool = False,
    click_model: str | None = None,
    progress: bool = False,
) -> Estimate:
    """The mean outcome that `policy` would have had on the log's contexts, in the log's units.

    If the log has no evidence about some of the policy's choices, the interval widens to allow them
    any outcome within the log's bounds. It also allows for events that share a `group`.

    Args:
        policy: A learner, which is not changed; a function from a context to an action's id or to
            probabilities; or (n, N) probabilities, padded with zeros where an event has fewer. A
            frame's columns are matched by their labels. An array's follow the `actions` that the
            log was given, or else are the ids 0, 1, 2, ...
        log: It needs probabilities, except for "dm".
        method: "ips" is the importance-weighted mean outcome, and "snips" is its self-normalised
            form. "dr" is doubly robust: it corrects a model of the outcomes by its
            importance-weighted errors. "dm" uses that model alone, and is biased.
        level: The confidence level of the interval.
        anytime: Make the interval hold however often you look as the log grows, so that you may
            stop when it convinces you. It is up to twice as wide.
        greedy: Score the best action alone, without exploration.
        oracle: The model for "dr" and "dm", which is copied. By default `oracles.Auto()`, or a
            simpler model where that does as well.
        allow_seen: Accept events that the learner has learned, although it looks better on those
            than it is.
        click_model: For a log of rankings, whose result is the sum over a page's slots. With an
            outcome for each slot, "position" (the default) assumes that it is the action's worth
            times the slot's effect. "cascade" assumes only that later slots play no part, and is
            far noisier; with one outcome for a page it assumes nothing, and is the default.
            "additive" takes that outcome for a sum of independent effects of the slots.
        progress: Show a progress bar.
    """
    check_log(log, method, click_model=click_model, pages=True)
    question = Question.of(log, level, anytime)
    if isinstance(log, RankingLog):
        options = click_model, greedy, oracle, allow_seen, progress
        return estimate_pages([policy], log, methods_of(method, oracle), question, *options)
    tally, _ = policy_moments(policy, log, method, greedy, oracle, allow_seen, progress)
    check_policy_ratios(tally.any, policy, allow_seen)
    return estimate(tally, question)


def policy_moments(
    policy: PolicyLike,
    log: Log,
    method: str,
    greedy: bool,
    oracle: Any,
    allow_seen: bool,
    progress: bool = False,
) -> tuple[Tally, Log]:
    """All that `evaluate` needs of a log or of one part, and that log with the policy's actions."""
    check_log(log, method)
    log, rows = resolve(policy, log, greedy, allow_seen)
    tally = Tally(methods_of(method, oracle))
    whole = not (tally.modelled or greedy or isinstance(policy, Learner))
    for piece in pieces(log, tally.modelled, oracle, whole=whole, progress=progress):
        tally.add(piece, rows(piece.at, piece.log))
    return tally, log


def compare(
    policy: PolicyLike,
    baseline: PolicyLike | None,
    log: Log,
    *,
    method: str = "dr",
    level: float = 0.95,
    anytime: bool = False,
    greedy: bool = False,
    oracle: RegressionOracle | None = None,
    allow_seen: bool = False,
    click_model: str | None = None,
    progress: bool = False,
) -> Estimate:
    """The mean outcome of `policy` minus that of `baseline`, paired event by event.

    Where the two agree, an event adds no noise, so this is sharper than comparing two intervals. A
    `baseline` of None is the policy that made the log. The other arguments are as for `evaluate`,
    except that the method cannot be "snips".
    """
    check_log(log, method, ("dr", "ips", "dm"), click_model=click_model, pages=True)
    question = Question.of(log, level, anytime)
    if isinstance(log, RankingLog):
        both = [policy, LOGGER if baseline is None else baseline]
        options = click_model, greedy, oracle, allow_seen, progress
        return estimate_pages(both, log, methods_of(method, oracle, True), question, *options)
    log, rows, other_rows = _resolve_both(policy, baseline, log, greedy, allow_seen)
    difference = Tally(methods_of(method, oracle, paired=True))
    alone, other_alone = Tally(["ips"]), Tally(["ips"])
    for piece in pieces(log, difference.modelled, oracle, progress=progress):
        first, second = rows(piece.at, piece.log), None
        alone.add(piece, first)
        if other_rows is not None:
            second = other_rows(piece.at, piece.log)
            try:
                other_alone.add(piece, second)
            except ValueError as error:
                raise ValueError(f"baseline: {error}") from None
        difference.add(piece, first, second, less_logger=second is None)
    check_policy_ratios(alone.any, policy, allow_seen)
    if baseline is not None:
        check_policy_ratios(other_alone.any, baseline, allow_seen)
    return estimate(difference, question, (alone.any, other_alone.get("ips")))


def _resolve_both(
    policy: PolicyLike, baseline: PolicyLike | None, log: Log, greedy: bool, allow_seen: bool
) -> tuple[Log, ProbabilitySource, ProbabilitySource | None]:
    """The log with actions that suit both policies, and the source of each one's probabilities."""
    own, rows = resolve(policy, log, greedy, allow_seen)
    if baseline is None:
        return own, rows, None
    # A learner can follow the actions of another policy, but an array cannot.
    follows = isinstance(policy, Learner)
    others, other_rows = resolve(baseline, log if follows else own, greedy, allow_seen)
    if follows:
        return others, rows, other_rows
    if callable(policy) and action_digests(own) != action_digests(others):
        own, rows = resolve(policy, others, greedy, allow_seen)  # a function can follow too
    if not isinstance(baseline, Learner) and action_digests(own) != action_digests(others):
        raise ValueError("the two policies have different actions; give the log its `actions`")
    return own, rows, other_rows


def against_logger(
    learners: Sequence[tuple[Learner, Log]],
    method: str,
    level: float,
    greedy: bool,
    allow_seen: bool,
    click_model: str | None = None,
) -> list[tuple[Estimate, Estimate]]:
    """`evaluate`, and an anytime `compare` with the logger, for each learner on its log.

    Learners with the same log and the same actions share one model of the outcomes. The
    differences' intervals are widened to hold all at once. The caller checks what was seen.
    """
    if any(isinstance(log, RankingLog) for _, log in learners):
        options: dict[str, Any] = {"greedy": greedy, "allow_seen": True, "click_model": click_model}
        paired, share = methods_of(method, paired=True)[0], 1 - (1 - level) / len(learners)
        return [
            (
                evaluate(learner, log, method=method, level=level, **options),
                compare(learner, None, log, method=paired, level=share, anytime=True, **options),
            )
            for learner, log in learners
        ]
    shared: dict[Any, tuple[Log, dict[int, ProbabilitySource]]] = {}
    for place, (learner, log) in enumerate(learners):
        check_log(log, method, click_model=click_model)
        own, rows = resolve(learner, log, greedy, allow_seen=True)
        shared.setdefault((id(log), action_digests(own)), (own, {}))[1][place] = rows
    values = [Tally(methods_of(method)) for _ in learners]
    differences = [Tally(methods_of(method, paired=True)) for _ in learners]
    for log, sources in shared.values():
        for piece in pieces(log, values[0].modelled):
            for place, rows in sources.items():
                shares = rows(piece.at, piece.log)
                values[place].add(piece, shares)
                differences[place].add(piece, shares, less_logger=True)
    found = []
    for (learner, log), value, difference in zip(learners, values, differences, strict=True):
        alone, question = value.any, Question.of(log, level, False)
        check_policy_ratios(alone, learner, allow_seen)
        jointly = question.shared_by(len(learners))._replace(anytime=True)
        found.append((estimate(value, question), estimate(difference, jointly, (alone, None))))
    return found


def mean_outcome(log: Log, level: float = 0.95, rows: Any = slice(None)) -> Estimate:
    """That of some of a log's events, which needs no reweighting."""
    if isinstance(log, RankingLog):
        return estimate_pages([LOGGER], log[rows], ["snips"], Question.of(log, level, False))
    groups, outcome = Membership.of(log), log._answers.outcome[rows]
    own, counts = groups and groups.take(rows), is_table_of_counts(log)
    moments = moments_of_terms(1, 1, outcome, 0, log.weight[rows], own, counts)
    return estimate({"snips": moments}, Question.of(log, level, False))


def methods_of(method: str, oracle: Any = None, paired: bool = False) -> list[str]:
    """Those that `method` chooses among.

    "snips" and "ips" are "dr" with a constant for its model. A difference has no "snips".
    """
    if method != "dr" or oracle is not None:
        return ["ips" if paired and method == "snips" else method]
    return ["dr", "ips"] if paired else ["dr", "snips", "ips"]


def check_policy_ratios(moments: Moments, policy: PolicyLike, allow_seen: bool) -> None:
    """`check_ratios`, unless a learner may favour the logged actions for having learned them."""
    if not (allow_seen and isinstance(policy, Learner)):
        check_ratios(moments)


def action_digests(log: Log) -> tuple[int, int] | None:
    """Equal for the same actions in the same order; None if each event has its own."""
    actions = log._batch.actions
    return actions.digests() if isinstance(actions, _core.Actions) else None


def check_log(
    log: Log,
    method: str,
    methods: tuple[str, ...] = METHODS,
    *,
    click_model: str | None = None,
    pages: bool = False,
) -> None:
    """Refuse a method that is not among `methods`, or a log that it cannot use."""
    if not isinstance(log, Log):
        raise TypeError(f"log must be a Log, not {type(log).__name__}")
    if isinstance(log, RankingLog) and not pages:
        raise ValueError("this takes a log of single actions; evaluate and compare take rankings")
    if click_model is not None and not isinstance(log, RankingLog):
        raise ValueError("click_model is for a log of rankings")
    if one_of("method", method, *methods) != "dm" and log.probability is None:
        raise ValueError(
            "the log has no probabilities, without which no estimate is unbiased; "
            'if its actions were uniform, give probability=1/N, or accept the bias of method="dm"'
        )
    if len(log) == 0:
        raise ValueError("the log has no events")
