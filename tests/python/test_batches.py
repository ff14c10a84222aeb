"""A fit of batches, and statistics that are added up, against the same data in memory."""

import pickle
import signal
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import markova as mk

from .family_cases import CASES, chain
from .same_fit import START, TRUTH, assert_same_fit, assert_same_model, cut, panel, sequences

ONE_STEP = {"max_iterations": 1, "tolerance": 0, "accelerate": False}
X = sequences()


def both(x, batches=None, **options):
    whole = mk.fit(x, **options)
    assert_same_fit(mk.fit(mk.Batches(batches or cut(x)), **options), whole)
    return whole


def sentences(count=60, words=120):
    """Later ones have words that earlier ones lack."""
    random = np.random.default_rng(0)
    numbers = [random.integers(0, 6 + words * k // count, 3 + k % 9) for k in range(count)]
    tags = [["NVA"[(n + (random.random() < 0.2)) % 3] for n in own] for own in numbers]
    return [[f"word{n}" for n in own] for own in numbers], tags


def labelled(x, labels):
    pairs = zip(cut(x), cut(labels), strict=True)
    return mk.Batches([mk.Batch(own, labels=states) for own, states in pairs])


@pytest.mark.parametrize("name", CASES)
def test_every_family_gives_the_same_fit_and_the_same_update(name):
    case = CASES[name]
    x = [case.sample(60 + 7 * k, seed=k) for k in range(12)]
    both(x, init=case.model, max_iterations=6)
    parts = [pickle.loads(pickle.dumps(mk.Statistics(case.model, own))) for own in cut(x)]
    assert_same_model(sum(parts).update(case.model), mk.fit(x, init=case.model, **ONE_STEP).model)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"accelerate": False},
        {"method": "viterbi"},
        {"stationary": True},
        {"order": 2, "max_iterations": 10},
        {"freeze": "means", "prior": {"stay": 5, "covariances": 2, "covariances_weight": 3}},
        {"weights": np.arange(24) // 6 * 0.5},
        {"parameter_tolerance": 1e-4},
        {"durations": "poisson", "max_iterations": 6},
        {"durations": "free", "max_iterations": 6},
    ],
    ids=lambda options: "-".join(options),
)
def test_the_controls_of_a_fit_apply(options):
    x = [own.copy() for own in X]
    x[3][5:9, 0] = x[20][2] = np.nan
    both(x, init=START, **options)


@pytest.mark.parametrize(
    "options",
    [{"covariance": "tied", "end": True}, {"topology": "left_to_right"}, {"components": 2}],
    ids=lambda options: "-".join(options),
)
def test_the_search_is_the_same(options):
    both(X[:10], states=2, max_iterations=12, **options)


@pytest.mark.parametrize("seed", [0, 2])
def test_a_long_accelerated_climb_on_a_ridge_is_the_same(seed):
    x = sequences(chain(mk.Gaussian([0, 3], [1, 1])), count=12, steps=100, seed=seed)
    spare = mk.Gaussian([-1, 0, 1, 2, 3], np.ones(5))
    start = mk.HMM(np.full(5, 0.2), 0.06 + 0.7 * np.eye(5), spare)
    assert both(x, init=start).iterations > 100


def test_the_number_of_states_is_chosen_alike():
    assert both(X, states=range(2, 5), max_iterations=15).model.state_count == 3
    both(X[:12], states=[2, 3], held_out=X[12:], max_iterations=15)


def test_the_search_finds_a_state_that_only_the_last_batch_has():
    x = sequences(chain(mk.Gaussian([0, 3], [1, 1])), count=30, steps=1000)
    x[-1][100:130] = np.random.default_rng(0).normal(20, 1, 30)
    assert_allclose(both(x, states=3).model.emission.means, [0, 3, 20], atol=0.4)


def test_the_family_and_the_symbols_come_from_all_the_batches():
    whole_numbers = [np.round(own[:, 0]) for own in X[:10]]
    assert both([*whole_numbers, X[10][:, 0]], states=1).model.emission.family == "gaussian"
    codes = [*whole_numbers, np.array([70.0, 1, 2])]
    assert 70 in both(codes, states=1, emission="categorical").model.emission.symbols
    table = [np.column_stack([own + 0.5, own]) for own in codes]
    both(table, states=1, emission={"level": "gaussian", "kind": "categorical"})
    flags = [own > 2 for own in whole_numbers]
    assert both(flags, states=1).model.emission.family == "categorical"


