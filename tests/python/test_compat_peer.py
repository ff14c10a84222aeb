"""From the same parameters and priors, markova.compat gives hmmlearn's numbers."""

import inspect
import logging
from types import SimpleNamespace

import numpy as np
import pytest
from hmmlearn import hmm as peers
from hmmlearn.base import ConvergenceMonitor
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from threadpoolctl import threadpool_limits

import markova as mk
from markova.compat import from_hmmlearn, hmm

from .compat_cases import (
    CASES,
    DISCRETE,
    GAUSSIANS,
    MIX,
    MIXTURES,
    STATES,
    blank,
    by_hand,
    parameters,
)

LENGTHS = [150, 1, 37, 112]
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


@pytest.fixture(autouse=True, scope="module")
def serial_peer():
    """Each fit of hmmlearn's mixture runs k-means, whose threads cost far more than they save."""
    with threadpool_limits(1):
        yield


def data(case):
    """From other parameters than those under test, so that EM has far to go."""
    return by_hand(hmm, case, seed=2).sample(sum(LENGTHS), random_state=0)[0]


def attribute(estimator, name):
    value = getattr(estimator, name)
    if name == "covars_" and isinstance(estimator, peers.GaussianHMM):
        return value[:: len(value) // STATES]  # spherical ones are repeated for each feature
    return value


def assert_same_fit(case, **options):
    x = data(case)
    ours, theirs = (by_hand(module, case, **options).fit(x, LENGTHS) for module in (hmm, peers))
    assert ours.monitor_.iter == theirs.monitor_.iter
    assert_allclose(ours.monitor_.history, theirs.monitor_.history, rtol=1e-9)
    for name in parameters(case, 0):
        assert_allclose(getattr(ours, name), attribute(theirs, name), 1e-8, 1e-9, err_msg=name)
    return ours


def no_prior(case):
    return {"covars_prior": 0} if case in GAUSSIANS else {}


@pytest.mark.parametrize("name", hmm.__all__)
def test_the_arguments_and_methods_are_hmmlearns(name):
    ours, theirs = getattr(hmm, name), getattr(peers, name)
    own, other = (inspect.signature(kind).parameters.values() for kind in (ours, theirs))
    assert [(p.name, p.kind) for p in own] == [(p.name, p.kind) for p in other]
    changed = {a.name for a, b in zip(own, other, strict=True) if a.default != b.default}
    assert changed <= {"n_iter", "tol", "min_covar", "covars_prior"}
    assert {member for member in dir(theirs) if not member.startswith("_")} <= set(dir(ours))


@pytest.mark.parametrize("case", CASES)
def test_inference(case):
    ours, theirs, x = by_hand(hmm, case), by_hand(peers, case), data(case)
    # hmmlearn counts the mixture weights of one state only.
    uncounted = (STATES - 1) * (MIX - 1) if case in MIXTURES else 0
    for method, penalty in (("score", 0), ("aic", 2), ("bic", np.log(len(x)))):
        expected = getattr(theirs, method)(x, LENGTHS) + uncounted * penalty
        assert getattr(ours, method)(x, LENGTHS) == pytest.approx(expected, rel=1e-9)
    score, posterior = theirs.score_samples(x, LENGTHS)
    assert ours.score_samples(x, LENGTHS)[0] == pytest.approx(score, rel=1e-9)
    assert_allclose(ours.score_samples(x, LENGTHS)[1], posterior, rtol=0, atol=1e-9)
    assert_allclose(ours.predict_proba(x, LENGTHS), posterior, rtol=0, atol=1e-9)
    best, path = theirs.decode(x, LENGTHS)
    assert ours.decode(x, LENGTHS)[0] == pytest.approx(best, rel=1e-9)
    # Symbols give exact ties, so paths are compared by their probability.
    native = from_hmmlearn(theirs)
    assert native.joint(x, ours.predict(x, LENGTHS), LENGTHS) == pytest.approx(best, rel=1e-9)
    assert native.joint(x, path, LENGTHS) == pytest.approx(best, rel=1e-9)

    ours.algorithm = "map"
    joint, states = ours.decode(x, LENGTHS)
    assert (states == posterior.argmax(axis=1)).all()
    assert joint == pytest.approx(native.joint(x, states, LENGTHS), rel=1e-9)
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())
    assert ours.n_features == theirs.n_features
    assert [a.shape for a in ours.sample(5)] == [a.shape for a in theirs.sample(5)]
    assert ours.sample(5)[0].dtype == theirs.sample(5)[0].dtype


@pytest.mark.parametrize("case", GAUSSIANS + DISCRETE)
def test_plain_steps(case):
    assert_same_fit(case, n_iter=5, tol=-np.inf, **no_prior(case))


@pytest.mark.parametrize("case", ["GaussianHMM-full-1", "PoissonHMM--2"])
def test_tol_stops_at_the_same_iteration(case):
    for options in ({"tol": 0.3}, {}):
        fitted = assert_same_fit(case, n_iter=500, **options, **no_prior(case))
        assert fitted.monitor_.converged and fitted.monitor_.iter < 500


