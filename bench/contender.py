"""What the harness needs of Markova and of each peer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.workload import Workload

OPERATIONS = ("score", "decode", "posterior", "em")
EM_ITERATIONS = 5


@dataclass(frozen=True)
class Contender:
    """One way to do one operation on one workload.

    `answer` turns what `run` returns into the operation's common form, outside the timing: a
    log-likelihood, a path, a table, or for EM the transitions and the emission's first parameter.
    """

    name: str
    run: Callable[[], Any]
    answer: Callable[[Any], Any] = np.asarray
    on_head: Callable[[float], Any] | None = None
    """Runs on a share of the data, where that is cheap to set up, to foresee the full time."""
    compiles: bool = False
    """Its first run includes compilation, and so says nothing of its speed."""
    blas_threads: int | None = None
    """A limit for while it runs: on small matrices, more BLAS threads can cost tenfold."""


Peer = Callable[[Workload, str], list[Contender]]


def dense(table: Any) -> NDArray[np.float64]:
    return table.toarray() if hasattr(table, "toarray") else np.array(table)


def em_answer(transitions: Any, emission_parameter: Any) -> NDArray[np.float64]:
    """A row for each state."""
    return np.column_stack([dense(transitions), emission_parameter])
