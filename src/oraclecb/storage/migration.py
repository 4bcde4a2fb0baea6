"""Opens what release 0.1.0 stored. No other module knows format 1.

Its state is each part's fields end to end, without names. A vector follows its 64-bit length, and
rows of weights are padded to 64 bytes. Each function here reads one part, and returns the named
state that the part's `serialize` method takes today. The engine then checks that state.
"""

import functools
import importlib
import math
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb.storage import rebuild
from oraclecb.storage.names import public_types

Part = dict[str, Any]

# Where the names in released pickles are now, by their old module.
_MOVED = {
    "_action": dict.fromkeys(["Action", "_NamedAction", "_NumberedAction"], "data.actions"),
    "_contexts": dict.fromkeys(["FeatureTable", "Records", "SparseRows"], "data.contexts"),
    "_core": {"Answers": "_core:LoggedFeedback"},
    "_settings": {"rebuild": "storage.migration:unpickle"},
    "estimators._model": {"Model": "estimators._model:Fit"},
    "logs": {},
    "logs._evaluate": {"Replay": "evaluation._replay"},
    "logs._intervals": {"Estimate": "evaluation._estimate"},
    "logs._log": {"Log": "data.log"},
}


def alias_moved_names() -> None:
    """Let `pickle` find each moved name at its old place. Modules that remain must be loaded."""
    for old, names in _MOVED.items():
        module = sys.modules.setdefault(f"oraclecb.{old}", types.ModuleType(f"oraclecb.{old}"))
        vars(module)["__getattr__"] = functools.partial(_moved, old, names)


def _moved(old: str, names: Mapping[str, str], name: str) -> Any:
    if name not in names:
        raise AttributeError(f"module 'oraclecb.{old}' has no attribute {name!r}")
    module, _, new_name = names[name].partition(":")
    return getattr(importlib.import_module(f"oraclecb.{module}"), new_name or name)


def unpickle(kind: type, settings: Mapping[str, Any], state: bytes) -> Any:
    """What released pickles of learners, oracles and policy classes call."""
    return rebuild(kind, *to_format_2(kind, settings, state))


def to_format_2(kind: type, settings: Mapping[str, Any], state: Any) -> tuple[dict[str, Any], Part]:
    """The settings and the named state of an object of this class, from the bytes of its state."""
    reader, settings = _Reader(state), dict(settings)
    if "oracle" in settings and settings["oracle"] is None:
        default = "Ridge" if _is(kind, "LinUCB", "ThompsonSampling") else "Auto"
        settings["oracle"] = public_types()[f"oracles.{default}"]()
    named = _agent(reader, kind, settings) if _is(kind, "Learner") else _oracle(reader, kind)
    reader.expect(reader.unread == 0)
    return settings, named


def _is(kind: type, *names: str) -> bool:
    return issubclass(kind, tuple(public_types()[name] for name in names))


def _part(**fields: Any) -> Part:
    return {"version": 1, **fields}


class _Reader:
    """Types are NumPy's codes, and arrays are views of the stored bytes."""

    def __init__(self, state: Any) -> None:
        self._data = memoryview(state).cast("B")

    @property
    def unread(self) -> int:
        return len(self._data)

    def expect(self, holds: bool) -> None:
        if not holds:
            raise ValueError("the stored state is damaged or belongs to another model")

    def array(self, dtype: Any, count: int) -> NDArray[Any]:
        size = np.dtype(dtype).itemsize * count
        self.expect(size <= self.unread)
        values, self._data = np.frombuffer(self._data[:size], dtype), self._data[size:]
        return values

    def number(self, dtype: str) -> Any:
        return self.array(dtype, 1).item()

    def numbers(self, **dtypes: str) -> Part:
        return {name: self.number(dtype) for name, dtype in dtypes.items()}

    def vector(self, dtype: Any) -> NDArray[Any]:
        return self.array(dtype, self.number("u8"))

    def records(self, **dtypes: str) -> Part:
        rows = self.vector(list(dtypes.items()))
        return _part(**{name: rows[name] for name in dtypes})

    def parts(self, read: Callable[["_Reader"], Part]) -> list[Part]:
        return [read(self) for _ in range(self.number("u8"))]

    def rows(self, dtype: str, size: int) -> NDArray[Any]:
        """Padded rows of `size` values."""
        return self.vector(dtype).reshape(-1, _padded(size, dtype))[:, :size]


