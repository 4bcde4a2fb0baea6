"""The learners that solve for a low-variance mixture of policies."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb._configured import Setting
from oraclecb._settings import integer, number, one_of
from oraclecb.data.actions import ActionsLike
from oraclecb.learners.base import FloorLike
from oraclecb.learners.mixture import MixtureLearner, Plan, class_size, fits_linearly
from oraclecb.learners.policy import finite_class
from oraclecb.learners.schedules import Part, Schedule, needed, optional_count, rate
from oraclecb.oracles import Estimator
from oraclecb.policies import ErmOracle, FiniteClass, Regression, policy_actions


class _Solving(MixtureLearner):
    preset = Setting[str](adjustable=True)
    horizon = Setting[int | None](adjustable=True)
    delta = Setting[float](adjustable=True)


class _OverFiniteClass(_Solving):
    policies = Setting[FiniteClass]()

    def __init__(
        self,
        policies: FiniteClass,
        *,
        preset: str = "default",
        horizon: int | None = None,
        delta: float = 0.05,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        self._start(
            None,
            finite_class(policies),
            seed,
            bounds,
            preset=preset,
            horizon=horizon,
            delta=delta,
            min_probability=min_probability,
        )


def _log_size_over_delta(settings: Mapping[str, Any]) -> float:
    size = needed("class_size", class_size(settings), f'preset="{settings["preset"]}"')
    return math.log(size) - math.log(settings["delta"])


def _accuracy_rate(settings: Mapping[str, Any]) -> Part:
    """rho = eps / sqrt(2), where eps = sqrt(N ln(|F| n / delta) / t), with t for a missing n."""
    horizon, base = settings["horizon"], _log_size_over_delta(settings)
    return rate(base / 2, 1 / 2) if horizon is None else rate((base + math.log(horizon)) / 2)


def _checked_preset(settings: Mapping[str, Any], *presets: str) -> str:
    number("delta", settings["delta"], 1e-300, 0.999)
    optional_count(settings, "horizon")
    class_size(settings)
    return one_of("preset", settings["preset"], *presets)


class PolicyElimination(_OverFiniteClass):
    """Policy Elimination (Dudik et al., 2011), for independent, identically distributed rounds.

    At each epoch's end it drops for good the policies whose estimated loss is over c * eps above
    the best, where eps = sqrt(N ln(|F| n / delta) / t), and plays a mixture of the survivors that
    keeps all their estimates low in variance. A wrong drop cannot be undone, so prefer
    `SoftPolicyElimination`.

    Args:
        policies: A class that can be listed.
        preset: "default" (c = 0.5 given `horizon`, else 0.7; no guarantee) or "theory" (c = 4;
            needs `horizon`).
        horizon: n; by default the current round.
        delta: The chance of failure that the theory allows.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur.
    """

    def _plan(self, settings: Mapping[str, Any]) -> tuple[Plan, Schedule]:
        if _checked_preset(settings, "default", "theory") == "default":
            # With no end in sight a wrong drop costs for ever, and eps is smaller too.
            margin = 0.7 if settings["horizon"] is None else 0.5
            return Plan(practical=True, elimination=margin), _accuracy_rate(settings)
        needed("horizon", settings["horizon"])
        return Plan(practical=False, elimination=4), _accuracy_rate(settings)

    @property
    def survivors(self) -> NDArray[np.int64]:
        """The indices of the policies that have not been dropped: (survivors,), ascending."""
        return self._survivors()


class _Soft(_Solving):
    def _plan(self, settings: Mapping[str, Any]) -> tuple[Plan, Schedule]:
        preset = _checked_preset(settings, "default", "lecture", "theory")
        if preset == "default" and fits_linearly(settings):
            # The regressor behind the costs learns from every round, so less uniform play will do.
            return Plan(practical=True, psi=0.3, approximate=True), rate(0.1)
        if preset == "default":
            return Plan(practical=True, psi=0.3), rate(1)
        if preset == "lecture":
            return Plan(practical=False, psi=math.sqrt(0.5)), _accuracy_rate(settings)
        return Plan(practical=False, psi=100), rate(
            math.log(16) + _log_size_over_delta(settings), 2
        )


class SoftPolicyElimination(_Soft, _OverFiniteClass):
    """Policy elimination that drops nothing, for independent, identically distributed rounds.

    At each epoch's end it finds a mixture with low estimated regret, under which a policy's
    estimate may vary only in proportion to that policy's own estimated regret.

    Args:
        policies: A class that can be listed.
        preset: "default" (rho = sqrt(N / t), psi = 0.3), "lecture" or "theory". Only the last
            has a proof, and it explores far more.
        horizon: n, for "lecture"; by default the current round.
        delta: The chance of failure that "lecture" and "theory" allow.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur.
    """


class ILOVETOCONBANDITS(_Soft):
    """`SoftPolicyElimination` through an ERM oracle alone (Agarwal et al., 2014).

    Each solve starts from the last one's weights, so it makes few oracle calls. By default, costs
    are doubly robust. With an approximate oracle there is no regret guarantee. It keeps every
    distinct context; `Cover` is the form that does not.

    Args:
        actions: A count or a list of ids; None for those of a policy class.
        oracle: A policy class, a function `oracle(contexts, costs)` that returns a policy, or a
            scikit-learn estimator. By default `policies.Regression`.
        preset: As for `SoftPolicyElimination`; so are `horizon` and `delta`. Over `Regression`
            or a linear estimator, "default" has rho = sqrt(N / (10 t)).
        class_size: |F|, for "lecture" and "theory" over a class that cannot be listed.
        step_cap: The most steps in one solve; by default 50 N.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur.
    """

    _as_oracle = True
    oracle = Setting[ErmOracle]()
    class_size = Setting[int | None](adjustable=True)
    step_cap = Setting[int | None](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: ErmOracle | Estimator | None = None,
        *,
        preset: str = "default",
        horizon: int | None = None,
        delta: float = 0.05,
        class_size: int | None = None,
        step_cap: int | None = None,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        if oracle is None:
            if actions is None:
                raise ValueError("actions must be given when the oracle is not")
            oracle = Regression(len(policy_actions(actions)))
        theory = {"horizon": horizon, "delta": delta, "class_size": class_size}
        self._start(
            actions,
            oracle,
            seed,
            bounds,
            preset=preset,
            **theory,
            step_cap=step_cap,
            min_probability=min_probability,
        )

    def _default_parts(self) -> dict[str, Any]:
        return {"oracle": Regression(len(self._offer(None)))}

    def _plan(self, settings: Mapping[str, Any]) -> tuple[Plan, Schedule]:
        plan, schedule = super()._plan(settings)
        actions, cap = settings["actions"], settings["step_cap"]
        if cap is None:
            cap = 50 * (actions if isinstance(actions, int) else len(actions))
        return plan._replace(warm=True, step_cap=integer("step_cap", cap, 1, 2**53)), schedule
