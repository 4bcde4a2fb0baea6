"""Online Cover."""

from oraclecb import _core
from oraclecb._configured import Setting
from oraclecb._settings import integer
from oraclecb.data.actions import ActionsLike
from oraclecb.learners.base import FloorLike, Learner, common_settings
from oraclecb.policies import policy_actions

_MOST_POLICIES = 1024


class Cover(_core.CoverLearner, Learner):
    """The online form of `ILOVETOCONBANDITS` (Agarwal et al., 2014), in constant memory.

    It keeps `size` policies, each of which takes the action with the least ridge-predicted cost,
    and follows one of them at random. The first learns doubly robust estimates of the losses. Each
    later one is also rewarded for actions that those before it do not take. There is no regret
    guarantee. With d columns, a round costs O(d^2 + size N d).

    Args:
        actions: A count or a list of ids.
        size: How many policies there are. More explore more.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
    """

    actions = Setting[ActionsLike]()
    size = Setting[int]()

    def __init__(
        self,
        actions: ActionsLike,
        size: int = 4,
        *,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
        min_probability: FloorLike = 0.0,
    ) -> None:
        offered, size = policy_actions(actions), integer("size", size, 1, _MOST_POLICIES)
        settings = {"actions": offered.given(), "size": size, **common_settings(seed, bounds)}
        self._assemble(offered, settings["bounds"], size)
        self._keep(settings | {"min_probability": min_probability})

    @property
    def _over_policies(self) -> bool:
        return True
