"""Time and peak memory of a fit as its data grows, whole and in batches. It needs Linux."""

import multiprocessing
import os
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import markova as mk
from bench.memory import resident_bytes
from bench.report import figure, table
from bench.timing import time_once

_MODEL = mk.HMM(np.full(4, 0.25), 0.8 * np.eye(4) + 0.05, mk.Gaussian([0, 2, 4, 6], np.ones(4)))
_LENGTH, _BATCH, _ITERATIONS = 1000, 1_000_000, 10
_PROGRAM = os.environ.get("MARKOVA_PROGRAM") or Path(sysconfig.get_path("scripts")) / "markova"


def _fit_here(files: list[Path], in_batches: bool) -> tuple[float, int]:
    def source() -> Iterator[Any]:
        return (np.load(file) for file in files)

    def run() -> mk.Fit:
        x = mk.Batches(source) if in_batches else np.concatenate(list(source()))
        return mk.fit(x, init=_MODEL, max_iterations=_ITERATIONS, tolerance=0, accelerate=False)

    return time_once(run)[0], resident_bytes("VmHWM")


def _in_python(files: list[Path], in_batches: bool) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_fit_here, files, in_batches).result()


def _in_shell(folder: Path, *flags: str) -> tuple[float, int]:
    command = [str(_PROGRAM), "fit", "data.csv", "--group", "id", "--init", "model.json", *flags]
    command += ["--max-iterations", str(_ITERATIONS), "--tolerance", "0", "--no-accelerate"]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    peak, start = 0, time.perf_counter()
    with subprocess.Popen(command, cwd=folder, **quiet) as child:
        # The system's own figure for a child counts this process's memory at the fork.
        while child.poll() is None:
            with suppress(RuntimeError):  # It has just ended.
                peak = resident_bytes("VmHWM", child.pid)
            time.sleep(0.01)
    if child.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak


def batches_report(scale: float) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _MODEL.save(folder / "model.json")
        x = np.array(_MODEL.sample(_LENGTH, sequences=_BATCH // _LENGTH).observations)
        np.save(folder / "batch.npy", x[:, :, None])
        # The same values again and again, under new names.
        block = "".join(f"@{k // _LENGTH},{value:.4f}\n" for k, value in enumerate(x.flat))
        for count in (max(1, round(5 * scale)), max(2, round(20 * scale))):
            with (folder / "data.csv").open("w") as file:
                file.write("id,level\n")
                file.writelines(block.replace("@", f"s{k}-") for k in range(count))
            files = [folder / "batch.npy"] * count
            for way, (seconds, peak) in {
                "Python, whole": _in_python(files, False),
                "Python, batches of a million": _in_python(files, True),
                "Shell, whole": _in_shell(folder, "--batch-size", str(count * _BATCH + 1)),
                "Shell, by default": _in_shell(folder),
            }.items():
                rows.append([way, f"{count * _BATCH:,}", figure(seconds), figure(peak / 1e6)])
    rows.sort(key=lambda row: row[0])
    return (
        f"{_ITERATIONS} iterations with 4 Gaussian states, from .npy files or one grouped CSV "
        f"file, reading included.\n\n{table(['Way', 'Steps', 'Seconds', 'Peak MB'], rows)}"
    )
