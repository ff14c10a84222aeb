"""Markova as a contender."""

from typing import Any

import markova as mk
from bench.contender import EM_ITERATIONS, Contender, em_answer
from bench.workload import Workload


def _fitted(fit: mk.Fit) -> Any:
    if fit.iterations != EM_ITERATIONS:
        raise RuntimeError(f"the fit stopped after {fit.iterations} iterations")
    emission = fit.model.emission
    first = emission.means if emission.family == "gaussian" else emission.probabilities
    return em_answer(fit.model.transitions, first)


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
        "markova", lambda: mk.fit(x, lengths, init=model, threads=threads, **plain), _fitted
    )
