"""What every family of numbers must do."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import markova as mk

from .family_cases import (
    CASES,
    PLAIN,
    assert_never_falls,
    assert_scored_as,
    evidence,
    only_state,
)

ORDERED = [name for name, case in CASES.items() if case.emission.dimensions == 1]
ORDERED = [name for name in ORDERED if name not in ("von-mises", "autoregressive")]


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def test_density(case):
    x = case.sample(700)
    assert_scored_as(case, x, evidence(case, x))


def test_missing_rows(case):
    x = case.sample(300)
    gaps = np.random.default_rng(0).random(300) < 0.2
    x[gaps] = np.nan
    assert_scored_as(case, x, np.where(gaps[:, None], 0, evidence(case, x)))
    assert case.model.score(np.full_like(x, np.nan)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    "name", ["mixed", "bernoulli", "regression", "vector-autoregressive", "multinomial"]
)
def test_missing_cells(name):
    case = CASES[name]
    x = case.sample(300)
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    expected = evidence(case, x)
    if name == "multinomial":
        expected[np.isnan(x).any(axis=1)] = 0
    assert_scored_as(case, x, expected)


def test_the_default_fit_recovers_the_parameters(case):
    x = case.sample(6000)
    x[np.random.default_rng(1).random(x.shape) < 0.02] = np.nan
    fit = case.fit(x, states=2)
    assert (fit.converged, fit.notes) == (True, [])
    assert fit.free_parameters == case.model.free_parameters
    assert 0 < fit.log_likelihood - case.model.score(x) < 2 * fit.free_parameters
    for name, truth in case.emission.parameters.items():
        if isinstance(truth, np.ndarray):
            found = fit.model.emission.parameters[name]
            assert_allclose(found, truth, rtol=0.2, atol=0.12, err_msg=name)


def test_the_objective_never_falls(case):
    x = case.sample(400)
    x[np.random.default_rng(1).random(x.shape) < 0.05] = np.nan
    rough = case.fit(case.sample(60, seed=3), states=2).model
    start = mk.HMM([0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]], rough.emission)
    assert_never_falls(mk.fit(x, init=start, **PLAIN))
    numbers = [name for name, value in case.emission.parameters.items() if hasattr(value, "shape")]
    for name in set(numbers) - {"trials"} if case.freezes_singly else ():
        fit = mk.fit(x, init=start, freeze=name, max_iterations=8)
        assert_never_falls(fit)
        assert_array_equal(fit.model.emission.parameters[name], start.emission.parameters[name])


def test_round_trips(case, tmp_path):
    case.model.save(tmp_path / "model.json")
    x = case.sample(50)
    for copy in (mk.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(case.model))):
        assert type(copy.emission) is type(case.emission)
        assert repr(copy.emission) == repr(case.emission)
        assert copy.score(x) == case.model.score(x)


def test_a_value_outside_the_support_is_named(case):
    x = case.sample(40)
    value, message = case.outside
    x.reshape(40, -1)[7, -1] = value
    for use in (case.model.score, lambda x: case.fit(x, states=2)):
        with pytest.raises(mk.Error, match=f"step 7.*{message}"):
            use(x)


def test_a_stream_agrees_with_the_filter(case):
    x = case.sample(30)
    x[11] = np.nan
    stream = case.model.stream()
    assert_allclose([stream.update(step) for step in x], case.model.filter(x), atol=1e-10)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.has_units])
def test_units_do_not_matter(name):
    x = CASES[name].sample(300)
    plain, scaled = (CASES[name].fit(x * unit, states=2).model for unit in (1, 1e-9))
    assert_allclose(scaled.posterior(x * 1e-9), plain.posterior(x), atol=2e-3)


@pytest.mark.parametrize("name", ORDERED)
def test_residuals_and_forecasts(name):
    case = CASES[name]
    for state, law in enumerate(case.laws):
        model = only_state(case, state)
        x = model.sample(50).observations
        below = x - 1 if x.dtype.kind == "i" else np.nextafter(x, -np.inf)
        assert_allclose(model.residuals(x), stats.norm.ppf((law.cdf(x) + law.cdf(below)) / 2), 1e-7)
        ahead = model.forecast(x, steps=1, level=0.999)
        for share, (value,) in zip(
            (0.0005, 0.5, 0.9995), (ahead.lower, ahead.median, ahead.upper), strict=True
        ):
            assert law.cdf(value - 1e-7) < share <= law.cdf(value + 1e-7)


def test_a_notebook_shows_every_family(case):
    assert case.emission.family in case.model._repr_html_()
