"""Long calls, which show their progress and stop on Ctrl-C."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ._native import core

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 3.0
_SECONDS_BETWEEN_LOOKS = 0.1


class LongCall:
    """It runs on another thread, so that the caller's is free to take a signal at once."""

    def __init__(self, progress: bool) -> None:
        self._progress = progress
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._ended = False

    def run(self, work: Callable[[core.Watch], T]) -> T:
        watch, pool = core.Watch(), ThreadPoolExecutor(1, "candor")
        last_line = time.monotonic()
        try:
            result = pool.submit(work, watch)
            result.add_done_callback(lambda _: self._tasks.put(lambda: None))
            while not result.done():
                with suppress(Empty):
                    self._tasks.get(timeout=_SECONDS_BETWEEN_LOOKS)()
                due = self._progress and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES
                if due and (line := watch.take_line()):
                    print("candor:", line, file=sys.stderr, flush=True)
                    last_line = time.monotonic()
            return result.result()
        finally:
            self._ended = True
            watch.stop()
            pool.shutdown(wait=False)

    def on_callers_thread(self, function: Callable[..., T]) -> Callable[..., T]:
        """For Python that the work calls. Only there does Ctrl-C reach it."""

        def call(*arguments: Any) -> T:
            result: Future[T] = Future()
            task = partial(function, *arguments)
            self._tasks.put(lambda: result.set_result(task()))
            while not wait([result], _SECONDS_BETWEEN_LOOKS).done:
                if self._ended:
                    raise InterruptedError
            return result.result()

        return call
