"""Every family's time a step, beside hmmlearn's where it has the family."""

import copy
import logging
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import markova as mk
from bench.contender import EM_ITERATIONS
from bench.report import figure, table
from bench.timing import best_time

_STATES, _STEPS = 4, 200_000
# hmmlearn's multinomial takes tens of microseconds a step.
_PEER_STEPS = 20_000
_RISING = 1.0 + np.arange(_STATES)
_ONES = np.ones(_STATES)
_RANDOM = np.random.default_rng(0)


def _mixture(components: int, columns: int) -> mk.Emission:
    shape = (_STATES, components, columns)
    weights = _RANDOM.dirichlet(np.full(components, 10), _STATES)
    return mk.GaussianMixture(weights, _RANDOM.normal(0, 2, shape), _RANDOM.uniform(0.5, 2, shape))


class _Exponential(
    mk.CustomFamily,
    family="bench_exponential",
    parameters={"means": "positive"},
    support="positive",
):
    log_density = staticmethod(lambda x, mean: -x / mean - np.log(mean))
    statistics = staticmethod(lambda x, mean: x)
    update = staticmethod(lambda means, mean: means[0])
    sample = staticmethod(lambda random, rows, mean: random.exponential(mean, rows))


_COUNTS, _GAMMA = mk.NegativeBinomial(4 * _RISING, 3 * _ONES), mk.Gamma(_RISING, _ONES)
_LOG_NORMAL, _ANGLES = mk.LogNormal(_RISING, _ONES), mk.VonMises(_RISING - 2.5, _RISING)
_MEAN_STAYS = 5 * _RISING
# These rows have Gaussian emissions.
_DURATIONS: dict[str, mk.Durations] = {
    "poisson-durations": mk.PoissonDurations(_MEAN_STAYS),
    "negative-binomial-durations": mk.NegativeBinomialDurations(_MEAN_STAYS, 4 * _ONES),
    "free-durations-32": mk.FreeDurations(np.full((_STATES, 32), 1 / 32), _ONES / 2),
}
CASES: dict[str, mk.Emission] = {
    "mixture-3x1": _mixture(3, 1),
    "mixture-4x8": _mixture(4, 8),
    "poisson": mk.Poisson(4 * _RISING),
    "multinomial-8": mk.Multinomial(_RANDOM.dirichlet(np.full(8, 5), _STATES), 20),
    "bernoulli": mk.Bernoulli(_RISING / 5),
    "negative-binomial": _COUNTS,
    "negative-binomial-large": mk.NegativeBinomial(1000 * _RISING, 3 * _ONES),
    "gamma": _GAMMA,
    "log-normal": _LOG_NORMAL,
    "student-t": mk.StudentT(2 * _RISING, _ONES, 4 * _ONES),
    "von-mises": _ANGLES,
    "zero-poisson": mk.ZeroInflated(mk.Poisson(4 * _RISING), _ONES / 5),
    "zero-negative-binomial": mk.ZeroInflated(_COUNTS, _ONES / 5),
    "zero-gamma": mk.ZeroInflated(_GAMMA, _ONES / 5),
    "zero-log-normal": mk.ZeroInflated(_LOG_NORMAL, _ONES / 5),
    "gamma-and-von-mises": mk.Mixed({"step": _GAMMA, "angle": _ANGLES}),
    "autoregressive-2": mk.Autoregressive(_RISING, np.full((_STATES, 2), 0.2), _ONES),
    "autoregressive-2x3": mk.Autoregressive(
        np.outer(_RISING, np.ones(3)), np.full((_STATES, 2, 3, 3), 0.1), [np.eye(3)] * _STATES
    ),
    "regression-2": mk.Regression(_RISING, np.full((_STATES, 2), 0.2), _ONES),
    "exponential-in-python": _Exponential(_RISING),
    **dict.fromkeys(_DURATIONS, mk.Gaussian(2 * _RISING, _ONES)),
}


def _model(name: str) -> mk.HMM:
    durations, same = _DURATIONS.get(name), np.eye(_STATES)
    moves = (1 - same) / (_STATES - 1) if durations else 0.8 * same + 0.2 / _STATES
    return mk.HMM(_ONES / _STATES, moves, CASES[name], durations=durations)


def _peer(model: mk.HMM, implementation: str) -> Any:
    from hmmlearn import hmm

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    emission = model.emission
    options = {"n_components": _STATES, "implementation": implementation, "init_params": ""}
    options |= {"n_iter": EM_ITERATIONS, "tol": -np.inf}
    if emission.family == "gaussian_mixture":
        peer = hmm.GMMHMM(n_mix=emission.weights.shape[1], covariance_type="diag", **options)
        peer.weights_, peer.means_ = np.array(emission.weights), np.array(emission.means)
        peer.covars_ = np.array(emission.covariances).reshape(peer.means_.shape)
    elif emission.family == "poisson":
        peer = hmm.PoissonHMM(**options)
        peer.lambdas_ = np.array(emission.rates)[:, None]
    elif emission.family == "multinomial":
        peer = hmm.MultinomialHMM(n_trials=int(emission.trials[0]), **options)
        peer.emissionprob_ = np.array(emission.probabilities)
    else:
        return None
    peer.startprob_, peer.transmat_ = np.array(model.start), np.array(model.transitions)
    return peer


def _peer_runs(peer: Any, x: Any) -> dict[str, Callable[[], Any]]:
    return {
        "score": lambda: peer.score(x),
        "decode": lambda: peer.decode(x),
        "posterior": lambda: peer.predict_proba(x),
        "em": lambda: copy.deepcopy(peer).fit(x),
    }


def _row(name: str, operations: list[str], has_peer: bool, steps: int, seconds: float) -> list[str]:
    model = _model(name)
    regresses = model.emission.family == "regression"
    regressors = np.random.default_rng(0).normal(2, 1.5, (steps, 2)) if regresses else None
    x: Any = model.sample(steps, regressors=regressors).observations
    head = x[:_PEER_STEPS].reshape(-1, model.emission.dimensions)
    peers = [_peer(model, mode) for mode in ("scaling", "log")] if has_peer else []
    peers = [peer for peer in peers if peer is not None]
    if not all(math.isclose(peer.score(head), model.score(head)) for peer in peers):
        raise RuntimeError(f"hmmlearn's score for {name} is not Markova's")
    plain: dict[str, Any] = {"max_iterations": EM_ITERATIONS, "tolerance": 0, "accelerate": False}
    runs: dict[str, Callable[..., Any]] = {
        "score": model.score,
        "decode": model.decode,
        "posterior": model.posterior,
        "em": partial(mk.fit, init=model, **plain),
    }
    row = [name]
    for operation in operations:
        own = best_time(partial(runs[operation], x, threads=1), seconds) / steps
        row.append(figure(own * 1e9 / (EM_ITERATIONS if operation == "em" else 1)))
        if peers:
            other = min(best_time(_peer_runs(peer, head)[operation], seconds) for peer in peers)
            row[-1] += f" ({other / len(head) / own:.0f}x)"
    return row


def families_report(
    names: list[str], operations: list[str], has_peer: bool, scale: float, seconds: float
) -> str:
    steps = max(100, round(_STEPS * scale))
    rows = [_row(name, operations, has_peer, steps, seconds) for name in names]
    return (
        f"Nanoseconds a step (and iteration) on one thread, for {_STATES} states and one sequence "
        f"of {steps:,} steps. In brackets, the speed over the faster of hmmlearn's modes on the "
        f"first {min(steps, _PEER_STEPS):,}:\n\n{table(['Family', *operations], rows)}"
    )
