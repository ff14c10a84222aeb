"""What the tests of batches, checkpoints and Dask share."""

import json

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import markova as mk

TRUTH = mk.HMM(
    [0.5, 0.3, 0.2],
    [[0.9, 0.07, 0.03], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]],
    mk.Gaussian([[0, 5], [2, 4], [4, 7]], [np.eye(2), [[1, 0.4], [0.4, 2]], np.eye(2) / 2]),
)
START = mk.HMM(
    [0.4, 0.3, 0.3],
    np.full((3, 3), 0.1) + 0.7 * np.eye(3),
    mk.Gaussian([[-1, 4], [1, 5], [3, 6]], [2 * np.eye(2)] * 3),
)


def sequences(model=TRUTH, count=24, steps=80, seed=0):
    lengths = np.random.default_rng(seed).integers(steps // 2, 2 * steps, count)
    return [model.sample(int(n), seed=seed + k).observations for k, n in enumerate(lengths)]


def panel(x):
    """A long table of these sequences, one after the other."""
    frames = [
        pd.DataFrame({"id": f"s{k}", "t": np.arange(len(own)), "a": own[:, 0], "b": own[:, 1]})
        for k, own in enumerate(x)
    ]
    return pd.concat(frames, ignore_index=True)


def cut(items, size=5):
    return [items[first : first + size] for first in range(0, len(items), size)]


def assert_same_model(one, other, tolerance=1e-9):
    def compare(a, b, key):
        if isinstance(a, dict):
            assert a.keys() == b.keys()
            for name in a:
                compare(a[name], b[name], name)
        elif isinstance(a, list) and not all(isinstance(item, int | float) for item in a):
            for pair in zip(a, b, strict=True):
                compare(*pair, key)
        elif isinstance(a, list | float | int):
            assert_allclose(a, b, rtol=tolerance, atol=tolerance, err_msg=key)
        else:
            assert a == b, key

    compare(*(json.loads(mk.to_json(model)) for model in (one, other)), "")


def assert_same_fit(one, other, tolerance=1e-9):
    for name in ("iterations", "stop_reason", "free_parameters", "notes"):
        assert getattr(one, name) == getattr(other, name), name
    for name in ("history", "log_likelihood", "bic"):
        assert_allclose(getattr(one, name), getattr(other, name), rtol=tolerance, err_msg=name)
    assert_same_model(one.model, other.model, tolerance)
