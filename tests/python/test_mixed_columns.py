"""A family for each column."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import markova as mk

from .family_cases import (
    CASES,
    chain,
    only_state,
)


def test_mixed_columns_have_residuals_and_forecasts_where_they_can():
    case = CASES["mixed"]
    x = case.sample(20)
    assert_array_equal(np.isnan(case.model.residuals(x)).any(axis=0), [0, 1, 0, 0])
    assert_allclose(only_state(case, 1).forecast(x, steps=1).mean, [[2, np.nan, 3, 10.8]])


def test_a_dict_of_families_picks_the_columns_of_a_table():
    x = CASES["mixed"].sample(200)
    table = pd.DataFrame({"note": "a", "count": x[:, 2], "level": x[:, 0]})
    model = mk.fit(table, states=2, emission={"level": "student_t", "count": "poisson"}).model
    assert model.columns == model.emission.columns == ["level", "count"]
    assert isinstance(model.emission["count"], mk.Poisson)
    assert model.score(table) == model.score(x[:, [0, 2]])
    assert mk.fit([table, table], states=1, emission={"count": "poisson"}).model.columns == [
        "count"
    ]


def test_mixed_columns_in_another_order_are_refused():
    model = chain(mk.Mixed({"a": mk.Poisson([1, 2]), "b": mk.Poisson([5, 9])}))
    for names in ("ba", "BA", "bc"):
        with pytest.raises(mk.Error, match="in the order a, b"):
            model.score(pd.DataFrame([[7, 1]], columns=list(names)))


SKY = mk.Categorical([[0.1, 0.9], [0.7, 0.3]], ["sun", "rain"])
DAYS = chain(mk.Mixed({"sky": SKY, "heat": mk.Gaussian([10, 20], [9, 9])}))


def days(steps=200):
    table = pd.DataFrame(DAYS.sample(steps).observations, columns=["sky", "heat"])
    table.iloc[3, 0] = None
    return table.astype({"heat": float})


def test_words_in_a_column_are_matched_by_their_spelling():
    table = days()
    codes = np.c_[table.sky.map({"sun": 0, "rain": 1}), table.heat]
    forms = (table, table.astype({"sky": "category"}), table.to_numpy())
    assert [DAYS.score(x) for x in forms] == pytest.approx([DAYS.score(codes)] * 3)
    # Each of these begins with another word.
    cuts = [(table.sky == word).argmax() for word in ("sun", "rain")]
    expected = sum(DAYS.score(codes[cut:]) for cut in cuts)
    assert DAYS.score([table[cut:] for cut in cuts]) == pytest.approx(expected)
    for cut in cuts:
        assert_allclose(DAYS.stream().extend(table[cut:]).filtered, DAYS.filter(codes[cut:]))
    assert_allclose(DAYS.stream().update(["rain", 15]), DAYS.filter(np.array([[1, 15]]))[0])


def test_a_fit_keeps_the_words():
    table = days(30_000)
    fit = mk.fit(table, states=2, emission={"sky": "categorical", "heat": "gaussian"})
    model = pickle.loads(pickle.dumps(fit.model))
    assert model.emission["sky"].symbols == ["rain", "sun"]
    assert_allclose(model.emission["sky"].probabilities, SKY.probabilities[:, ::-1], atol=0.02)
    assert model.score(table) == pytest.approx(fit.log_likelihood)
    assert_array_equal(model.sample(20).observations, fit.model.sample(20).observations)
    interval = mk.bootstrap(model, table[:200], replicates=20)["sky.probabilities"]
    assert ((interval.lower < interval.estimate) & (interval.estimate < interval.upper)).all()


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda x: DAYS.score(x.replace("sun", "fog")), "column 'sky': the symbol 'fog' is not"),
        (lambda x: DAYS.stream().update(["fog", 1]), "'fog' is not"),
        (lambda x: mk.fit(x, states=2), "column 'sky'.*is a word.*categorical"),
        (lambda x: mk.fit(x, states=2, emission={"sky": "poisson", "heat": "gamma"}), "is a word"),
        (lambda x: mk.fit(x, states=2, transform="difference"), "needs numbers"),
        (lambda x: mk.fit(x.heat, states=2, covariates=x), "must be numbers"),
        (lambda x: chain(mk.Poisson(np.ones((2, 2)))).stream().update(["sun", 1]), "is a word"),
    ],
)
def test_words_are_never_taken_for_numbers(use, message):
    with pytest.raises(mk.Error, match=message):
        use(days())


def test_numbers_in_a_dict_of_families_are_columns():
    x = np.array([[0.5, 3], [1.5, 5], [2.5, 4]])
    families = {1: "poisson", 0: "gaussian"}
    for table in (x, pd.DataFrame(x), pd.DataFrame(x)[[1, 0]]):
        assert mk.fit(table, states=1, emission=families).model.emission["1"].rates == [4]
    with pytest.raises(mk.Error, match=r"columns \[1, 2\], but it must be for \[0, 1\]"):
        mk.fit(x, states=1, emission={1: "gaussian", 2: "poisson"})


@pytest.mark.parametrize("lengths", [[0, 2.5, 0.7, np.nan], [np.nan, 3.1, 2.2, 0.4]])
def test_the_length_of_a_step_is_not_the_time(lengths):
    track = pd.DataFrame({"step": lengths, "heat": [1.0, 2, 4, 8]})
    model = mk.HMM([1, 0], [[0.9, 0.1], [0.3, 0.7]], mk.Gaussian([1, 5], [1, 1]), columns=["heat"])
    assert model.score(track) == model.score(track["heat"].to_numpy())
    assert model.score(track.assign(step=[3, 2, 1, 0])) == model.score(np.array([8.0, 4, 2, 1]))


def test_a_dict_may_pick_one_column_of_words():
    table = days()
    fit = mk.fit(table, states=1, emission={"sky": "categorical"})
    shares = table.sky.value_counts(normalize=True)
    assert_allclose(fit.model.emission.probabilities[0], shares[["rain", "sun"]])