def test_a_monitor_of_hmmlearns_serves():
    class AfterFour(ConvergenceMonitor):
        @property
        def converged(self):
            return self.iter == 4

    model = by_hand(hmm, "PoissonHMM--2")
    model.monitor_ = AfterFour(0, 10, False)
    assert len(model.fit(data("PoissonHMM--2")).monitor_.history) == 4


def priors(case, by_state):
    name, kind, width = case.split("-")
    random, width = np.random.default_rng(3), int(width)

    def draw(low, high, *shape):
        return random.uniform(low, high, shape) if by_state else (low + high) / 2

    chosen = {"startprob_prior": draw(1, 4, STATES), "transmat_prior": draw(1, 9, STATES, STATES)}
    if name == "CategoricalHMM":
        chosen["emissionprob_prior"] = draw(1, 5, STATES, width)
    if not kind:
        return chosen
    scale = parameters(case, 4)["covars_"] if by_state else 0.7
    if name == "GaussianHMM":
        is_spherical = by_state and kind == "spherical"
        return chosen | {
            "means_prior": draw(-1, 2, STATES, width),
            "means_weight": 3 if kind in ("full", "tied") else draw(1, 6, STATES, 1),
            "covars_prior": scale[:, None] if is_spherical else scale,
            "covars_weight": 7,
        }
    has_matrices = kind in ("full", "tied")
    shape = parameters(case, 4)["covars_"].shape
    return chosen | {
        "weights_prior": draw(1, 5, STATES, MIX),
        "means_prior": draw(-1, 2, STATES, MIX, width),
        "means_weight": draw(1, 6, STATES, MIX),
        "covars_prior": scale,
        "covars_weight": draw(1, 6, *(shape[:-2] if has_matrices else shape)),
    }


@pytest.mark.parametrize("by_state", [False, True])
@pytest.mark.parametrize("case", GAUSSIANS + DISCRETE)
def test_priors(case, by_state):
    assert_same_fit(case, n_iter=4, tol=-np.inf, **priors(case, by_state))


@pytest.mark.parametrize("case", GAUSSIANS)
def test_hmmlearns_default_variance_prior_can_be_asked_for(case):
    assert_same_fit(case, n_iter=3, covars_prior=1e-2, min_covar=1e-3)


@pytest.mark.parametrize(("total", "steps"), [(4, 0), (0, 4), (3, 7), ([2, 9], [[1], [5], [0]])])
def test_the_gamma_prior(total, steps):
    # hmmlearn weighs it against all the steps, which are the state's own only if it is alone.
    case, options = "PoissonHMM--2", {"lambdas_prior": total, "lambdas_weight": steps, "n_iter": 1}
    x = data(case)
    shares = by_hand(peers, case).predict_proba(x)
    expected = (shares.T @ x + total) / (shares.sum(axis=0)[:, None] + steps)
    assert_allclose(by_hand(hmm, case, **options).fit(x).lambdas_, expected, rtol=1e-9)
    if np.ndim(steps) == 0:
        assert_allclose(
            *(module.PoissonHMM(1, **options).fit(x).lambdas_ for module in (hmm, peers))
        )


def test_covariances_are_updated_about_frozen_means():
    # hmmlearn divides by zero here.
    case = "GaussianHMM-full-4"
    x, start = data(case), by_hand(peers, case)
    shares, offsets = start.predict_proba(x), x[:, None] - start.means_
    expected = np.einsum("tj,tjd,tje->jde", shares / shares.sum(axis=0), offsets, offsets)
    assert_allclose(by_hand(hmm, case, params="c", n_iter=1).fit(x).covars_, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("case", "name"),
    [
        ("CategoricalHMM--5", "emissionprob_"),
        ("GMMHMM-diag-1", "weights_"),
        (DISCRETE[2], "transmat_"),
    ],
)
def test_a_prior_fills_the_zeros_of_emissions_but_not_of_moves(case, name):
    options = {f"{name}prior": 3, "n_iter": 2, "params": name[0]}
    models = [by_hand(module, case, **options) for module in (hmm, peers)]
    for model in models:
        row = getattr(model, name)[0]
        row[:2] = row[:2].sum(), 0
    with np.errstate(divide="ignore"):
        ours, theirs = (getattr(model.fit(data(case)), name) for model in models)
    assert_allclose(ours, theirs, rtol=1e-9)
    assert (ours[0, 1] == 0) == (name == "transmat_")


def test_the_prior_of_a_fixed_chain_is_not_used():
    assert_same_fit("PoissonHMM--2", n_iter=2, params="l", startprob_prior=0.5, transmat_prior=0.5)


def test_a_variance_prior_of_steps_alone():
    assert_same_fit("GaussianHMM-full-4", n_iter=3, covars_prior=0, covars_weight=20)


