import pickle
import signal
import threading

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import markova as mk


@pytest.fixture
def x(counts):
    return counts.sample(400).observations


def test_the_result_describes_its_model(x):
    fit = mk.fit(x, states=2, emission="poisson")
    assert fit.log_likelihood == pytest.approx(fit.model.score(x)) == fit.history[-1]
    assert (fit.converged, fit.stop_reason) == (True, "tolerance")
    assert (len(fit.history), fit.free_parameters, fit.notes) == (fit.iterations + 1, 5, [])
    assert fit.aic == pytest.approx(2 * 5 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(5 * np.log(400) - 2 * fit.log_likelihood)
    assert "poisson HMM with 2 states" in repr(fit)


def test_a_fit_pickles(x):
    fit = mk.fit(x, states=2, emission="poisson")
    again = pickle.loads(pickle.dumps(fit))
    assert mk.to_json(again.model) == mk.to_json(fit.model)
    assert_array_equal(again.history, fit.history)


def test_the_family_follows_from_the_data(x):
    assert mk.fit(x + 0.5, states=2).model.emission.family == "gaussian"
    assert mk.fit([True, False, True], states=2).model.emission.family == "categorical"
    model = mk.fit("abracadabra", states=2).model
    assert (model.emission.symbols, model.characters) == (list("abcdr"), True)
    with pytest.raises(mk.Error, match="emission"):
        mk.fit(x, states=2)


def test_whole_numbers_stay_whole_as_symbols():
    fit = mk.fit([30, 10, 10, 30, 20], states=np.int64(2), emission="categorical")
    assert repr(fit.model.emission.symbols) == "[10, 20, 30]"


def test_options_reach_the_engine(counts, plane, x):
    capped = mk.fit(x, init=counts, max_iterations=3, tolerance=0)
    assert (capped.iterations, capped.converged, capped.stop_reason) == (3, False, "max_iterations")
    assert mk.fit(x, init=counts, parameter_tolerance=1e-3).stop_reason == "parameter_tolerance"
    assert mk.fit(x, [200, 200], states=2, emission="poisson", end=True).model.end.shape == (2,)
    rows = plane.sample(100).observations
    assert mk.fit(rows, states=2, covariance="tied").model.emission.covariances.shape == (2, 2)


def test_threads_change_nothing(counts):
    x = counts.sample(50_000).observations
    one, many = (mk.fit(x, init=counts, max_iterations=3, threads=n).model for n in (1, 3))
    assert mk.to_json(one) == mk.to_json(many)


@pytest.mark.parametrize(
    ("x", "labels", "lengths"),
    [
        ([["a", "b", "b"], ["b", "a", "a"]], [["N", "V", "V"], ["N", "N", "V"]], None),
        ([["a", "b", "b"], ["b", "a", "a"]], [[0, 1, 1], [0, 0, 1]], None),
        ([["a", "b", "b"], ["b", "a", "a"]], np.array([[0, 1, 1], [0, 0, 1]]), None),
        ("abbbaa", "NVVNNV", [3, 3]),
    ],
)
def test_counting_from_labels(x, labels, lengths):
    fit = mk.fit(x, lengths, labels=labels, smoothing=0)
    assert fit.stop_reason == "counted"
    assert_allclose(fit.model.start, [1, 0])
    assert_allclose(fit.model.transitions, [[1 / 3, 2 / 3], [0, 1]])
    assert_allclose(fit.model.emission.probabilities, [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])


def test_progress_sees_each_iteration_and_may_stop_the_fit(counts, x):
    seen = []
    plain = {"init": counts, "accelerate": False}
    fit = mk.fit(x, **plain, progress=lambda *report: seen.append(report))
    assert seen == list(enumerate(fit.history))[1:]
    fit = mk.fit(x, **plain, tolerance=0, progress=lambda iteration, _: iteration < 2)
    assert (fit.iterations, fit.stop_reason) == (2, "interrupted")


def test_an_exception_in_progress_is_raised(counts, x):
    with pytest.raises(ZeroDivisionError):
        mk.fit(x, init=counts, progress=lambda *_: 1 / 0)


def test_ctrl_c_ends_an_endless_fit(counts, x):
    ctrl_c = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.warns(UserWarning, match="interrupted"):
            endless = {"tolerance": 0, "max_iterations": 10**12}
            fit = mk.fit(x, init=counts, **endless, progress=lambda n, _: n > 1 or ctrl_c.start())
        assert fit.stop_reason == "interrupted"
        assert fit.log_likelihood > counts.score(x)
        assert mk.fit(x, init=counts).converged
    finally:
        ctrl_c.cancel()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "states.*init.*labels"),
        ({"states": -2}, "states is -2"),
        ({"states": ["a", "b"]}, "states is 'a'"),
        ({"states": 2, "emission": mk.Poisson}, "emission must be a name"),
        ({"states": 2, "emission": "poisson", "tolerance": "low"}, "tolerance is 'low'"),
        ({"states": 2, "emission": "poisson", "progress": "yes"}, "progress must be"),
        ({"init": "model.json"}, "init must be an HMM"),
        ({"labels": ["a"], "emission": "poisson"}, "for 400 observations"),
    ],
)
def test_bad_options(x, options, message):
    with pytest.raises(mk.Error, match=message):
        mk.fit(x, **options)


def test_a_fit_from_init_remembers_its_own_transform():
    frame = pandas.DataFrame({"level": np.random.default_rng(0).normal(size=50).cumsum()})
    first = mk.fit(frame, states=1).model
    fit = mk.fit(frame, init=first, transform="difference")
    assert fit.model.columns == ["level"]
    assert fit.model.score(frame) == pytest.approx(fit.log_likelihood)
