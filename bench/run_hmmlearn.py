"""hmmlearn as a peer, in each of its two implementations, with priors off."""

import copy
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import markova as mk
from bench.contender import EM_ITERATIONS, Contender, dense, em_answer
from bench.workload import Workload


def to_hmmlearn(model: mk.HMM, implementation: str = "log") -> Any:
    """The same model, set to take EM_ITERATIONS plain steps from its parameters."""
    from hmmlearn import hmm

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    emission, states = model.emission, model.state_count
    options = {
        "n_components": states,
        "implementation": implementation,
        "init_params": "",
        "n_iter": EM_ITERATIONS,
        "tol": -np.inf,
    }
    if emission.family == "categorical":
        peer = hmm.CategoricalHMM(n_features=len(emission.symbols), **options)
        peer.emissionprob_ = dense(emission.probabilities)
    elif emission.family == "poisson":
        peer = hmm.PoissonHMM(**options)
        peer.lambdas_ = np.array(emission.rates).reshape(states, -1)
    else:
        columns = emission.dimensions
        kind = "diag" if emission.covariance == "diagonal" else emission.covariance
        if columns == 1 and kind != "tied":
            kind = "diag"  # the same model, and hmmlearn's fastest form of it
        shapes = {"diag": (states, columns), "tied": (columns, columns)}
        peer = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, covars_weight=0, **options)
        peer.means_ = np.array(emission.means).reshape(states, columns)
        peer.covars_ = emission.covariances.reshape(shapes.get(kind, emission.covariances.shape))
    peer.startprob_ = np.array(model.start)
    peer.transmat_ = dense(model.transitions)
    return peer


def _runner(peer: Any, workload: Workload, operation: str) -> Callable[[], Any]:
    x = workload.x
    if x.ndim == 1:
        x = x[:, None] if isinstance(x, np.ndarray) else x.to_frame()
    lengths = workload.lengths if len(workload.lengths) > 1 else None
    return {
        "score": lambda: peer.score(x, lengths),
        "decode": lambda: peer.decode(x, lengths)[1],
        "posterior": lambda: peer.predict_proba(x, lengths),
        # A shallow copy is a fresh start, as fit replaces the parameters and never changes them.
        "em": lambda: copy.copy(peer).fit(x, lengths),
    }[operation]


def _fitted(peer: Any) -> Any:
    return em_answer(peer.transmat_, peer.means_ if hasattr(peer, "means_") else peer.emissionprob_)


def _modes(workload: Workload, operation: str, implementation: str) -> list[Contender]:
    peer = to_hmmlearn(workload.model, implementation)
    mode = Contender(
        f"hmmlearn {implementation}",
        _runner(peer, workload, operation),
        _fitted if operation == "em" else np.asarray,
        on_head=lambda share: _runner(peer, workload.head(share), operation)(),
    )
    if workload.model.emission.dimensions == 1:
        return [mode]
    return [replace(mode, name=f"{mode.name}, serial BLAS", blas_threads=1), mode]


def hmmlearn_log(workload: Workload, operation: str) -> list[Contender]:
    return _modes(workload, operation, "log")


def hmmlearn_scaling(workload: Workload, operation: str) -> list[Contender]:
    """Nothing for decoding, where both implementations run the same code."""
    return [] if operation == "decode" else _modes(workload, operation, "scaling")
