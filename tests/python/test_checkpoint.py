"""A fit that resumes gives, bit for bit, what it would have given."""

import itertools

import numpy as np
import pytest

import markova as mk

from .same_fit import START, assert_same_fit, cut, sequences

X = sequences(count=10)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.checkpoint"


def stop_after(reports):
    count = itertools.count(1)
    return lambda *_: next(count) < reports


@pytest.mark.parametrize(
    "options",
    [
        {"init": START},
        {"init": START, "accelerate": False, "method": "viterbi"},
        {"init": START, "durations": "negative_binomial", "max_iterations": 12},
        {"init": START, "covariates": [50 * np.sin(np.arange(len(own))) for own in X]},
        {"states": 2, "order": 2, "max_iterations": 30},
        {"states": 2, "components": 2, "max_iterations": 30},
        {"states": [1, 2, 3], "criterion": "held_out", "max_iterations": 20},
    ],
    ids=lambda options: "-".join(options),
)
def test_a_fit_that_is_stopped_again_and_again_ends_the_same(options, path):
    for reports in (1, 2, 3, 4, 7, 12, 20):
        mk.fit(X, checkpoint=path, progress=stop_after(reports), **options)
    whole = mk.fit(X, **options)
    for _ in range(2):
        assert_same_fit(mk.fit(X, checkpoint=path, **options), whole, 0)
    assert list(path.parent.iterdir()) == [path]


def test_finished_work_is_not_done_again(path):
    passes = []

    def source(fails_at=None):
        passes.append(None)
        if len(passes) == fails_at:
            raise OSError("the disk went away")
        return cut(X)

    whole = mk.fit(mk.Batches(source), init=START, accelerate=False)
    needed = len(passes)
    with pytest.raises(OSError, match="went away"):
        mk.fit(
            mk.Batches(lambda: source(needed + 12)), init=START, accelerate=False, checkpoint=path
        )
    passes.clear()
    resumed = mk.fit(mk.Batches(source), init=START, accelerate=False, checkpoint=path)
    assert_same_fit(resumed, whole, 0)
    # Of the eleven passes before the failure, only the two that look the data over are repeated.
    assert len(passes) == needed - 9


def test_a_search_resumes_where_it_had_come_to(path):
    x = sequences(mk.HMM([0.5, 0.5], 0.1 + 0.8 * np.eye(2), mk.Gaussian([0, 3], [1, 1])), 3, 6000)
    passes = []

    def fit(limit=np.inf, **options):
        def source():
            passes.append(None)
            if len(passes) > limit:
                raise OSError("the disk went away")
            return x

        passes.clear()
        return mk.fit(mk.Batches(source), states=2, **options)

    whole = fit()
    # Two passes look the data over, and two more serve each of the excerpts.
    needed = len(passes)
    with pytest.raises(OSError, match="went away"):
        fit(6, checkpoint=path)
    assert_same_fit(fit(checkpoint=path), whole, 0)
    assert len(passes) == needed - 4


@pytest.mark.parametrize("start", [{"init": START}, {"states": 3}])
def test_the_limit_of_iterations_may_be_raised(start, path):
    for limit in (3, 4, 7):
        mk.fit(X, max_iterations=limit, checkpoint=path, **start)
    assert_same_fit(mk.fit(X, checkpoint=path, **start), mk.fit(X, **start), 0)


def test_the_data_may_be_held_in_another_way(path):
    mk.fit(X, init=START, max_iterations=4, checkpoint=path)
    iterations = []
    resumed = mk.fit(
        mk.Batches(cut(X, 3)),
        init=START,
        threads=1,
        checkpoint=path,
        progress=lambda iteration, _: iterations.append(iteration),
    )
    assert iterations[0] >= 3
    assert_same_fit(resumed, mk.fit(X, init=START))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": [*X[:-1], np.nextafter(X[-1], 9)]}, "other data"),
        ({"x": np.concatenate(X)}, "other data"),
        ({"weights": np.arange(10)}, "other data, labels or weights"),
        ({"freeze": "means"}, "other options"),
        ({"init": mk.fit(X, init=START, max_iterations=1).model}, "other options"),
        ({"max_iterations": 2}, "past max_iterations"),
    ],
)
def test_a_checkpoint_of_another_fit_is_refused_and_kept(changes, message, path):
    mk.fit(X, init=START, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(mk.Error, match=f"fit.checkpoint: .*{message}"):
        mk.fit(**{"x": X, "init": START} | changes, checkpoint=path)
    assert path.read_bytes() == before


def test_other_files_are_refused(path):
    mk.fit(X, init=START, checkpoint=path)
    good = path.read_bytes()
    heading = good.index(b"\n") + 1
    for contents, message in [
        (good[:-1], "damaged or cut short"),
        (good[:heading] + b"\xff" + good[heading + 1 :], "has format 255"),
        (mk.to_json(START).encode(), "not a Markova checkpoint; name another file"),
    ]:
        path.write_bytes(contents)
        with pytest.raises(mk.Error, match=message):
            mk.fit(X, init=START, checkpoint=path)
        assert path.read_bytes() == contents
    with pytest.raises(mk.Error, match="cannot be written"):
        mk.fit(X, init=START, checkpoint=path.parent / "absent" / "file")
    with pytest.raises(mk.Error, match="takes no checkpoint"):
        mk.fit_classifier(X, [0, 1] * 5, states=1, checkpoint=path.parent / "new")