def test_floors_follow_the_values_that_are_rare():
    x = [np.zeros((200, 2)) for _ in range(10)]
    x[7][3:5, 0] = 1e-9, 3e-9
    x[2][:, 1] = np.nan
    assert "degenerate" in both(x, states=1, covariance="diagonal").notes[0]


@pytest.mark.parametrize("options", [{}, {"order": 2}, {"emission": "bigram"}, {"smoothing": 0}])
def test_labelled_words_are_counted_and_then_climbed_from(options):
    x, tags = sentences()
    counted = mk.fit(x, labels=tags, **options)
    assert_same_fit(mk.fit(labelled(x, tags), **options), counted)
    more = x if "smoothing" in options else [[*own, "unseen"] for own in x]
    both(more, init=counted.model, max_iterations=3)
    total = sum(mk.Statistics(counted.model, own) for own in cut(more))
    stepped = mk.fit(more, init=counted.model, **ONE_STEP).model
    assert_same_model(total.update(counted.model), stepped)


def test_some_batches_may_have_no_labels():
    x, tags = sentences()
    batches = [mk.Batch(x[:40], labels=tags[:40]), x[40:]]
    gaps = [*tags[:40], *([None] * len(own) for own in x[40:])]
    whole = mk.fit(x, labels=gaps, max_iterations=4)
    assert_same_fit(mk.fit(mk.Batches(batches), max_iterations=4), whole)
    states = [np.where(k % 7 == 6, TRUTH.decode(own).states, np.nan) for k, own in enumerate(X)]
    whole = mk.fit(X, labels=states, max_iterations=8)
    assert_same_fit(mk.fit(labelled(X, states), max_iterations=8), whole)


@pytest.mark.parametrize("place", [0, 12])
def test_a_batch_of_gaps_goes_with_words(place):
    x, tags = sentences(words=0)
    whole = [*x[: 5 * place], [None] * 3, *x[5 * place :]]
    batches = cut(x)
    batches.insert(place, [None] * 3)
    both(whole, batches, states=2, max_iterations=4)
    batches = [mk.Batch(own, labels=states) for own, states in zip(cut(x), cut(tags), strict=True)]
    batches.insert(place, mk.Batch(x[0], labels=np.full(3, np.nan)))
    x.insert(5 * place, x[0])
    tags.insert(5 * place, [None] * 3)
    assert_same_fit(
        mk.fit(mk.Batches(batches), max_iterations=4), mk.fit(x, labels=tags, max_iterations=4)
    )


def test_an_empty_batch_has_no_weight():
    both(X, [X[:9], [], X[9:]], init=START, weights=range(24), max_iterations=2)


def test_pairs_of_symbols_are_found_without_labels():
    pairs = [[[0.8, 0.2], [0.2, 0.8]], [[0.1, 0.9], [0.9, 0.1]]]
    x = sequences(chain(mk.Bigram(np.full((2, 2), 0.5), pairs, symbols=["a", "b"])))
    both(x, states=2, emission="bigram")


def test_frames_are_read_as_in_memory():
    frames = [panel(X).query("id in @ids")[::-1] for ids in cut([f"s{k}" for k in range(24)])]
    frames.insert(1, frames[0][:0])
    weights = {f"s{k}": 1 + k % 3 for k in range(24)}
    options = {"group": "id", "time": "t", "transform": "difference", "weights": weights}
    fit = both(pd.concat(frames), frames, states=2, max_iterations=10, **options)
    assert (fit.model.columns, fit.model.group) == (["a", "b"], "id")


