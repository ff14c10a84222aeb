"""The time of each estimator in markova.compat, over that of the same call in the native API."""

import copy
import math
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import markova as mk
from bench.contender import EM_ITERATIONS
from bench.report import figure, table
from bench.timing import settle

OPERATIONS = ("score", "score-held", "score-many", "decode", "posterior", "sample", "em", "fit")
_STATES = 4
_SIZES = {"short": 100, "long": 200_000}
# The search for a start works on an excerpt of long data, so more steps would tell nothing new.
_MOST_FIT_STEPS = 2_000
_ROUNDS = 15
_Pair = tuple[Callable[[], Any], Callable[[], Any]]


def _recipes() -> dict[str, tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]]:
    """The class, its arguments, its emission attributes, and the options of a native fit."""
    random = np.random.default_rng(0)
    rising = 1.0 + np.arange(_STATES)
    return {
        "gaussian": (
            "GaussianHMM",
            {},
            {"means_": 3 * rising[:, None], "covars_": np.ones((_STATES, 1))},
            {"emission": "gaussian", "covariance": "diagonal"},
        ),
        "gaussian-full-8": (
            "GaussianHMM",
            {"covariance_type": "full"},
            {
                "means_": random.normal(0, 2, (_STATES, 8)),
                "covars_": np.tile(np.eye(8) + 0.2, (_STATES, 1, 1)),
            },
            {"emission": "gaussian", "covariance": "full"},
        ),
        "mixture": (
            "GMMHMM",
            {"n_mix": 2},
            {
                "weights_": np.full((_STATES, 2), 0.5),
                "means_": random.normal(0, 5, (_STATES, 2, 2)),
                "covars_": np.ones((_STATES, 2, 2)),
            },
            {"emission": "gaussian_mixture", "covariance": "diagonal", "components": 2},
        ),
        "categorical": (
            "CategoricalHMM",
            {},
            {"emissionprob_": (np.eye(_STATES, 6) + 0.1) / 1.6},
            {"emission": "categorical"},
        ),
        "multinomial": (
            "MultinomialHMM",
            {"n_trials": 20},
            {"emissionprob_": random.dirichlet(np.full(8, 2), _STATES)},
            {"emission": "multinomial"},
        ),
        "poisson": (
            "PoissonHMM",
            {},
            {"lambdas_": 2 * rising[:, None] ** 2},
            {"emission": "poisson"},
        ),
    }


CASES = [f"{name}-{size}" for name in _recipes() for size in _SIZES]


def _pairs(name: str, steps: int) -> dict[str, _Pair]:
    """Each operation through the estimator and natively. Both give the same answer."""
    from markova.compat import hmm

    kind, arguments, attributes, options = _recipes()[name]
    attributes["startprob_"] = np.full(_STATES, 1 / _STATES)
    attributes["transmat_"] = 0.8 * np.eye(_STATES) + 0.2 / _STATES
    make = getattr(hmm, kind)
    started = make(_STATES, n_iter=EM_ITERATIONS, tol=-math.inf, init_params="", **arguments)
    for attribute, value in attributes.items():
        setattr(started, attribute, value.copy())
    x = started.sample(steps, random_state=0)[0]
    estimator = copy.deepcopy(started).fit(x)
    model, init, head = estimator.to_markova(), started.to_markova(), x[:_MOST_FIT_STEPS]
    family, parameters = init.emission.family, init.emission.parameters
    plain: dict[str, Any] = {"max_iterations": EM_ITERATIONS, "tolerance": 0, "accelerate": False}

    def steps_from_start() -> Any:
        for attribute, value in attributes.items():
            setattr(started, attribute, value)
        return started.fit(x).transmat_

    def native_steps() -> Any:
        start = mk.HMM(init.start, init.transitions, mk.Emission(family, **parameters))
        return mk.fit(x, init=start, **plain).model.transitions

    held = copy.deepcopy(estimator)
    held.references = [getattr(held, attribute) for attribute in attributes]
    lengths = np.full(steps // 20, 20)
    return {
        "score-held": (lambda: held.score(x), lambda: model.score(x)),
        "score-many": (lambda: estimator.score(x, lengths), lambda: model.score(x, lengths)),
        "score": (lambda: estimator.score(x), lambda: model.score(x)),
        "decode": (lambda: estimator.predict(x), lambda: model.decode(x).states),
        "posterior": (lambda: estimator.predict_proba(x), lambda: model.posterior(x)),
        "sample": (
            lambda: estimator.sample(steps, 1)[1],
            lambda: model.sample(steps, seed=1).states,
        ),
        "em": (steps_from_start, native_steps),
        "fit": (
            lambda: make(_STATES, random_state=0, **arguments).fit(head).transmat_,
            lambda: mk.fit(head, states=_STATES, progress=False, **options).model.transitions,
        ),
    }


def _best_times(pair: _Pair, seconds: float) -> list[float]:
    """The two take turns, in batches long enough for the clock."""
    settle()
    once = max(timeit.timeit(pair[1], number=3) / 3, 1e-6)
    number = max(1, round(seconds / _ROUNDS / once))
    rounds = max(3, min(_ROUNDS, round(seconds / once)))
    times = [[timeit.timeit(run, number=number) / number for run in pair] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]


def compat_report(names: list[str], operations: list[str], scale: float, seconds: float) -> str:
    warnings.simplefilter("ignore", UserWarning)  # short data leaves some states thin
    rows, ratios = [], []
    for case in names:
        name, _, size = case.rpartition("-")
        steps = _SIZES[size] if size == "short" else 100 * max(1, round(_SIZES[size] * scale / 100))
        pairs, row = _pairs(name, steps), [name, f"{steps:,}"]
        for operation in operations:
            if not np.allclose(*(run() for run in pairs[operation]), rtol=1e-9, atol=1e-9):
                raise RuntimeError(f"{case}: the estimator's {operation} is not the native one")
            ours, native = _best_times(pairs[operation], seconds)
            ratios.append(ours / native)
            row.append(f"{ratios[-1]:.2f} ({figure(native * 1e6)})")
        rows.append(row)
    return (
        f"The estimator's time over the native API's, for {_STATES} states; in brackets, native "
        "microseconds. In score-held the caller holds every attribute, and score-many has "
        f"sequences of 20 steps. em sets the parameters and takes {EM_ITERATIONS} steps, and fit "
        f"is the default fit, to at most {_MOST_FIT_STEPS:,} steps. The highest is "
        f"{max(ratios):.2f}.\n\n"
        f"{table(['Model', 'Steps', *operations], rows)}"
    )
