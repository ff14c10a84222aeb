"""A fit on one and on two single-threaded Dask workers, and the bytes that an iteration moves."""

import time
from statistics import median
from typing import Any
from unittest import mock

import numpy as np

import markova as mk
from bench.report import figure, table
from bench.workload import Recipe, gaussian, symbols

_PARTITIONS, _LENGTH, _ITERATIONS = 4, 1000, 5
_TIMED = Recipe("32 states, 8 columns", 32, gaussian(8), 12_000, _LENGTH)
_WEIGHED = (
    Recipe("4 states, 1 column", 4, gaussian(), 1, _LENGTH),
    _TIMED,
    Recipe("45 states, 20,000 symbols", 45, symbols(20_000), 1, _LENGTH),
)
_PLAIN: dict[str, Any] = {"tolerance": 0, "accelerate": False}


def _drawn(model: mk.HMM, sequences: int, seed: int) -> Any:
    return model.sample(_LENGTH, sequences=sequences, seed=seed).observations


def _bag(model: mk.HMM, sequences: int, partitions: int) -> Any:
    import dask
    import dask.bag

    each = max(1, sequences // partitions)
    return dask.bag.from_delayed([dask.delayed(_drawn)(model, each, k) for k in range(partitions)])


def _on_workers(model: mk.HMM, sequences: int, workers: int) -> tuple[float, float]:
    """The median seconds of an iteration, and the log-likelihood that was reached."""
    from distributed import Client, LocalCluster

    times: list[float] = []
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster),
    ):
        fit = mk.dask.fit(
            _bag(model, sequences, _PARTITIONS),
            init=model,
            max_iterations=_ITERATIONS + 2,
            progress=lambda *_: times.append(time.perf_counter()),
            **_PLAIN,
        )
    # The last iteration only scores its model.
    return median(np.diff(times[:-1])), fit.log_likelihood


def _bytes_of_an_iteration(model: mk.HMM) -> tuple[int, int]:
    """Those of its question, and of one partition's answer."""
    import dask

    from markova.dask import _fit

    sizes = []

    def answer(held: Any, question: bytes, threads: int) -> bytes:
        reply: bytes = held.partition.answer(question, threads)
        sizes.append((len(question), len(reply)))
        return reply

    with dask.config.set(scheduler="synchronous"), mock.patch.object(_fit, "_answer", answer):
        mk.dask.fit(_bag(model, 10, 1), init=model, max_iterations=2, **_PLAIN)
    return sizes[-2]


def cluster_report(scale: float) -> str:
    sequences = max(_PARTITIONS, round(_TIMED.sequences * scale))
    (one, reached), (two, also) = (_on_workers(_TIMED.model(), sequences, n) for n in (1, 2))
    if reached != also:
        raise RuntimeError("one worker and two reached different log-likelihoods")
    times = [["1", figure(one * 1e3), "1.00"], ["2", figure(two * 1e3), figure(one / two)]]
    sizes = []
    for recipe in _WEIGHED:
        model = recipe.model()
        counts = (model.free_parameters, *_bytes_of_an_iteration(model))
        sizes.append([recipe.name, *(f"{count:,}" for count in counts)])
    header = ["Model", "Parameters", "Bytes to each worker", "Bytes from each partition"]
    return (
        f"{_TIMED.name}, and {sequences * _LENGTH:,} steps in {_PARTITIONS} partitions. The "
        "scheduler and the client share the workers' cores.\n\n"
        f"{table(['Workers', 'ms an iteration', 'Speed'], times)}\n\n{table(header, sizes)}"
    )