def test_a_column_of_words_may_have_other_words_in_each_batch():
    table = panel(X)
    table["b"] = [f"word{round(value)}" for value in table["b"] + table.index // 700]
    frames = [table[table["id"].isin(ids)] for ids in cut(table["id"].unique())]
    options = {"group": "id", "time": "t", "emission": {"a": "gaussian", "b": "categorical"}}
    # The search's starts depend on how the words are numbered, and its maximum does not.
    found = [mk.fit(x, states=2, **options).log_likelihood for x in (table, mk.Batches(frames))]
    assert_allclose(*found, rtol=1e-9)
    model = mk.fit(table, states=2, max_iterations=2, **options).model
    both(table, frames, init=model)
    total = sum(mk.Statistics(model, frame) for frame in frames)
    assert_same_model(total.update(model), mk.fit(table, init=model, **ONE_STEP).model)


def test_covariates_are_carried_along():
    table = panel(X)
    table["load"] = 100 + table["t"] / 50 + np.random.default_rng(0).normal(size=len(table))
    frames = [table[table["id"].isin(ids)] for ids in cut(table["id"].unique())]
    options = {"group": "id", "time": "t", "covariates": "load", "max_iterations": 8}
    both(pd.concat(frames[:2]), frames[:2], states=2, **options)
    model = both(table, frames, init=START, **options).model
    total = sum(mk.Statistics(model, frame) for frame in frames)
    assert_same_model(total.update(model), mk.fit(table, init=model, **ONE_STEP).model)


@pytest.mark.parametrize("kind", ["diagonal", "full", "mixture", "regression"])
def test_moments_keep_their_digits_far_from_the_start(kind):
    x = [1e9 + k + own for k, own in enumerate(X)]
    emission = {
        "diagonal": mk.Gaussian([[0, 0]], [[1e18, 1e18]]),
        "full": mk.Gaussian([[0, 0]], [1e18 * np.eye(2)]),
        "mixture": mk.GaussianMixture([[1]], [[[0, 0]]], [[[1e18, 1e18]]]),
        "regression": mk.Regression([1e9], [[0]], [1e3]),
    }[kind]
    start = mk.HMM([1], [[1]], emission)
    rows = np.concatenate(x) - 1e9
    total = sum(mk.Statistics(start, own) for own in [x[0][:1], x[0][1:], *x[1:]])
    for model in (total.update(start), mk.fit(mk.Batches(cut(x)), init=start, **ONE_STEP).model):
        if kind == "regression":
            assert_allclose(model.emission.coefficients[0], np.polyfit(*rows.T[::-1], 1)[0], 1e-9)
        else:
            expected = np.cov(rows.T, bias=True) if kind == "full" else rows.var(axis=0)
            assert_allclose(np.squeeze(model.emission.covariances), expected, 1e-9)


def test_statistics_take_weights_known_states_and_the_options_of_an_update():
    known = [np.where(np.arange(len(own)) == 3, 2, np.nan) for own in X]
    weights = np.arange(24) // 5
    total = sum(
        mk.Statistics(START, own, known=states, weights=counts)
        for own, states, counts in zip(cut(X), cut(known), cut(weights), strict=True)
    )
    options = {"freeze": "start", "prior": {"transitions": 3}, "min_variance": 0.9}
    fit = mk.fit(X, init=START, labels=known, weights=weights, smoothing=0, **options, **ONE_STEP)
    assert_same_model(total.update(START, **options), fit.model)
    assert (total.sequences, total.steps) == (24, sum(map(len, X)))
    assert_allclose(total.log_likelihood, weights @ START.score(X, known=known, per_sequence=True))


def test_statistics_of_single_values_find_the_units():
    values = 1e-12 * np.random.default_rng(0).normal(size=20)
    start = mk.HMM([1], [[1]], mk.Gaussian([0], [1]))
    total = sum(mk.Statistics(start, [value]) for value in values)
    assert_allclose(total.update(start).emission.covariances, values.var())


def test_statistics_belong_to_one_model():
    ours = mk.Statistics(START, X)
    ours.update(pickle.loads(pickle.dumps(START)))
    with pytest.raises(mk.Error, match="different models"):
        ours + mk.Statistics(TRUTH, X)
    tables = [panel(X[:2])[columns] for columns in (["a", "b"], ["b", "a"])]
    models = [mk.fit(table, init=START, max_iterations=0).model for table in tables]
    with pytest.raises(mk.Error, match="different models"):
        sum(mk.Statistics(model, tables[0]) for model in models)
    with pytest.raises(mk.Error, match="another model"):
        ours.update(ours.update(START))
    with pytest.raises(mk.Error, match="no observations"):
        mk.Statistics(START, X[:1], weights=[0]).update(START)
    damaged = bytearray(pickle.dumps(ours))
    damaged[len(damaged) // 2] ^= 1
    with pytest.raises(mk.Error, match="damaged"):
        pickle.loads(damaged)


def test_one_batch_is_held_at_a_time():
    alive = []

    def source():
        for own in X:
            assert all(earlier() is None for earlier in alive)
            batch = [own.copy()]
            alive.append(weakref.ref(batch[0]))
            yield batch.pop()

    assert_same_fit(mk.fit(mk.Batches(source), init=START), mk.fit(X, init=START))


def test_a_partition_answers_the_same_after_it_has_moved():
    """Dask pickles one to spill it, or to hand it to another worker."""
    x = np.asfortranarray(X[0], np.float32)[::-1]
    batch = mk._core.Batch(mk._core.view_array(x), {"weights": np.array([2.0])}, ["a"])
    here = mk._core.Partition(batch, 0)
    moved = pickle.loads(pickle.dumps(here))

    def ask(question):
        answer = moved.answer(question, 1)
        assert answer == here.answer(question, 1)
        return answer

    found = mk._core.fit_partitions(ask, {"init": START._core}, None, None, False)[0]
    assert_allclose(found["log_likelihood"], mk.fit(x, init=START, weights=[2]).log_likelihood)


def test_only_fit_takes_batches():
    with pytest.raises(mk.Error, match="not Batches"):
        TRUTH.score(mk.Batches([panel(X)]))


def test_a_source_that_cannot_be_read_again_is_refused():
    once = iter(cut(X))
    with pytest.raises(mk.Error, match="can be read only once"):
        mk.Batches(once)
    with pytest.raises(mk.Error, match="came only once"):
        mk.fit(mk.Batches(lambda: once), init=START)


@pytest.mark.parametrize("from_pass", [1, 2, 5, 6])
@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (cut(X)[::-1], "other values, or another order"),
        (cut([*X[:-1], np.nextafter(X[-1], 9)]), "other values"),
        (cut(X, 2), "there were 5 .* now there are 12"),
    ],
    ids=["order", "value", "count"],
)
def test_data_that_changes_is_noticed(changed, message, from_pass):
    passes = iter(range(1000))
    with pytest.raises(mk.Error, match=message):
        mk.fit(mk.Batches(lambda: changed if next(passes) == from_pass else cut(X)), init=START)


