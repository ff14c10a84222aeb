"""The controls and checks of a fit reach the engine, and come back in Python's forms."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import markova as mk


def test_a_range_of_states_gives_a_table(earthquakes):
    fit = mk.fit(earthquakes, states=range(1, 5), emission="poisson", stationary=True)
    assert fit.model.state_count == 3
    table = pd.DataFrame(fit.comparison).set_index("states")
    assert table.bic[[2, 3, 4]].tolist() == pytest.approx([703.33, 700.98, 730.43], abs=0.006)
    assert "700.97" in repr(fit)
    assert pickle.loads(pickle.dumps(fit)).comparison[1].model.state_count == 2
    by_aic = mk.fit(earthquakes, states=[2, 3], emission="poisson", criterion="aic")
    assert by_aic.model.state_count == 3


def test_held_out_data_is_matched_by_column_name(plane):
    def frame(seed):
        return pd.DataFrame(plane.sample(300, seed=seed).observations, columns=["a", "b"])

    fit = mk.fit(frame(0), states=[1, 2], held_out=frame(1)[["b", "a"]])
    assert fit.comparison[1].held_out > fit.comparison[0].held_out
    assert fit.comparison[0].held_out == pytest.approx(fit.comparison[0].model.score(frame(1)))


def test_controls(counts):
    x = [np.array([1, 2, 9, 11]), np.array([3, 8])]
    frozen = mk.fit(x, init=counts, freeze="rates")
    assert (frozen.model.emission.rates == [2, 9]).all()
    assert frozen.free_parameters == 3
    twice = mk.fit([*x, x[1]], init=counts)
    assert mk.fit(x, init=counts, weights=[1, 2]).log_likelihood == pytest.approx(
        twice.log_likelihood
    )
    prior = {"rates": 4, "rates_weight": 2}
    assert mk.fit(x, states=1, emission="poisson", prior=prior).model.emission.rates == [42 / 8]
    forward = mk.fit(x, states=2, emission="poisson", topology="left-to-right", method="viterbi")
    assert forward.model.emission.rates == pytest.approx([2, 28 / 3])
    assert forward.model.transitions[1].tolist() == [0, 1]
    named = mk.fit(x, emission="poisson", labels=[[None, "z", None, None], [None, "a"]]).model
    assert named.decode([1, 10]).labels == ["z", "a"]


def test_long_run_and_residuals(counts, plane):
    assert counts.stationary_distribution() == pytest.approx([2 / 3, 1 / 3])
    assert counts.expected_durations() == pytest.approx([10, 5])
    x = pd.Series([4, None, 0], index=list("pqr"))
    residuals = counts.residuals(x)
    middle = stats.poisson.cdf(4, [2, 9]) - stats.poisson.pmf(4, [2, 9]) / 2
    assert residuals["p"] == pytest.approx(stats.norm.ppf(counts.start @ middle))
    assert np.isnan(residuals["q"])
    table = plane.residuals(pd.DataFrame({"b": [1.0], "a": [0.0]}), kind="ordinary")
    assert list(table.columns) == ["a", "b"]


def test_the_bootstrap_repeats_the_fit(earthquakes):
    fit = mk.fit(earthquakes, states=2, emission="poisson", stationary=True)
    found = mk.bootstrap(fit, earthquakes, replicates=100, level=0.9)
    rates = found["rates"]
    assert (rates.lower < fit.model.emission.rates).all()
    assert rates.upper[0] < rates.lower[1]
    assert found["transitions"].lower.shape == (2, 2)
    assert 0 < found["start"].lower[0] < found["start"].upper[0] < 1
    assert "90% intervals from 100 replicates" in repr(found)
    assert "start" in mk.bootstrap(fit.model, earthquakes, replicates=2).intervals
    free = mk.fit(earthquakes, states=2, emission="poisson")
    assert "start" not in mk.bootstrap(free, earthquakes, replicates=2).intervals


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": []}, "between 1 and"),
        ({"states": [2, 0]}, "at least 1"),
        ({"states": 2, "topology": "ring"}, "left_to_right"),
        ({"states": 2, "prior": 2}, "dict"),
        ({"states": 2, "weights": []}, "each sequence"),
        ({"states": 2, "criterion": "aic"}, "several"),
    ],
)
def test_bad_controls(options, message):
    with pytest.raises(mk.Error, match=message):
        mk.fit([0.5, 1.5, 2.5], **options)
