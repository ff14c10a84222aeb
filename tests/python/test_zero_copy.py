"""Data is read in place, results are handed over, and other threads run meanwhile."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import markova as mk
from markova import _data

HOLDERS = {
    "as it is": lambda x: x,
    "strided": lambda x: x[::-2, ::2],
    "transposed": lambda x: x.T,
    "column": lambda x: x[:, 1],
    "batch": lambda x: x.reshape(2, 3, 4),
    "masked nowhere": np.ma.array,
    "Series": lambda x: pd.Series(x[:, 1], copy=False),
    "DataFrame": lambda x: pd.DataFrame(x, columns=list("abcd"), copy=False),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("dtype", "dfqihbQIHB")
def test_the_engine_reads_the_users_memory(holder, dtype):
    x = np.arange(24, dtype=dtype).reshape(6, 4)
    seen = _data.read(HOLDERS[holder](x), None)[0].values()
    assert np.shares_memory(seen, x)
    assert_array_equal(seen.ravel(), np.ravel(HOLDERS[holder](x)))


def test_data_is_held_only_during_the_call(counts):
    x = np.arange(5)
    references = sys.getrefcount(x)
    results = counts.posterior(x), counts.decode([x, x]), mk.fit(x, init=counts)
    assert sys.getrefcount(x) == references
    del results


def test_results_lie_in_the_engines_memory(counts):
    x = np.arange(5)
    for result in (counts.posterior(x), counts.decode(x).states, counts.sample(5).observations):
        assert result.flags.writeable
        assert not isinstance(result.base, np.ndarray | None)
    assert np.shares_memory(counts.transitions, counts.transitions)
    first, second = counts.posterior([x, x])
    assert second.ctypes.data == first.ctypes.data + first.nbytes


@pytest.mark.parametrize(
    "call",
    [
        mk.HMM.score,
        mk.HMM.decode,
        mk.HMM.posterior,
        lambda model, x: model.sample(len(x)),
        lambda model, x: mk.fit(x, init=model, max_iterations=1),
    ],
)
def test_the_gil_is_released(counts, call):
    """With no forced switches, another thread can run only if the call gives up the GIL."""
    x = counts.sample(200_000).observations
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call(counts, x) is not None and ran.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_one_model_serves_many_threads(counts):
    sequences = counts.sample(20_000, sequences=8).observations
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(counts.score, sequences)) == [counts.score(x) for x in sequences]
