"""Wall-clock timing of one contender at a time."""

import math
import time
from collections.abc import Callable
from typing import Any

_FEWEST_RUNS = 3
_SLOW_RUN_SECONDS = 1.0


def settle() -> None:
    """Waits until this process is idle: BLAS, XLA and oneTBB threads spin after their work."""
    pause, most_pauses = 0.005, 200
    for _ in range(most_pauses):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return


def time_once(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def best_time(run: Callable[[], Any], seconds: float) -> float:
    """The shortest of as many runs as fit in `seconds`, and of three unless they are slow."""
    settle()
    best, runs, deadline = math.inf, 0, time.perf_counter() + seconds
    while time.perf_counter() < deadline or runs < _FEWEST_RUNS:
        best = min(best, time_once(run)[0])
        runs += 1
        if best > max(_SLOW_RUN_SECONDS, seconds):
            break
    return best
