"""Real data whose best fit is known: how often the defaults find it, and how quickly."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

import markova as mk
from bench import report
from bench.timing import settle, time_once

SEEDS = range(20)
_ROOT = Path(__file__).parents[1]
_HIT = 0.1
_PEER_SECONDS = 20


@dataclass(frozen=True)
class KnownFit:
    name: str
    x: NDArray[Any]
    emission: str
    states: int
    best: float

    def fit(self, seed: int) -> mk.Fit:
        return mk.fit(self.x, states=self.states, emission=self.emission, seed=seed)

    def is_hit_by(self, fit: mk.Fit) -> bool:
        """A likelihood above the best counts only if no state collapsed."""
        return fit.log_likelihood > self.best - _HIT and not fit.notes


def data_folder() -> Path:
    return Path(os.environ.get("MARKOVA_DATA", _ROOT.parent / "shared/data"))


def known_fits(folder: Path) -> Iterator[KnownFit]:
    def columns(name: str, *numbers: int) -> NDArray[np.float64]:
        return np.loadtxt(folder / "series" / name, delimiter=",", skiprows=1, usecols=numbers)

    quakes = np.loadtxt(folder / "series/earthquakes.txt", dtype=int)
    bases = "".join((folder / "dna/lambda.fa").read_text().splitlines()[1:])
    yield KnownFit("earthquakes", quakes, "poisson", 2, -341.8787)
    yield KnownFit("earthquakes", quakes, "poisson", 3, -328.5275)
    yield KnownFit("geyser, waiting", columns("geyser.csv", 0), "gaussian", 2, -1092.3995)
    yield KnownFit("geyser, waiting", columns("geyser.csv", 0), "gaussian", 3, -1050.3263)
    yield KnownFit("geyser, both", columns("geyser.csv", 0, 1), "gaussian", 2, -1341.9331)
    yield KnownFit("geyser, both", columns("geyser.csv", 0, 1), "gaussian", 3, -1183.6761)
    yield KnownFit("GNP growth", columns("gnp.csv", 1), "gaussian", 2, -190.3116)
    yield KnownFit("response times", columns("speed.csv", 0), "gaussian", 2, -88.7307)
    codes = np.array(["ACGT".index(base) for base in bases])
    yield KnownFit("lambda phage", codes, "categorical", 2, -66678.0713)


def _hmmlearn_run(case: KnownFit, seed: int, mode: str, iterations: int) -> float:
    """One run from its own start, to a gain of 1e-4; the log-likelihood reached."""
    from hmmlearn import hmm

    kinds = {
        "poisson": hmm.PoissonHMM,
        "gaussian": hmm.GaussianHMM,
        "categorical": hmm.CategoricalHMM,
    }
    options = {"n_iter": iterations, "tol": 1e-4, "random_state": seed, "implementation": mode}
    if case.emission == "gaussian":
        options["covariance_type"] = "diag" if case.x.ndim == 1 else "full"
    peer = kinds[case.emission](case.states, **options).fit(case.x.reshape(len(case.x), -1))
    return float(peer.monitor_.history[-1])


def _hmmlearn_runs(case: KnownFit) -> list[tuple[float, float]]:
    """The time and result of each seed in its faster mode, as many as fit in `_PEER_SECONDS`.

    A run that breaks down is left out.
    """
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)

    def run(seed: int, mode: str, iterations: int = 1000) -> tuple[float, float]:
        return time_once(lambda: _hmmlearn_run(case, seed, mode, iterations))

    runs: list[tuple[float, float]] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        mode = min(("scaling", "log"), key=lambda mode: min(run(0, mode, 10) for _ in range(3)))
        settle()
        for seed in SEEDS:
            if sum(seconds for seconds, _ in runs) < _PEER_SECONDS:
                with suppress(ValueError):
                    runs.append(run(seed, mode))
    return runs


def fits_report() -> str:
    rows = []
    for case in known_fits(data_folder()):
        settle()
        runs = [time_once(lambda seed=seed, case=case: case.fit(seed)) for seed in SEEDS]
        ours, hits = median(t for t, _ in runs), sum(case.is_hit_by(fit) for _, fit in runs)
        peer = _hmmlearn_runs(case)
        theirs = median(t for t, _ in peer)
        their_hits = sum(abs(found - case.best) < _HIT for _, found in peer)
        shares = f"{hits} of {len(runs)}", f"{their_hits} of {len(peer)}"
        times = f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.1f}x"
        rows.append([case.name, str(case.states), *shares, *times])
    heading = ["Data", "States", "Hits", "hmmlearn's", "Whole search, ms", "One hmmlearn run, ms"]
    return report.table([*heading, "Ratio"], rows)
