"""Keeping a task to one core, since the executor decides how many run at once."""

import importlib
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from oraclecb import _core


class _ProcessLimits:
    """The limits that bind a whole process. The first task sets them, and the last lifts them."""

    def __init__(self) -> None:
        self._forget_tasks()
        os.register_at_fork(after_in_child=self._forget_tasks)

    def _forget_tasks(self) -> None:
        self._lock, self._tasks, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self, pools: Any) -> Iterator[None]:
        with self._lock:
            if not self._tasks:
                self._undo.callback(_core.set_threads, _core.threads())
                _core.set_threads(1)
                if pools is not None:
                    self._undo.enter_context(pools.select(user_api="blas").limit(limits=1))
            self._tasks += 1
        try:
            yield
        finally:
            with self._lock:
                self._tasks -= 1
                if not self._tasks:
                    self._undo.close()


_PROCESS_LIMITS = _ProcessLimits()


@contextmanager
def one_core() -> Iterator[None]:
    """Limit the engine to one thread, and BLAS and OpenMP too if threadpoolctl is installed."""
    pools = _loaded_pools()
    with _PROCESS_LIMITS.held(pools), ExitStack() as own:
        # OpenMP keeps a limit for each calling thread.
        if pools is not None:
            own.enter_context(pools.select(user_api="openmp").limit(limits=1))
        yield


def _loaded_pools() -> Any:
    try:
        return importlib.import_module("threadpoolctl").ThreadpoolController()
    except ImportError:
        return None
