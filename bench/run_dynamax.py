"""dynamax as a peer. Each operation is one compiled function; compiling it is not timed."""

from typing import Any

import numpy as np

from bench.contender import Contender, dense
from bench.workload import Workload


def dynamax_modes(workload: Workload, operation: str) -> list[Contender]:
    import jax
    import scipy.linalg  # noqa: F401 (JAX factorises with its BLAS, which must be loaded to be limited)

    from bench import dynamax_programs as programs

    model, lengths = workload.model, workload.lengths
    family = programs.family_of(model.emission)
    parameters = jax.device_put(
        (model.start, dense(model.transitions), family.parameters(model.emission))
    )
    is_ragged = bool((lengths != lengths[0]).any())
    is_last = None
    if is_ragged:
        is_last = jax.device_put(np.isin(np.arange(workload.steps), np.cumsum(lengths) - 1))
    shape = (1 if is_ragged else len(lengths), -1, model.emission.dimensions)

    def batch() -> Any:
        return np.asarray(workload.x).reshape(shape)

    def contender(name: str, program: Any) -> Contender:
        compiled = jax.jit(program)
        return Contender(
            name,
            lambda: compiled(parameters, batch(), is_last).block_until_ready(),
            compiles=True,
            blas_threads=1,  # XLA multiplies matrices on threads of its own
        )

    return [contender(*mode) for mode in programs.modes(family, operation).items()]