@pytest.mark.parametrize(
    ("batches", "options", "message"),
    [
        ([], {}, "no observations"),
        ([X[0], X[1][:, 0]], {}, "batch 1 has numbers in 1 column, but batch 0 has numbers in 2"),
        ([[1, 2], [[3], [4, -1]]], {"emission": "poisson"}, "batch 1: sequence 1, step 1: -1 is"),
        ([[1, 2], [3, 0.5]], {"emission": "categorical"}, "batch 1: .*step 1: 0.5 cannot be"),
        ([X[0], mk.Batch(X[1], labels=[0, 1])], {}, "batch 1: there are 2 labels"),
        ([X[0], mk.Batch(X[1], weights=[-1])], {}, r"batch 1: weights\[0\] is -1"),
        (cut(X), {"weights": [1, 2]}, "2 weights for 24 sequences"),
        (cut(X), {"labels": [0, 1]}, "labels must come with each batch"),
        (cut(X), {"states": [1, 2], "criterion": "held_out"}, "give held_out"),
        (cut(panel(X), 500), {"group": "id", "time": "t"}, "has rows in batch 0 and in batch 1"),
        (cut(panel(X)["a"], 500), {}, "batch 1 goes on with the rows of batch 0"),
        ([own[own > 0] for own in cut(panel(X)["a"], 500)], {}, "batch 1 goes on with the rows"),
        (
            [pd.DataFrame({"id": [group] * 2, "a": [0.5, 2]}) for group in (7, 7.0)],
            {"group": "id"},
            "'7' has rows in batch 0 and in batch 1",
        ),
        ([__file__], {}, "is the name of a file"),
        ([(X[0][:6, 0], [2, 4])], {}, "data with its name, lengths or labels"),
        ([(X[0][:3, 0], np.array([0, 1, 1]))], {}, "data with its name, lengths or labels"),
        (lambda: iter(panel(X).groupby("id")), {}, "data with its name, lengths or labels"),
        (X[0], {}, "a list of them, not ndarray"),
        ({"monday": X[0]}, {}, "a list of them, not dict"),
        (lambda: X[0], {}, "must yield the batches, and not return ndarray"),
    ],
)
def test_bad_batches_are_named(batches, options, message):
    with pytest.raises(mk.Error, match=message):
        mk.fit(mk.Batches(batches), **{"states": 2} | options)


def test_what_the_source_raises_comes_through():
    passes = iter(range(1000))

    def source(trouble, at):
        if next(passes) == at:
            trouble()
        yield from cut(X)

    def ctrl_c():
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(ZeroDivisionError):
        mk.fit(mk.Batches(lambda: source(lambda: 1 / 0, 4)), init=START)
    with pytest.warns(UserWarning, match="interrupted"):
        fit = mk.fit(mk.Batches(lambda: source(ctrl_c, 10)), init=START)
    assert (fit.stop_reason, fit.iterations > 0) == ("interrupted", True)
    with pytest.raises(KeyboardInterrupt):
        mk.fit(mk.Batches(lambda: source(ctrl_c, 12)), init=START)
