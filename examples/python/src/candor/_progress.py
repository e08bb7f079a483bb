"""Long calls, which show their progress and stop on Ctrl-C."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ._native import core

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 3.0


def watched(work: Callable[[core.Watch], T], progress: bool) -> T:
    """Runs `work` on another thread, so that this one is free to take a signal at once."""
    watch, pool = core.Watch(), ThreadPoolExecutor(1, "candor")
    last_line = time.monotonic()
    try:
        result = pool.submit(work, watch)
        while not wait([result], 0.1).done:
            due = progress and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES
            if due and (line := watch.take_line()):
                print("candor:", line, file=sys.stderr, flush=True)
                last_line = time.monotonic()
        return result.result()
    finally:
        watch.stop()
        pool.shutdown(wait=False)
