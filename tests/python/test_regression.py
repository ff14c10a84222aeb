"""Autoregressions and regressions."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import markova as mk

from .family_cases import (
    CASES,
    only_state,
)


def test_gnp_reaches_the_maximum_that_statsmodels_does(data_folder):
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    growth = pd.read_csv(data_folder / "series/gnp.csv").growth.to_numpy()
    peer = MarkovRegression(growth[1:], 2, exog=growth[:-1], switching_variance=True)
    best = peer.fit().llf
    table = np.c_[growth[1:], growth[:-1]]
    for seed in range(3):
        for x, family in ((growth, "autoregressive"), (table, "regression")):
            fit = mk.fit(x, states=2, emission=family, stationary=True, seed=seed)
            lines, moves = fit.model.emission, fit.model.transitions
            same = np.r_[moves[:, 0], lines.intercepts, lines.coefficients[:, 0], lines.variances]
            assert fit.log_likelihood == pytest.approx(peer.loglike(same))
            assert fit.log_likelihood == pytest.approx(best, abs=1e-4)
            assert fit.notes == []

    # There are higher maxima still, whose line passes through a handful of steps by chance.
    sliver = mk.Autoregressive([0.5127, 0.48], [0.2713, 0.34], [1e-5, 1])
    start = mk.HMM([0.5, 0.5], [[0.01, 0.99], [0.05, 0.95]], sliver)
    thin = mk.fit(growth, init=start, stationary=True)
    assert thin.log_likelihood > best + 5
    assert "too few to measure its spread" in thin.notes[0]


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_a_narrow_state_inside_a_wide_one(seed):
    level = np.random.default_rng(seed).uniform(-1, 1)
    lines = mk.Autoregressive([level, 0], [0.5, 0.5], [0.0009, 1])
    truth = mk.HMM([0.5, 0.5], [[0.2, 0.8], [0.2, 0.8]], lines)
    x = truth.sample(150, seed=seed).observations
    assert mk.fit(x, states=2, lags=1).log_likelihood > mk.fit(x, init=truth).log_likelihood - 0.1


@pytest.mark.parametrize("seed", [1, 3])
def test_a_narrow_line_through_a_few_steps_does_not_win_by_chance(seed):
    slopes = np.random.default_rng(seed).uniform(-0.6, 0.6, (3, 1, 2, 2))
    lines = mk.Autoregressive(np.zeros((3, 2)), slopes, [np.eye(2)] * 3)
    x = mk.HMM([1, 0, 0], 0.1 + 0.7 * np.eye(3), lines).sample(400, seed=seed).observations
    found = mk.fit(x, states=3, lags=1).model.emission
    assert np.linalg.eigvalsh(found.variances).min() > 0.05


@pytest.mark.parametrize(("steps", "spread"), [(8, 30), (20, 0.05)])
def test_a_short_regime_that_is_real_is_found(steps, spread):
    random = np.random.default_rng(0)
    x, within = random.normal(size=(400, 2)), np.isin(np.arange(400), 100 + np.arange(steps))
    x[:, 0] = x[:, 1] + np.where(within, spread, 1) * x[:, 0]
    fit = mk.fit(x, states=2, emission="regression")
    path = fit.model.decode(x).states
    assert np.sum((path == path[104]) != within) <= 1
    assert fit.notes == []


def test_a_constant_regressor_is_named_and_not_counted():
    table = pd.DataFrame(CASES["regression"].sample(100), columns=["y", "a", "b"])
    lean, fit = (mk.fit(x, states=2, emission="regression") for x in (table, table.assign(one=1)))
    assert fit.bic == pytest.approx(lean.bic)
    assert fit.notes[0].startswith("column 'one' is constant")


def test_one_state_of_several_columns_is_the_var_of_statsmodels():
    from statsmodels.tsa.api import VAR

    x = CASES["vector-autoregressive"].sample(200)
    peer, fit = VAR(x).fit(2), mk.fit(x, states=1, lags=2)
    assert fit.log_likelihood == pytest.approx(peer.llf)
    assert_allclose(fit.model.emission.coefficients[0], peer.coefs)
    assert_allclose(fit.model.emission.variances[0], peer.sigma_u_mle)
    assert_allclose(fit.model.residuals(x)[2:], peer.resid / np.diag(peer.sigma_u_mle) ** 0.5)
    ahead = fit.model.forecast(x, steps=5)
    assert_allclose(ahead.mean, peer.forecast(x[-2:], 5))
    variances = np.diagonal(peer.mse(5), axis1=1, axis2=2) * peer.df_resid / peer.nobs
    assert_allclose(ahead.upper, stats.norm.ppf(0.975, ahead.mean, variances**0.5))


def test_dependent_columns_are_named():
    x = CASES["autoregressive"].sample(100)
    assert "column 1 is degenerate" in mk.fit(np.c_[x, 2 * x], states=1, lags=1).notes[0]


def test_a_forecast_is_the_mixture_over_paths():
    model = CASES["autoregressive"].model
    x, lines = CASES["autoregressive"].sample(30), model.emission
    ahead = model.forecast(x, steps=15)
    for steps in (1, 3, 10, 15):
        paths = np.array(list(itertools.product((0, 1), repeat=steps)))
        weights = (model.filter(x)[-1] @ model.transitions)[paths[:, 0]]
        weights *= model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
        # Each value as a constant, and its loading on the noise of each step.
        values = [np.eye(1, steps + 1) * value for value in x[-2:]]
        for t, states in enumerate(paths.T):
            slopes = lines.coefficients[states]
            values.append(slopes[:, :1] * values[-1] + slopes[:, 1:] * values[-2])
            values[-1][:, [0, t + 1]] += np.c_[lines.intercepts, lines.variances**0.5][states]
        normals = stats.norm(values[-1][:, 0], np.linalg.norm(values[-1][:, 1:], axis=1))
        assert ahead.mean[steps - 1] == pytest.approx(weights @ normals.mean())
        # Past 1,024 paths, similar ones are merged.
        shares = [weights @ normals.cdf(q[steps - 1]) for q in (ahead.lower, ahead.median)]
        assert_allclose(shares, [0.025, 0.5], atol=1e-10 if steps <= 10 else 1e-5, rtol=0)

    stream = model.stream()
    stream.extend(x)
    assert_allclose(stream.forecast(15).upper, ahead.upper)
    assert np.isnan(model.forecast(np.r_[x, np.nan, 1]).mean)


def test_forecasts_follow_durations():
    # Without slopes, the values are those of a Gaussian.
    flat, normal = mk.Autoregressive([0, 3], [0, 0], [1, 2]), mk.Gaussian([0, 3], [1, 2])
    x = [0.3, 2.5, 3.1]
    own, plain = (
        mk.HMM([0.6, 0.4], 1 - np.eye(2), emission, durations=mk.PoissonDurations([3, 6]))
        for emission in (flat, normal)
    )
    ahead, expected = own.forecast([1.0, *x], 5), plain.forecast([np.nan, *x], 5)
    assert_allclose([ahead.mean, ahead.upper], [expected.mean, expected.upper])


def test_regressors_by_name_for_samples_and_forecasts():
    lines = CASES["regression"].emission
    model = mk.HMM([0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]], lines, columns=["y", "a", "b"])
    given = pd.DataFrame({"b": [1.0, 2, np.nan], "a": [5.0, 6, 7]})
    drawn = model.sample(regressors=given).observations
    assert_array_equal(drawn[:, 1:], given[["a", "b"]])
    assert_array_equal(np.isnan(drawn[:, 0]), [0, 0, 1])

    ahead = model.forecast(drawn, steps=3, regressors=given)
    means = lines.intercepts + drawn[:, 1:] @ lines.coefficients.T
    assert_allclose(ahead.mean[:, 0], (ahead.states * means).sum(axis=1))
    below = stats.norm.cdf(ahead.upper[:2, :1], means[:2], lines.variances**0.5)
    assert_allclose((ahead.states[:2] * below).sum(axis=1), 0.975)
    assert model.forecast(drawn).mean is None


def test_the_bootstrap_of_one_line_gives_the_errors_of_least_squares():
    x = only_state(CASES["regression"], 0).sample(regressors=CASES["regression"].sample(80)[:, 1:])
    fit = mk.fit(x.observations, states=1, emission="regression")
    design = np.c_[np.ones(80), x.observations[:, 1:]]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * fit.model.emission.variances)
    found = mk.bootstrap(fit.model, x.observations, replicates=400)["coefficients"]
    assert_allclose(found.standard_error[0], errors[1:], rtol=0.12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CASES["regression"].model.sample(3), "only at given regressors"),
        (lambda: CASES["regression"].model.sample(regressors=np.ones(3)), "takes 2 regressors"),
        (lambda: CASES["regression"].model.sample(regressors=np.ones((3, 2)) * np.inf), "finite"),
        (lambda: CASES["gamma"].model.forecast([1.0], regressors=[1.0]), "takes 0 regressors"),
        (lambda: mk.Autoregressive([[0, 0]], [np.eye(3)], [np.eye(2)]), "coefficients has shape"),
        (lambda: mk.Autoregressive([[0, 0]], [np.eye(2)], [np.tri(2)]), "symmetric"),
        (lambda: mk.Autoregressive([[0, 0]], [np.eye(2)], -np.ones((1, 2, 2))), "definite"),
        (lambda: mk.Autoregressive([0], [0.5], [0]), r"variances\[0\] is 0"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(mk.Error, match=message):
        make()
