"""The time a step with covariates on the transitions, beside the same model without them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import markova as mk
from bench.contender import EM_ITERATIONS
from bench.report import figure, table
from bench.timing import best_time

_STEPS = 200_000
# States and covariates.
CASES = {f"{n}x{k}": (n, k) for n, k in [(2, 1), (4, 1), (4, 4), (8, 2), (16, 2)]}


def _nanoseconds(model: mk.HMM, operation: str, x: Any, z: Any, seconds: float) -> float:
    plain: dict[str, Any] = {"max_iterations": EM_ITERATIONS, "tolerance": 0, "accelerate": False}
    is_em = operation == "em"
    run: Callable[..., Any] = (
        partial(mk.fit, init=model, **plain) if is_em else getattr(model, operation)
    )
    time = best_time(partial(run, x, covariates=z, threads=1), seconds)
    return time * 1e9 / len(x) / (EM_ITERATIONS if is_em else 1)


def _row(name: str, operations: list[str], steps: int, seconds: float) -> list[str]:
    states, count = CASES[name]
    random = np.random.default_rng(0)
    model = mk.HMM(
        np.full(states, 1 / states),
        0.8 * np.eye(states) + 0.2 / states,
        mk.Gaussian(2.0 * np.arange(states), np.ones(states)),
        covariates=mk.Covariates(random.normal(0, 0.5, (states, states, count))),
    )
    z = random.normal(size=(steps, count))
    x = model.sample(covariates=z).observations
    plain = model.at(np.zeros(count))
    return [name] + [
        f"{figure(_nanoseconds(model, operation, x, z, seconds))} "
        f"({figure(_nanoseconds(plain, operation, x, None, seconds))})"
        for operation in operations
    ]


def covariates_report(names: list[str], operations: list[str], scale: float, seconds: float) -> str:
    steps = max(100, round(_STEPS * scale))
    rows = [_row(name, operations, steps, seconds) for name in names]
    return (
        f"Nanoseconds a step (and iteration) on one thread, for one Gaussian sequence of {steps:,} "
        "steps. In brackets, the same model without covariates:\n\n"
        f"{table(['States x covariates', *operations], rows)}"
    )