@pytest.mark.parametrize(
    ("case", "letters"),
    [("GaussianHMM-full-4", letters) for letters in ("", "s", "t", "m", "mc", "stm")]
    + [(case, "st") for case in DISCRETE]
    + [("CategoricalHMM--5", "e"), ("PoissonHMM--2", "l"), ("GMMHMM-diag-4", "stw")],
)
def test_params_chooses_what_is_updated(case, letters):
    assert_same_fit(case, n_iter=3, tol=-np.inf, params=letters, **no_prior(case))


@pytest.mark.parametrize("by_state", [False, True])
@pytest.mark.parametrize("case", MIXTURES)
def test_a_mixtures_priors(case, by_state):
    # hmmlearn centres covariances on the previous means, so the two are only compared apart.
    options = priors(case, by_state) | {"n_iter": 3, "tol": -np.inf}
    assert_same_fit(case, params="stmw", **options)
    assert_same_fit(case, params="stcw", **options)


def mixture_step(values, kind, x):
    """One EM step from the textbook, for a single sequence."""
    start, moves, weights = values["startprob_"], values["transmat_"], values["weights_"]
    means, width = values["means_"], x.shape[1]
    terms = np.empty((len(x), STATES, MIX))
    for j, k in np.ndindex(STATES, MIX):
        own = values["covars_"][j] if kind == "tied" else values["covars_"][j, k]
        terms[:, j, k] = weights[j, k] * multivariate_normal(means[j, k], own).pdf(x)
    emitted = terms.sum(axis=2)
    alpha, beta = np.empty_like(emitted), np.ones_like(emitted)
    for t in range(len(x)):
        alpha[t] = (alpha[t - 1] @ moves if t else start) * emitted[t]
        alpha[t] /= alpha[t].sum()
    for t in range(len(x) - 1, 0, -1):
        beta[t - 1] = moves @ (emitted[t] * beta[t])
        beta[t - 1] /= beta[t - 1].sum()
    gamma = alpha * beta / (alpha * beta).sum(axis=1, keepdims=True)
    xi = alpha[:-1, :, None] * moves * (emitted * beta)[1:, None, :]
    xi = (xi / xi.sum(axis=(1, 2), keepdims=True)).sum(axis=0)
    shares = terms * (gamma / emitted)[:, :, None]
    mass = shares.sum(axis=0)
    means = np.einsum("tjk,td->jkd", shares, x) / mass[:, :, None]
    offsets = x[:, None, None, :] - means
    scatter = np.einsum("tjk,tjkd,tjke->jkde", shares, offsets, offsets)
    full = scatter / mass[:, :, None, None]
    covariances = {
        "full": full,
        "diag": full.diagonal(0, 2, 3),
        "spherical": np.trace(full, 0, 2, 3) / width,
        "tied": scatter.sum(axis=1) / mass.sum(axis=1)[:, None, None],
    }
    return {
        "startprob_": gamma[0],
        "transmat_": xi / xi.sum(axis=1, keepdims=True),
        "weights_": mass / mass.sum(axis=1, keepdims=True),
        "means_": means,
        "covars_": covariances[kind],
    }


@pytest.mark.parametrize("case", MIXTURES)
def test_a_mixtures_update_is_the_textbooks(case):
    x, expected = data(case), parameters(case, 1)
    for _ in range(3):
        expected = mixture_step(expected, case.split("-")[1], x)
    fitted = by_hand(hmm, case, n_iter=3, tol=-np.inf).fit(x)
    for name, value in expected.items():
        assert_allclose(getattr(fitted, name), value, 1e-8, 1e-9, err_msg=name)


@pytest.mark.parametrize("case", CASES)
def test_a_fitted_model_converts_in_one_call(case, tmp_path):
    x = data(case)
    peer = by_hand(peers, case, n_iter=2).fit(x)
    from_hmmlearn(peer).save(tmp_path / "model.json")
    assert mk.load(tmp_path / "model.json").score(x) == pytest.approx(peer.score(x), rel=1e-9)


def test_a_subclass_converts_unless_it_changes_the_emissions():
    def subclass_with(hook):
        own = type("PoissonHMM", (peers.PoissonHMM,), {hook: print})
        return by_hand(SimpleNamespace(PoissonHMM=own), "PoissonHMM--2")

    model, x = subclass_with("_do_mstep"), data("PoissonHMM--2")
    assert from_hmmlearn(model).score(x) == pytest.approx(model.score(x), rel=1e-9)
    with pytest.raises(mk.Error, match="overrides _compute_log_likelihood"):
        from_hmmlearn(subclass_with("_compute_log_likelihood"))


def test_conversion_names_what_is_wrong():
    from hmmlearn import vhmm

    with pytest.raises(mk.Error, match="VariationalGaussianHMM is none of hmmlearn's"):
        from_hmmlearn(vhmm.VariationalGaussianHMM())
    with pytest.raises(ValueError, match="no startprob_, transmat_, means_, covars_ yet"):
        from_hmmlearn(blank(peers, GAUSSIANS[0]))
