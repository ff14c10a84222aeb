"""Peak memory, each figure from a fresh process. It reads /proc, so it needs Linux."""

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from bench.compare import nanoseconds_per_step
from bench.report import figure, table
from bench.run_markova import markova_contender
from bench.suites import BAND
from bench.timing import best_time, time_once
from bench.workload import Recipe, Workload, banded, symbols

_MEGABYTE = 1e6
_LONG_STEPS = 100_000_000
_BANDED_STATES = (1_000, 3_000, 10_000)
_BANDED_STEPS = 1_000


def resident_bytes(field: str, process: int | str = "self") -> int:
    status = Path(f"/proc/{process}/status")
    match = re.search(rf"^{field}:\s*(\d+) kB", status.read_text(), re.M)
    if match is None:
        raise RuntimeError(f"{status} has no {field}")
    return int(match[1]) * 1024


def _measure_here(build: Callable[[], Workload], operation: str) -> tuple[float, int, int]:
    """Seconds, bytes of output, and the peak of bytes beyond input and output. One EM step."""
    run = markova_contender(build(), operation, None, iterations=1).run
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak that building reached
    before = resident_bytes("VmRSS")
    seconds, result = time_once(run)
    output = getattr(result, "nbytes", 0)
    return seconds, output, max(0, resident_bytes("VmHWM") - before - output)


def _measure(build: Callable[[], Workload], operation: str) -> tuple[float, int, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_here, build, operation).result()


def _long_workload(steps: int) -> Workload:
    """One byte a symbol, sampled in parts so that the samples' own memory stays small."""
    model = Recipe("memory", 8, symbols(4), 1, steps).model()
    x = np.empty(steps, np.uint8)
    for seed, part in enumerate(np.array_split(x, 100)):
        part[:] = model.sample(len(part), seed=seed).observations
    return Workload("memory", model, x, np.array([steps]))


def long_report(operations: list[str], scale: float) -> str:
    steps = max(100, round(_LONG_STEPS * scale))
    rows = []
    for operation in operations:
        # The posterior is 64 bytes a step, so it is measured only when asked for alone.
        if operation != "posterior" or len(operations) == 1:
            seconds, *sizes = _measure(partial(_long_workload, steps), operation)
            rows.append([operation, figure(seconds), *(figure(n / _MEGABYTE) for n in sizes)])
    header = ["Operation", "Seconds", "Output, MB", "Beyond input and output, MB"]
    return f"{steps:,} symbols and 8 states; EM is one step.\n\n{table(header, rows)}"


def _banded_workload(states: int, scale: float) -> Workload:
    return Recipe("banded", states, symbols(4), 1, _BANDED_STEPS, banded(BAND)).build(scale)


def banded_report(operations: list[str], scale: float, seconds: float) -> str:
    rows = []
    for states in _BANDED_STATES:
        workload = _banded_workload(states, scale)
        entries = workload.model.transitions.nnz
        for operation in operations:
            taken = best_time(markova_contender(workload, operation, None).run, seconds)
            per_step = nanoseconds_per_step(taken, workload, operation)
            extra = _measure(partial(_banded_workload, states, scale), operation)[2]
            figures = [per_step, per_step / entries, extra / _MEGABYTE, extra / entries]
            rows.append([operation, f"{states:,}", f"{entries:,}", *map(figure, figures)])
    header = ["Operation", "States", "Non-zeros", "ns a step", "ns a step and non-zero"]
    header += ["MB beyond input and output", "Bytes a non-zero"]
    rows.sort(key=lambda row: operations.index(row[0]))
    return f"Banded models on one sequence of {workload.steps:,} steps.\n\n{table(header, rows)}"
