"""Keeping a task to one core, since the executor decides how many run at once."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from oraclecb import _core, _platform


class _ProcessLimits:
    """The limits that bind a whole process, whose threads may enter and leave in any order."""

    def __init__(self) -> None:
        self._forget_holders()
        _platform.on_fork(after_in_child=self._forget_holders)

    def _forget_holders(self) -> None:
        self._count_lock, self._blas_lock, self._holders = threading.Lock(), threading.Lock(), 0

    @contextmanager
    def engine(self) -> Iterator[None]:
        """The first to enter sets the limit, and the last to leave lifts it."""
        with self._count_lock:
            if not self._holders:
                self._threads_before = _core.threads()
                _core.set_threads(1)
            self._holders += 1
        try:
            yield
        finally:
            with self._count_lock:
                self._holders -= 1
                if not self._holders:
                    _core.set_threads(self._threads_before)

    @contextmanager
    def blas(self, pools: Any) -> Iterator[None]:
        """One holder at a time, since threadpoolctl lets only the thread that set it lift it."""
        with ExitStack() as undo:
            if self._blas_lock.acquire(blocking=False):
                undo.callback(self._blas_lock.release)
                undo.enter_context(pools.select(user_api="blas").limit(limits=1))
            yield


_PROCESS_LIMITS = _ProcessLimits()


@contextmanager
def one_core() -> Iterator[None]:
    """Limit the engine to one thread, and BLAS and OpenMP too if threadpoolctl is installed."""
    with _PROCESS_LIMITS.engine(), ExitStack() as undo:
        if (pools := _loaded_pools()) is not None:
            undo.enter_context(_PROCESS_LIMITS.blas(pools))
            # OpenMP keeps a limit for each calling thread.
            undo.enter_context(pools.select(user_api="openmp").limit(limits=1))
        yield


def _loaded_pools() -> Any:
    try:
        return importlib.import_module("threadpoolctl").ThreadpoolController()
    except ImportError:
        return None
