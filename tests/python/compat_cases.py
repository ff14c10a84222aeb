"""Estimators with random parameters, alike in hmmlearn and in markova.compat."""

import numpy as np

STATES, MIX = 3, 2
TYPES = ["spherical", "diag", "full", "tied"]
GAUSSIANS = [f"GaussianHMM-{kind}-{width}" for kind in TYPES for width in (1, 4)]
MIXTURES = [f"GMMHMM-{kind}-{width}" for kind in TYPES for width in (1, 4)]
DISCRETE = ["CategoricalHMM--5", "MultinomialHMM--4", "PoissonHMM--1", "PoissonHMM--2"]
CASES = GAUSSIANS + MIXTURES + DISCRETE
ONE_OF_EACH = ["GaussianHMM-diag-4", "GMMHMM-tied-4", *DISCRETE[:3]]


def parameters(case, seed):
    name, kind, width = case.split("-")
    random, width = np.random.default_rng(seed), int(width)
    rows = random.dirichlet(np.full(STATES, 3), STATES + 1)
    values = {"startprob_": rows[0].copy(), "transmat_": (rows[1:] + np.eye(STATES)) / 2}
    if name == "PoissonHMM":
        return values | {"lambdas_": random.uniform(1, 12, (STATES, width))}
    if not kind:
        return values | {"emissionprob_": random.dirichlet(np.full(width, 2), STATES)}
    each = (STATES, MIX) if name == "GMMHMM" else (STATES,)
    factors = random.normal(size=(*each, width, width))
    full = 2 * np.eye(width) + factors @ factors.swapaxes(-1, -2)
    covariances = {
        "spherical": full[..., 0, 0],
        "diag": full.diagonal(0, -1, -2),
        "full": full,
        "tied": full[..., 0, :, :],
    }
    values |= {"means_": random.normal(0, 1.5, (*each, width)), "covars_": covariances[kind].copy()}
    if name == "GMMHMM":
        values["weights_"] = random.dirichlet(np.full(MIX, 5), STATES)
    return values


def blank(module, case, **options):
    name, kind, _ = case.split("-")
    own = {"GMMHMM": {"n_mix": MIX}, "MultinomialHMM": {"n_trials": 9}}.get(name, {})
    if kind:
        own |= {"covariance_type": kind}
    return getattr(module, name)(**{"n_components": STATES} | own | options)


def by_hand(module, case, seed=1, **options):
    estimator = blank(module, case, **{"init_params": ""} | options)
    for name, value in parameters(case, seed).items():
        setattr(estimator, name, value)
    return estimator
