"""What is particular to one family."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import markova as mk

from .family_cases import (
    CASES,
    PLAIN,
    SHARES,
    assert_never_falls,
    chain,
    negative_binomial,
    only_state,
)


def test_residuals_of_angles_lines_and_shares():
    angles = np.array([-3.0, -1.2, 0.4, 3.1])
    law = CASES["von-mises"].laws[0]
    found = only_state(CASES["von-mises"], 0).residuals(angles)
    assert_allclose(found, stats.norm.ppf(law.cdf(angles) - law.cdf(-np.pi)), 1e-7)

    case = CASES["autoregressive"]
    x = case.sample(20)
    expected = (case.laws[1].errors(x) - 2) / 2**0.5
    assert_allclose(only_state(case, 1).residuals(x), expected)

    x = np.array([[1, 2, 2], [9, 20, 11]])
    law = stats.binom(x.sum(axis=1, keepdims=True), SHARES[0])
    found = only_state(CASES["multinomial"], 0).residuals(x)
    assert_allclose(found, stats.norm.ppf((law.cdf(x) + law.cdf(x - 1)) / 2))


def test_one_step_of_a_mixture_centres_covariances_on_the_new_means():
    x = CASES["mixture"].sample(200)
    start = mk.GaussianMixture([[0.5, 0.5]], [[-1, 1]], [[9, 16]])
    fit = mk.fit(x, init=mk.HMM([1], [[1]], start), **PLAIN | {"max_iterations": 1})
    shares = special.softmax(stats.norm([-1, 1], [3, 4]).logpdf(x[:, None]), axis=1)
    means = x @ shares / shares.sum(axis=0)
    variances = (shares * (x[:, None] - means) ** 2).sum(axis=0) / shares.sum(axis=0)
    found = fit.model.emission
    assert_allclose(
        [found.weights, found.means, found.covariances],
        [[shares.mean(axis=0)], [means], [variances]],
    )


def test_a_mixture_on_exact_zeros_says_what_it_floored():
    x = np.r_[np.zeros(40), np.random.default_rng(0).normal(5, 1, 60)]
    start = mk.GaussianMixture(np.full((2, 2), 0.5), [[0, 0], [5, 5]], np.ones((2, 2)))
    fit = mk.fit(x, init=chain(start))
    assert np.isfinite(fit.history).all()
    assert any("collapsed" in note and "floor" in note for note in fit.notes)


@pytest.mark.parametrize("family", ["gamma", "log_normal", "student_t", "von_mises"])
def test_constant_data_is_floored(family):
    fit = mk.fit(np.full(30, 1.5), states=1, emission=family)
    assert np.isfinite(fit.log_likelihood)
    assert "floor" in fit.notes[0]


@pytest.mark.parametrize(("mean", "size"), [(0.5, 0.3), (150, 40), (1e7, 3000)])
def test_the_size_of_a_negative_binomial_is_the_likeliest(mean, size):
    x = negative_binomial(mean, size).rvs(500, random_state=0)
    found = mk.fit(x, states=1, emission="negative_binomial").model.emission.sizes[0]
    slope = special.digamma(x + found) - special.digamma(found) - np.log1p(x.mean() / found)
    assert abs(slope.mean()) * found < 1e-8


def test_labels_count_with_smoothing():
    fit = mk.fit([0, 0, 1, 1, 0], labels=list("aabbb"), emission="bernoulli", smoothing=1)
    assert_allclose(fit.model.emission.probabilities, [1 / 4, 3 / 5])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mk.Gamma([1, -1], [1, 1]), r"shapes\[1\] is -1, but it must be positive"),
        (lambda: mk.VonMises([-90], [1]), "no further from 0 than 6.3"),
        (lambda: mk.Gamma([1, 1], [1]), "scales has shape"),
        (lambda: mk.Bernoulli([[0.5, 2]]), "column 1: probabilities.*between 0 and 1"),
        (lambda: mk.Multinomial([[0.5, 0.9]]), "probabilities"),
        (lambda: mk.GaussianMixture([[1]], [[0, 1]], [[1, 1]]), "must begin with that of weights"),
        (lambda: mk.ZeroInflated(mk.Poisson([1]), [2]), "between 0 and 1"),
        (lambda: mk.Mixed({"a": mk.Poisson([1]), "b": mk.Poisson([1, 2])}), "'b': it has 2 states"),
        (lambda: chain(mk.Multinomial(SHARES)).sample(3), "need 'trials'"),
        (lambda: mk.fit([0.5, 1], states=1, emission="gamma", lags=2), "lags applies to"),
        (lambda: mk.fit([0.5, 1], states=1, lags=2), "regressors are all known"),
        (lambda: mk.fit(np.eye(2), states=1, emission={"a": "gamma"}), "each of the 2 columns"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(mk.Error, match=message):
        make()


@pytest.mark.parametrize("name", ["mixture", "autoregressive"])
def test_states_that_lie_far_apart_are_fitted_as_well(name):
    case = CASES[name]
    parts = [only_state(case, state).sample(200).observations for state in (0, 1)]
    near, far = (
        case.fit(np.r_[parts[0], parts[1] + gap], [200, 200], states=2) for gap in (30, 1e9)
    )
    assert far.log_likelihood == pytest.approx(near.log_likelihood, abs=0.01)
    assert_never_falls(far)


def test_a_quantile_far_below_the_deviation():
    wide = mk.HMM([1], [[1]], mk.LogNormal([0], [900]))
    assert_allclose(wide.forecast([1.0], steps=1).median, [1])


def test_the_forecast_of_an_angle_goes_round_the_circle():
    laws = [stats.vonmises(4, 3), stats.vonmises(9, -2.6)]
    ahead = chain(mk.VonMises([3, -2.6], [4, 9])).forecast([np.nan], level=0.9)
    grid = ahead.mean[0] + np.linspace(-np.pi, np.pi, 20_001)
    density = sum(w * law.pdf(grid) for w, law in zip(ahead.states[0], laws, strict=True))
    assert np.sin(grid - ahead.mean[0]) @ density == pytest.approx(0, abs=1e-6)
    assert np.cos(grid - ahead.mean[0]) @ density > 0
    shares = (density.cumsum() - density / 2) / density.sum()
    found = np.r_[ahead.lower, ahead.median, ahead.upper]
    assert_allclose(np.interp(found, grid, shares), [0.05, 0.5, 0.95], atol=1e-5)
    assert np.isnan(chain(mk.VonMises([0, 1], [0, 0])).forecast([1.0]).mean)


@pytest.mark.parametrize(
    ("family", "theta", "value", "expected"),
    [
        (mk.NegativeBinomial, (1e9, 1e8), 1_000_050_000, -12.59319956311261),
        (mk.NegativeBinomial, (1e-9, 1e-6), 2**53, -6.222853089943637e16),
        (mk.NegativeBinomial, (130, 1e15), 128, -3.3610688289031327),
        (mk.Gamma, (1e8, 1e-200), 1.0001e-192, 449.8876730286281),
        (mk.Gamma, (1e-3, 1), 1e-300, 683.1775734849316),
        (mk.VonMises, (2.5, 1e8), 2.5001, 7.791401837936067),
        (mk.StudentT, (0, 1e-100, 3), -1e308, -3526.364026739165),
    ],
)
def test_extreme_densities_keep_their_digits(family, theta, value, expected):
    """The expected values are from the definitions, in arithmetic of 60 digits."""
    model = mk.HMM([1], [[1]], family(*([number] for number in theta)))
    assert model.score([value]) == pytest.approx(expected, rel=1e-11)


def test_no_outlier_is_too_far_for_a_student_t():
    x = np.r_[np.random.default_rng(0).normal(size=200), 1e200]
    assert abs(mk.fit(x, states=1, emission="student_t").model.emission.locations[0]) < 0.2


def test_labelled_parameters_follow_their_states():
    def by_name(emission):
        return mk.HMM([0.5, 0.5], np.eye(2), emission, states=["y", "x"])

    table = pd.DataFrame([[0.8, 0.2], [0.6, 0.4]], ["x", "y"], ["a", "b"])
    for emission in (mk.Bernoulli(table), mk.Multinomial(table, 5)):
        assert_array_equal(by_name(emission).emission.probabilities, table[::-1])
        assert by_name(emission).columns == ["a", "b"]
    assert_array_equal(by_name(mk.GaussianMixture(table, table, table)).emission.means, table[::-1])

    counts = mk.Poisson(pd.Series({"x": 1, "y": 9}))
    inflated = mk.ZeroInflated(counts, pd.Series({"y": 0.2, "x": 0.1}))
    parts = {"n": inflated, "m": mk.ZeroInflated(counts, [0.1, 0.2])}
    mixed = by_name(mk.Mixed({"k": mk.Categorical(table[::-1]), **parts})).emission
    assert_array_equal(mixed["k"].probabilities, table[::-1])
    for name in parts:
        assert_array_equal([mixed[name].rates, mixed[name].zeros], [[9, 1], [0.2, 0.1]])
