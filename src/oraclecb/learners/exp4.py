"""EXP4."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._configured import Setting
from oraclecb._settings import one_of
from oraclecb.learners.base import FloorLike, common_settings
from oraclecb.learners.policy import PolicyLearner, finite_class
from oraclecb.learners.schedules import Schedule, ScheduleLike, given, needed, optional_count
from oraclecb.policies import Experts, FiniteClass, Member


class EXP4(_core.Exp4Learner, PolicyLearner):
    """Exponential weights over policies (Auer et al., 2002). Losses may be adversarial.

    Policy f has the weight exp(-eta * its summed importance-weighted loss), and an action is
    drawn with the total weight of the policies that advise it. A round costs O(|F|).

    Args:
        policies: A class that can be listed.
        eta: A number, a function of the round, or "auto" for the preset's.
        preset: "default" has eta = sqrt(ln|F| / (N t)) and expected average regret at most
            2 sqrt(N ln|F| / n). "theory" needs `horizon` = n, has eta = sqrt(2 ln|F| / (N n)),
            and regret at most sqrt(2 N ln|F| / n).
        horizon: n, the number of rounds.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur.
    """

    policies = Setting[FiniteClass]()
    eta = Setting[ScheduleLike](adjustable=True)
    preset = Setting[str](adjustable=True)
    horizon = Setting[int | None](adjustable=True)

    def __init__(
        self,
        policies: FiniteClass,
        eta: ScheduleLike = "auto",
        *,
        preset: str = "default",
        horizon: int | None = None,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        settings: dict[str, Any] = {
            "policies": finite_class(policies),
            "eta": eta,
            "preset": preset,
        }
        settings |= {
            "horizon": horizon,
            "min_probability": min_probability,
            **common_settings(seed, bounds),
        }
        mixed = isinstance(policies, Experts) and policies.distributions
        self._assemble(policies._actions, settings["bounds"], policies, mixed, *_eta(settings))
        self._keep(settings)

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        self._configure(*_eta(settings))

    def add_expert(self, expert: Callable[[Any], ArrayLike]) -> Member:
        """Let one more expert join the `Experts`, and return it as a policy.

        `expert` takes a context and gives an action's position or, if the others give
        distributions, (N,) probabilities. It starts with the others' mean weight.
        """

        def join() -> Member:
            if not isinstance(self.policies, Experts):
                raise TypeError(f"only Experts can be joined, not {self.policies!r}")
            settings = self._settings | {"policies": self.policies._with(expert)}
            self._join(settings["policies"], *_eta(settings))
            self._settings = settings
            return self.policies[-1]

        member: Member = self._locked(join)
        return member

    @property
    def policy_weights(self) -> NDArray[np.float64]:
        """The weight of each policy in the next round: (policies,), with a sum of 1."""
        return self._policy_weights()

    @property
    def best_policy(self) -> Member:
        """The policy with the least estimated loss, which `predict` follows."""
        return self.policies[self._leader()]


def _eta(settings: Mapping[str, Any]) -> tuple[Schedule, bool]:
    """The schedule of eta, and whether it counts time by the outcomes' weights."""
    preset = one_of("preset", settings["preset"], "default", "theory")
    horizon, policies = optional_count(settings, "horizon"), settings["policies"]
    if schedule := given("eta", settings["eta"]):
        return schedule, False
    log_size = math.log(len(policies))
    if preset == "default":
        return ("decaying", {"scale": math.sqrt(log_size)}), True
    pulls = len(policies._actions) * needed("horizon", horizon)
    return ("constant", {"value": math.sqrt(2 * log_size / pulls)}), False
