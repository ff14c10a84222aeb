"""What is measured beside the peers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.contender import Peer
from bench.run_dynamax import dynamax_modes
from bench.run_hmmlearn import hmmlearn_log, hmmlearn_scaling
from bench.workload import Recipe, banded, gaussian, sticky, symbols

BAND = {-2: 0.02, -1: 0.08, 0: 0.8, 1: 0.08, 2: 0.02}
WIDE = Recipe("wide", 512, symbols(1024), 32, 200)


@dataclass(frozen=True)
class Suite:
    recipes: list[Recipe]
    peers: tuple[Peer, ...]
    """The likely fastest come first, so that those clearly slower need not be run in full."""
    seconds: float


def _strided(x: NDArray[Any]) -> NDArray[Any]:
    """Every other row and column of a larger array."""
    for axis in range(x.ndim):
        x = x.repeat(2, axis)
    return x[(slice(None, None, 2),) * x.ndim]


def _pandas(x: NDArray[Any]) -> Any:
    import pandas

    if x.ndim == 1:
        return pandas.Series(x, name="x")
    return pandas.DataFrame(x, columns=[f"x{d}" for d in range(x.shape[1])])


def _grid() -> list[Recipe]:
    return [
        Recipe("small", 4, gaussian(), 50, 100),
        Recipe("genome", 2, symbols(4), 1, 1_000_000),
        Recipe("regimes", 4, gaussian(), 1, 1_000_000),
        Recipe("sensors", 16, gaussian(8), 1_000, 200),
        Recipe("tagging", 48, symbols(20_000), 5_000, 20),
        Recipe("speech", 8, gaussian(39, "full"), 200, 300),
        Recipe("long", 64, symbols(64), 1, 50_000),
        WIDE,
    ]


def _sweep() -> list[Recipe]:
    lengths = [(1, 10), (1, 100), (1, 1_000), (1, 30_000), (3, 3_000), (10, 10), (1_000_000, 5)]
    forms = {"float32": lambda x: x.astype(np.float32), "strided": _strided, "pandas": _pandas}
    return [
        *(Recipe(f"states-{n}-many", n, gaussian(), 50, 200) for n in range(1, 41)),
        *(Recipe(f"states-{n}-one", n, symbols(16), 1, 2_000) for n in range(1, 41)),
        Recipe("states-100-many", 100, symbols(16), 10, 200),
        Recipe("states-300-many", 300, symbols(16), 4, 100),
        Recipe("states-2000-one", 2_000, symbols(16), 1, 40),
        *(Recipe(f"lengths-{s}x{t}", 4, symbols(8), s, t) for s, t in lengths),
        Recipe("unequal-few", 4, gaussian(), 5, 100_000, unequal=True),
        Recipe("unequal-many", 8, gaussian(), 5_000, 20_000, unequal=True),
        *(
            Recipe(f"{name}-{columns}", 4, gaussian(columns), 1, 100_000, form=form)
            for name, form in forms.items()
            for columns in (1, 4)
        ),
        Recipe("missing-symbols", 4, symbols(8), 1, 100_000, missing=0.1),
        Recipe("missing-diagonal", 4, gaussian(4), 100, 1_000, missing=0.1),
        Recipe("missing-full", 4, gaussian(4, "full"), 100, 1_000, missing=0.1),
        Recipe("sticky-symbols", 4, symbols(4), 1, 500_000, sticky(0.99999)),
        Recipe("sticky-gaussian", 4, gaussian(), 1, 500_000, sticky(0.9999)),
    ]


def _sparse() -> list[Recipe]:
    """Each model twice: as a SciPy array, and as a dense one full of zeros."""
    shapes = [
        ("left-to-right-many", 16, 200, 200, {0: 0.9, 1: 0.1}, False),
        ("left-to-right-long", 16, 1, 100_000, {0: 0.9998, 1: 0.0002}, False),
        ("banded", 64, 1, 10_000, BAND, False),
        ("ring", 16, 1, 100_000, {0: 0.8, 1: 0.2}, True),
    ]
    return [
        Recipe(
            f"{name}-{form}",
            states,
            symbols(16),
            sequences,
            steps,
            banded(moves, wraps=wraps, is_sparse=form == "sparse"),
        )
        for name, states, sequences, steps, moves, wraps in shapes
        for form in ("sparse", "dense")
    ]


_ALL_PEERS = (dynamax_modes, hmmlearn_scaling, hmmlearn_log)
SUITES = {
    "grid": Suite(_grid(), _ALL_PEERS, seconds=0.4),
    "sweep": Suite(_sweep(), _ALL_PEERS, seconds=0.04),
    "sparse": Suite(_sparse(), (hmmlearn_log,), seconds=0.3),
}
