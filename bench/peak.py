"""The "wide" score, which is bound by arithmetic, against what the processor can do."""

import subprocess
from pathlib import Path

import markova as mk
from bench.report import cores, figure, table
from bench.run_markova import markova_contender
from bench.suites import WIDE
from bench.timing import best_time, settle

_PROGRAM = Path(__file__).parent.parent / "build" / "bench" / "markova_peak"


def _measure_peak(threads: int) -> float:
    """GFLOP/s, with the instruction set that Markova is using."""
    settle()
    return float(subprocess.check_output([_PROGRAM, str(threads), mk.vector_target()]))


def share_report(scale: float, seconds: float) -> str:
    workload = WIDE.build(scale)
    # The first step of a sequence multiplies by no matrix.
    operations = 2 * WIDE.states**2 * (workload.steps - len(workload.lengths))
    rows = []
    for threads in sorted({1, cores()}):
        peak = _measure_peak(threads)
        rate = operations / best_time(markova_contender(workload, "score", threads).run, seconds)
        rows.append([str(threads), figure(peak), figure(rate / 1e9), f"{rate / 1e9 / peak:.0%}"])
    header = ["Threads", "Peak GFLOP/s", '"wide" score, GFLOP/s', "Share"]
    return f"Double precision, counting 2 N^2 operations a step.\n\n{table(header, rows, 0)}"
