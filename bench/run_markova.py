"""Markova as a contender."""

from functools import partial
from typing import Any

import numpy as np

import markova as mk
from bench.contender import EM_ITERATIONS, Contender, em_answer
from bench.workload import Workload

_FEWEST_STEPS_IN_USE = 1e-3


def _fitted(workload: Workload, fit: mk.Fit) -> Any:
    """Masks the states that explain no data: any parameters are as good as any others there."""
    if fit.iterations != EM_ITERATIONS:
        raise RuntimeError(f"the fit stopped after {fit.iterations} iterations")
    emission = fit.model.emission
    first = emission.means if emission.family == "gaussian" else emission.probabilities
    answer = np.ma.array(em_answer(fit.model.transitions, first))
    use = np.sum(fit.model.posterior(workload.x, workload.lengths), axis=0)
    answer[np.asarray(use < _FEWEST_STEPS_IN_USE)] = np.ma.masked
    return answer


def markova_contender(
    workload: Workload, operation: str, threads: int | None, iterations: int = EM_ITERATIONS
) -> Contender:
    model, x = workload.model, workload.x
    lengths = workload.lengths if len(workload.lengths) > 1 else None
    if operation == "score":
        return Contender("markova", lambda: model.score(x, lengths, threads=threads))
    if operation == "decode":
        return Contender("markova", lambda: model.decode(x, lengths, threads=threads).states)
    if operation == "posterior":
        return Contender("markova", lambda: model.posterior(x, lengths, threads=threads))
    plain = {"max_iterations": iterations, "tolerance": 0, "accelerate": False}
    return Contender(
        "markova",
        lambda: mk.fit(x, lengths, init=model, threads=threads, **plain),
        partial(_fitted, workload),
    )