def _padded(size: int, dtype: str) -> int:
    line = 64 // np.dtype(dtype).itemsize
    return max(-(-size // line), 1) * line


# Learners


def _agent(r: _Reader, kind: type, settings: Mapping[str, Any]) -> Part:
    agent = _part(rounds=r.number("u8"), decisions=0, context_shape=_context_shape(r))
    stream = _part(seeded=r.number("?"))
    agent |= {"seen_events": _seen_events(r), "random_stream": stream}
    if stream["seeded"]:
        stream |= {"generator": _part(words=r.array("u8", 4)), "spawned": r.number("u8")}
    source = settings.get("policies", settings.get("oracle"))
    if _is(kind, "EXP4"):
        learner = _part(policies=_policy_losses(r), **r.numbers(outcomes="f8", total_weight="f8"))
    elif _is(kind, "ILOVETOCONBANDITS", "PolicyElimination", "SoftPolicyElimination") or (
        _is(kind, "EpsilonGreedy") and callable(source) and not hasattr(source, "predict")
    ):
        learner = _mixture_learner(r, type(source))
    else:
        learner = _score_learner(r, type(source), by_epochs=_is(kind, "FALCON"))
    return agent | {"learner": learner}


def _context_shape(r: _Reader) -> Part:
    return _part(**r.numbers(settled="?", kind="u1", width="u8"))


def _seen_events(r: _Reader) -> Part:
    return _part(
        digest=_part(**r.numbers(recent="u8", total="u8", changes="u8", loss="f4")),
        **r.numbers(skip="u8", sampled="u8"),
        samples=r.records(recent="u8", context="u4", feedback="u4"),
    )


def _score_learner(r: _Reader, oracle: type, by_epochs: bool) -> Part:
    def record() -> Part:
        return _part(errors=_errors(r), loss_sum=r.number("f8"))

    learner = _part(record=record(), oracle=_oracle(r, oracle))
    if by_epochs:
        learner["epoch_record"] = record()
        if _is(oracle, "oracles.Oracle"):
            learner["epoch_oracle"] = _oracle(r, oracle)
    return learner


def _errors(r: _Reader) -> Part:
    errors = _part(range=_range(r), **r.numbers(outcomes="u8", squared_errors="f8"))
    return errors | {"weight": float(errors["outcomes"])}


def _range(r: _Reader) -> Part:
    return _part(**r.numbers(low="f8", high="f8"))


def _mixture_learner(r: _Reader, source: type) -> Part:
    learner = _part(
        history=_history(r),
        mixture=_mixture(r),
        **r.numbers(outcomes="u8", oracle_calls="u8"),
        **r.numbers(baseline="f8", loss_sum="f8", baseline_sum="f8"),
    )
    if _is(source, "policies.FiniteClass"):
        return learner | {"policies": _policy_losses(r)}
    return learner | {"oracle": _trees(r) if _is(source, "policies.Trees") else _part()}


def _history(r: _Reader) -> Part:
    return _part(
        **r.numbers(context_kind="u1", width="u8"),
        contexts=r.vector("f8"),
        weights=r.vector("f8"),
        costs=r.vector("f8"),
        total_weight=r.number("f8"),
        recent_rows=r.vector("u4"),
        recent_costs=r.vector("f8"),
    )


def _mixture(r: _Reader) -> Part:
    return _part(
        policies=r.vector("u8"),
        weights=r.vector("f8"),
        **r.numbers(outcomes="u8", rho="f8"),
        solver=_part(**r.numbers(steps="u8", capped="?", slack_a="f8", slack_b="f8")),
    )


def _policy_losses(r: _Reader) -> Part:
    return _part(losses=r.vector("f8"), eliminated=r.vector("u1"))


def _trees(r: _Reader) -> Part:
    handles, node = r.vector("u8"), [("feature", "u4"), ("threshold", "f8")]
    rows = r.vector([("nodes", node, 3), ("leaves", "u2", 4)])
    features, thresholds = rows["nodes"]["feature"], rows["nodes"]["threshold"]
    trees = _part(features=features, thresholds=thresholds, leaves=rows["leaves"])
    return _part(handles=handles, trees=trees)


# Oracles


def _oracle(r: _Reader, kind: type) -> Part:
    """Policy classes and oracles written in Python have no native state."""
    if _is(kind, "oracles.Auto"):
        return _auto(r)
    if _is(kind, "oracles.Ridge", "oracles.Logistic", "oracles.SGD"):
        return _linear_oracle(r, gradient=_is(kind, "oracles.SGD"))
    return _part(losses=r.vector("f8")) if _is(kind, "oracles.ExponentialWeights") else _part()


def _linear_oracle(r: _Reader, gradient: bool) -> Part:
    oracle = _part(context_shape=_context_shape(r))
    if not oracle["context_shape"]["settled"]:
        return oracle
    columns = _columns(r)
    size = _size(columns)
    return oracle | _part(
        columns=columns,
        slots=_slots(r),
        range=_range(r),
        origin=r.number("f8"),
        sparse_weights=_sparse_weights(r),
        bilinear=_bilinear(r, ridge=not gradient, random_features=0),
        per_action_share=_part(**r.numbers(products="f8", squares="f8")),
        model=_gradient_descent(r, size) if gradient else _least_squares(r, "f8"),
    )


def _auto(r: _Reader) -> Part:
    return _part(
        context_shape=_context_shape(r),
        ensembles=r.parts(_ensemble),
        change_detector=_part(sums=np.array([r.number("f8"), 0]), lengths=np.zeros(2, "u8")),
        **r.numbers(challenger_log_odds="f8", challenger_support="f8", trial_length="u8"),
    )


def _ensemble(r: _Reader) -> Part:
    """Today's members that the release lacked are left out, and join untrained."""
    ensemble, models, shares = _per_action_models(r)
    outcomes = ensemble["outcomes"]
    outcomes["errors"] = _errors(r)
    bilinear = _bilinear(r, ridge=True, random_features=64)
    origin, slots = r.number("f8") - outcomes["origin"], _slots(r)
    residuals, (by_id, *by_strength) = r.records(count="f8", sum="f8"), _shares(r, 4)
    if bilinear["started"]:
        # The release had no strength between none and its faint one.
        regrets = _regrets(np.insert(by_strength, 1, 0))
        models["action_features"] = _part(
            bilinear=bilinear,
            origin=origin,
            slots=slots,
            residuals=residuals,
            hedge=_part(regrets=regrets),
        )
        by_id *= outcomes["weight"] > 0
        shares = {name: by_id * share for name, share in shares.items()}
        shares["action_features"] = 1 - by_id
    regrets = _regrets([shares.get(name, 0) for name in models])
    members = zip(models.items(), regrets.tolist(), strict=True)
    return ensemble | _part(
        members=_part(**{name: _part(model=model, regret=each) for (name, model), each in members})
    )


def _shares(r: _Reader, count: int) -> NDArray[np.float64]:
    weights = np.exp(-np.clip(r.array("f8", count), 0, 16))
    shares: NDArray[np.float64] = weights / weights.sum()
    return shares


def _regrets(shares: Any) -> NDArray[np.float64]:
    regrets: NDArray[np.float64] = -np.log(np.maximum(shares / np.max(shares), 1e-7))
    return regrets


def _per_action_models(r: _Reader) -> tuple[Part, dict[str, Part], dict[str, float]]:
    """What the models have in common, then each model and its weight by name."""
    feature_map, varying = _feature_map(r)
    size, slots = _size(feature_map["columns"]), _slots(r)
    outcomes = _part(errors=_errors(r), **r.numbers(origin="f8", weight="f8", target_sum="f8"))
    next_refit = r.number("u8")
    totals = r.records(count="f8", target_sum="f8", typical_leverage="f4")
    leverages, counts = totals.pop("typical_leverage"), totals["count"]
    means, *shrunk, linear, nonlinear, stack = _shares(r, 7)
    sparse_weights, softmax_sparse_weights = _sparse_weights(r), _sparse_weights(r)
    early = r.parts(_early_round)

    ridge = _bayesian_ridge(r, leverages)
    models = {"ridge": ridge, "means": _part()}
    if len(feature_map["random_features"]["draws"]):
        models["random_feature_ridge"] = _bayesian_ridge(r, leverages)
    if len(sparse_weights["sets"]["tags"]):
        models["sparse_effects"] = _part(weights=sparse_weights)
    # The fit is one of the stack's many inputs. Without random features, it was also the
    # non-linear member.
    readers = stack / 10 + nonlinear * ("random_feature_ridge" not in models)
    part = _absorb_shrunk_fits(ridge["least_squares"], totals, linear, shrunk, readers)
    shares = {"ridge": part, "means": means + linear + sum(shrunk) - part, "stack": stack}
    last = "ridge" if len(models) == 2 else list(models)[-1]
    shares[last] = shares.get(last, 0) + nonlinear
    models["stack"] = _part(
        least_squares=_least_squares(r, "f4"),
        last_inputs=np.zeros(16, "f4"),
        softmax=_part(
            weights=r.rows("f4", size),
            squares=r.rows("f4", size),
            sparse_weights=softmax_sparse_weights,
        ),
        neighbours=_neighbours(r, varying),
    )

    totals["last_played"] = np.full(len(counts), outcomes["errors"]["outcomes"], "u8")
    outcomes |= {
        "actions": totals,
        "prior": ridge["least_squares"]["prior_intercept"],
        "squared_weights": outcomes["weight"] ** 2 / max(outcomes["errors"]["outcomes"], 1),
        "even_count": outcomes["weight"] / len(counts),
        "two_valued": False,  # the release did not keep track
    }
    common = _part(feature_map=feature_map, slots=slots, outcomes=outcomes, next_refit=next_refit)
    return common | {"early_outcomes": early}, models, shares


def _absorb_shrunk_fits(
    fits: Part, totals: Part, linear: float, shrunk: list[float], readers: float
) -> float:
    """Three members were the ridge fit, drawn towards each action's mean as by an extra penalty.

    Scales the fit to stand for all four, and returns its weight. The rest goes to the means. It is
    scaled less the more weight its other `readers` have.
    """
    counts, weights = totals["count"], fits["weights"]
    evidence = counts[:, None] + 1.5 + 0.2 * weights.shape[1]
    parts = linear + evidence / (evidence + np.array([400, 60, 10])) @ shrunk
    part = float(np.average(parts, weights=counts + 1))
    means = (totals["target_sum"] + 1.5 * fits["prior_intercept"]) / (counts + 1.5)
    scales = 1 + (parts - part) / (part + readers)
    scaled = weights * scales[:, None]
    scaled[:, fits["constant"]] += (1 - scales) * means
    fits["weights"] = scaled.astype("f4")
    return part


def _bayesian_ridge(r: _Reader, typical_leverages: NDArray[Any]) -> Part:
    fits = _least_squares(r, "f4")
    variances = fits["prior_variances"]
    r.expect(bool(np.all(variances > 1e-30)))
    return _part(
        least_squares=fits,
        typical_leverages=typical_leverages,
        penalties=1 / variances,
        means=np.zeros_like(variances),
        mean_variance=float(variances.min()),
    )


def _early_round(r: _Reader) -> Part:
    context = _part(kind=r.number("u1"), values=r.vector("f8"), keys=r.vector("u8"))
    return _part(context=context, **r.numbers(slot="u4", target="f8", weight="f8"))


# Models


def _least_squares(r: _Reader, dtype: str) -> Part:
    constant, variances, prior = r.number("u8"), r.vector(dtype), r.number(dtype)
    size, slots = len(variances), r.number("u8")
    # Each slot has its size, and a padded diagonal followed by the padded columns of a triangle.
    lengths = np.array([_padded(rows, dtype) for rows in (size, *range(1, size + 1))])
    r.expect(0 < slots * int(lengths.sum()) <= r.unread)
    grams = r.array([("size", "u8"), ("count", "u8"), ("cells", dtype, lengths.sum())], slots)
    cells, ends = grams["cells"], lengths.cumsum()
    columns = [cells[:, start : start + j + 1] for j, start in enumerate(ends[:-1])]
    return _part(
        constant=constant,
        prior_variances=variances,
        prior_intercept=prior,
        covariance_diagonal=cells[:, :size],
        covariance_factor=np.concatenate(columns, axis=1),
        weights=r.rows(dtype, size),
    )


def _gradient_descent(r: _Reader, size: int) -> Part:
    prior = r.number("f4")
    return _part(prior_intercept=prior, weights=r.rows("f4", size), rates=r.rows("f4", size))


def _sparse_weights(r: _Reader) -> Part:
    return _part(
        sets=r.records(tags="4u8", blocks="4u4", uses="4u4"),
        blocks=r.records(weights="16f4", squares="16f4"),
        places=r.vector("u8"),
        next_place=r.number("u8"),
    )


def _bilinear(r: _Reader, ridge: bool, random_features: int) -> Part:
    if not r.number("?"):
        return _part(started=False)
    model = _part(
        started=True,
        **r.numbers(vector_width="u8", observed_digest="u8"),
        context_columns=(context := _columns(r)),
        action_columns=(action := _columns(r)),
        ridge_cells=r.records(action_column="u4", context_column="u4"),
        context_sparse_weights=_sparse_weights(r),
        action_sparse_weights=_sparse_weights(r),
        **r.numbers(typical_leverage="f8", noise="f8", outcomes="u8", next_fit="u8"),
        penalties=r.array("f8", 6),
        weights=r.rows("f4", _size(context)),
        rates=r.rows("f4", _size(context)),
    )
    if ridge:
        model["ridge"] = _least_squares(r, "f4")
    constant = context["standardizer"]["constant"]
    return model | _part(
        context_random_features=_random_features(1, random_features, _size(context), constant),
        action_random_features=_random_features(2, random_features, _size(action), 0),
    )


def _neighbours(r: _Reader, width: int) -> Part:
    position, outcomes = r.number("u8"), r.records(slot="u4", loss="f4", weight="f4")
    contexts, scales = r.vector("u1"), r.vector("f4")
    contexts = contexts.reshape(len(outcomes["slot"]), len(scales))[:, :width]
    return _part(next=position, outcomes=outcomes, contexts=contexts, scales=scales[:width])


# Features


def _slots(r: _Reader) -> Part:
    return _part(
        keys=r.vector("u8"),
        last_played=r.vector("u8"),
        outcomes=r.number("u8"),
        heavy_hitters=_heavy_hitters(r),
    )


def _heavy_hitters(r: _Reader) -> Part:
    keys, expiries, counts = np.moveaxis(r.vector(("u8", (4, 3))), 2, 0)
    return _part(sets=_part(keys=keys, expiries=expiries, counts=counts))


def _columns(r: _Reader) -> Part:
    return _part(
        standardizer=_standardizer(r),
        **r.numbers(sparse="?", most_columns="u8", contexts="u8", since_refresh="u4"),
        common_keys=r.records(
            key="u8", first_value="f8", presence_column="u2", value_column="u2", hits="u4"
        ),
        heavy_hitters=_heavy_hitters(r),
    )


def _size(columns: Part) -> int:
    return len(columns["standardizer"]["mean"])


def _standardizer(r: _Reader) -> Part:
    fields = r.numbers(width="u8", constant="u8", enabled="?", count="u8", next_refresh="u8")
    size = max(fields["width"], fields["constant"] + 1)
    names = ["mean", "scale", "lowest_score", "highest_score", "deviation_limit", "deviation_sum"]
    names += ["deviation_squares", "least_deviation", "greatest_deviation"]
    blocks = r.vector([(name, "f8", 8) for name in names])
    r.expect(size <= 8 * len(blocks))
    moments = {name: blocks[name].reshape(-1)[:size] for name in names}
    never = np.full(size, 4e100)
    return _part(**fields, **moments, wild_deviation=never, placeholder=never)


def _feature_map(r: _Reader) -> tuple[Part, int]:
    """Also how many features the neighbour buffer sees."""
    columns, widest = _columns(r), r.number("u8")
    r.expect(16 <= widest <= 192)
    size, named = _size(columns), columns["most_columns"] > 0
    folds = size > (min(128, widest) if named else widest)
    view = min(128, widest) if folds else size
    signs = np.empty(0)
    if folds:
        signs = np.where(_scramble(np.arange(size, dtype="u8") + _GOLDEN_RATIO) & 1, 1.0, -1.0)
        signs /= 2 if named else math.sqrt(math.ceil(size / view))
        signs[: view if named else 0] = 1
        signs[columns["standardizer"]["constant"]] = 0
    count, constant = 32 if 1 < size <= 64 and widest >= 128 else 0, 0 if named else view - 1
    part = _part(
        columns=columns,
        widest_view=widest,
        view_size=view,
        spreads=np.empty(0, "f4"),
        next_fit=0,
        fold_signs=signs.astype("f4"),
        random_features=_random_features(0, count, view, constant),
    )
    return part, view - (constant == view - 1)


# Format 1 left out its random numbers, so they are drawn again here, as the release drew them.

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def _scramble(bits: NDArray[Any]) -> NDArray[Any]:
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    mixed: NDArray[Any] = bits ^ bits >> 31
    return mixed


def _random_features(family: int, count: int, size: int, constant: int) -> Part:
    """Each of the `count` directions has its own xoshiro256++ stream."""
    seeds = _scramble(np.full(count, family, "u8") + _GOLDEN_RATIO) ^ np.arange(count, dtype="u8")
    words = _scramble(_scramble(seeds) + _GOLDEN_RATIO * np.arange(1, 5, dtype="u8")[:, None])

    def twice_uniform() -> Any:
        a, b, c, d = words
        bits, shifted = ((a + d) << 23 | (a + d) >> 41) + a, b << 17
        c ^= a
        d ^= b
        b ^= c
        a ^= d
        c ^= shifted
        d[:] = d << 45 | d >> 19
        return (bits >> 11) * 2.0**-52

    draws = np.empty((count, size))
    draws[:, constant] = twice_uniform() - 1
    for column in range(size if count else 0):
        if column != constant:
            draws[:, column] = -3 + twice_uniform() + twice_uniform() + twice_uniform()
    return _part(draws=draws)
