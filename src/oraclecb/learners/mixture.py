"""The base of the learners that refit a mixture of policies."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.estimators import EstimatorErm, is_estimator
from oraclecb.learners.base import common_settings
from oraclecb.learners.policy import PolicyLearner
from oraclecb.learners.schedules import Schedule, optional_count
from oraclecb.policies import (
    Experts,
    FiniteClass,
    Policy,
    PolicyClass,
    PythonErm,
    Regression,
    agreed_actions,
)


class Solution(NamedTuple):
    """The mixture of policies from the last refit, which is played until the next.

    Attributes:
        policies: Those that the solver gave weight.
        weights: Their weights Q, one each, which sum to at most 1.
        leader: The policy with the least estimated loss, as far as the oracle can tell.
        leftover: 1 minus the sum of Q. This weight goes to the leader.
        rho: The share of uniform play.
        rounds: How many outcomes the refit saw.
        steps: How many steps the solver took.
        capped: Whether it stopped at the step cap, with (B) unmet.
        slack_a: 2N - sum(Q (2N + penalty)), which is at least 0.
        slack_b: The least of 2N + penalty - variance over the policies; at least -1e-6 N unless
            capped. With an approximate oracle it covers only the policies that were returned.
    """

    policies: list[Policy]
    weights: NDArray[np.float64]
    leader: Policy
    leftover: float
    rho: float
    rounds: int
    steps: int
    capped: bool
    slack_a: float
    slack_b: float


class Plan(NamedTuple):
    """How a mixture is refitted; csrc/learners/mixture.hpp explains the fields."""

    practical: bool
    solve: bool = True
    psi: float = 0
    elimination: float = 0
    warm: bool = False
    approximate: bool = False
    step_cap: int = 0


class MixtureLearner(_core.MixtureLearner, PolicyLearner):
    """A subclass names its settings, and maps them to a plan and a schedule in `_plan`."""

    # Whether it touches a finite class only as it would an ERM oracle.
    _as_oracle: ClassVar[bool] = False

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **settings: Any) -> None:
        oracle = EstimatorErm(oracle) if is_estimator(oracle) else oracle
        offered = agreed_actions(actions, oracle)
        if not callable(oracle) or isinstance(oracle, type):
            raise TypeError(f"oracle must be a policy class or a function, not {oracle!r}")
        if self._as_oracle:
            settings = {"actions": offered.given(), "oracle": oracle, **settings}
        else:
            settings = {"policies": oracle, **settings}
        settings |= common_settings(seed, bounds)
        plan, schedule = self._plan(settings)
        if isinstance(oracle, PolicyClass):
            source = oracle._engine()
        else:
            source = PythonErm(len(offered), oracle, plan.solve)
        # The named features of past rounds, as the caller gave them, for policies in Python.
        self._originals: list[Any] | None = [] if isinstance(source, PythonErm | Experts) else None
        self._assemble_mixture(
            offered,
            settings["bounds"],
            source,
            self._as_oracle,
            plan._asdict(),
            schedule,
            self._originals,
        )
        self._keep(settings)

    def _plan(self, settings: Mapping[str, Any]) -> tuple[Plan, Schedule]:
        """The plan and the schedule of rho, from settings that are yet to be checked."""
        raise NotImplementedError

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        plan, schedule = self._plan(settings)
        self._configure_mixture(plan._asdict(), schedule)

    def _policy(self, handle: int) -> Any:
        return self._source[handle]

    @property
    def solution(self) -> Solution | None:
        """The result of the last refit; None before the first outcome."""
        policies, weights, rounds, rho, *report = self._mixture(self._policy)
        if not policies:
            return None
        return Solution(
            policies[1:], weights[1:], policies[0], float(weights[0]), rho, rounds, *report
        )

    @property
    def best_policy(self) -> Policy | None:
        """The policy with the least estimated loss at the last refit, which `predict` follows."""
        policies: list[Policy] = self._mixture(self._policy)[0]
        return policies[0] if policies else None

    @property
    def policy_weights(self) -> NDArray[np.float64]:
        """The weight with which each policy is played. All are 0 before the first outcome."""
        size = len(self._listed("policy_weights"))
        indices, weights, *_ = self._mixture(int)
        return np.bincount(np.array(indices, int), weights, size).astype(np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._over_policies or self._originals is None:
            return super().__reduce__()
        # Another thread may refit in between; the dict is replaced whenever one does.
        while True:
            policies, reduced = getattr(self._source, "policies", None), super().__reduce__()
            if policies is getattr(self._source, "policies", None):
                return *reduced, {
                    "policies": policies and dict(policies),
                    "contexts": self._originals[:],
                }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(self._source, PythonErm):
            self._source.policies = dict(state["policies"])
        if self._originals is not None:
            self._originals[:] = state.get("contexts", ())


def fits_linearly(settings: Mapping[str, Any]) -> bool:
    """Whether the oracle gains from shrunk costs. They hide from a tree what is not linear."""
    oracle = settings.get("oracle")
    return isinstance(oracle, Regression) or (
        isinstance(oracle, EstimatorErm) and oracle._is_linear
    )


def class_size(settings: Mapping[str, Any]) -> int | None:
    """The size given by keyword, or else that of a class that can be listed."""
    given = optional_count(settings, "class_size") if "class_size" in settings else None
    source = settings.get("policies", settings.get("oracle"))
    return given or (len(source) if isinstance(source, FiniteClass) else None)
