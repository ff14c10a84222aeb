"""Random models, and data sampled from them."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import markova as mk

Random = np.random.Generator
Chain = Callable[[int, Random], tuple[NDArray[np.float64], Any]]
"""Makes start probabilities and transitions for a number of states."""
Family = Callable[[int, Random], mk.Emission]


def sticky(stay: float) -> Chain:
    """`stay` on the diagonal, and the rest of each row spread at random."""

    def make(states: int, random: Random) -> tuple[NDArray[np.float64], Any]:
        spread = random.dirichlet(np.ones(states), states)
        return np.full(states, 1 / states), stay * np.eye(states) + (1 - stay) * spread

    return make


def banded(moves: dict[int, float], *, wraps: bool = False, is_sparse: bool = True) -> Chain:
    """Moves by the given offsets only. With none backwards and no wrapping, it starts at 0."""

    def make(states: int, _: Random) -> tuple[NDArray[np.float64], Any]:
        from scipy import sparse

        rows = np.repeat(np.arange(states), len(moves))
        columns = rows + np.tile(list(moves), states)
        columns = columns % states if wraps else columns.clip(0, states - 1)
        values = np.tile(list(moves.values()), states)
        table = sparse.csr_array((values, (rows, columns)), shape=(states, states))
        is_left_to_right = min(moves) >= 0 and not wraps
        start = np.eye(1, states)[0] if is_left_to_right else np.full(states, 1 / states)
        return start, table if is_sparse else table.toarray()

    return make


def symbols(count: int) -> Family:
    return lambda states, random: mk.Categorical(random.dirichlet(np.ones(count), states))


def gaussian(columns: int = 1, covariance: str = "diagonal") -> Family:
    """Neighbouring states overlap, so that no peer is helped by a trivial posterior."""

    def make(states: int, random: Random) -> mk.Emission:
        if columns == 1:
            return mk.Gaussian(2.0 * np.arange(states), random.uniform(0.5, 1.5, states))
        means = random.normal(0, 2 / np.sqrt(columns), (states, columns))
        if covariance == "diagonal":
            return mk.Gaussian(means, random.uniform(0.5, 1.5, (states, columns)), "diagonal")
        factors = random.normal(0, 0.3 / np.sqrt(columns), (states, columns, columns))
        return mk.Gaussian(means, np.eye(columns) + factors @ factors.transpose(0, 2, 1), "full")

    return make


@dataclass(frozen=True)
class Workload:
    name: str
    model: mk.HMM
    x: Any
    """All sequences stacked, as a user holds them."""
    lengths: NDArray[np.int64]
    gapped: Any = None
    """If set, what Markova is timed on: `x` with missing values, which the peers cannot take."""

    @property
    def steps(self) -> int:
        return len(self.x)

    def head(self, share: float) -> "Workload":
        """The first `share` of the steps."""
        steps = max(1, int(self.steps * share))
        ends = np.cumsum(self.lengths)
        lengths = np.diff([0, *ends[ends < steps], steps])
        return replace(self, x=self.x[:steps], lengths=lengths, gapped=None)


@dataclass(frozen=True)
class Recipe:
    name: str
    states: int
    family: Family
    sequences: int
    steps: int
    """In each sequence; with `unequal`, in the longest."""
    chain: Chain = sticky(0.9)  # noqa: RUF009 (a function, so there is nothing to share)
    unequal: bool = False
    """Sequence k has 1 / (k + 1) of `steps`."""
    form: Callable[[NDArray[Any]], Any] = np.ascontiguousarray
    missing: float = 0.0
    """The share of values that are missing."""

    def model(self) -> mk.HMM:
        random = np.random.default_rng(zlib.crc32(self.name.encode()))
        return mk.HMM(*self.chain(self.states, random), self.family(self.states, random))

    def build(self, scale: float = 1.0) -> Workload:
        """`scale` changes the number of sequences, or the length if they are few."""
        sequences, steps = self.sequences, self.steps
        if self.unequal or sequences * scale < 2:
            steps = max(2, round(steps * scale))
        else:
            sequences = round(sequences * scale)
        model = self.model()
        if self.unequal:
            lengths = [max(1, steps // (k + 1)) for k in range(sequences)]
            parts = [model.sample(n, seed=k).observations for k, n in enumerate(lengths)]
        else:
            parts = model.sample(steps, sequences=sequences).observations
        x = np.concatenate(parts)
        gapped = None
        if self.missing:
            gapped = np.where(np.random.default_rng(0).random(x.shape) < self.missing, np.nan, x)
        return Workload(self.name, model, self.form(x), np.array([len(p) for p in parts]), gapped)
