"""markova.dask on worker processes, against the same work in memory."""

import os
import signal

import dask
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, futures_of, wait
from distributed.utils import get_mp_context
from numpy.testing import assert_allclose, assert_array_equal

import markova as mk
from markova.dask._placement import evened_out, plan_moves

from .same_fit import START, TRUTH, assert_same_fit, cut, panel, sequences

X = sequences()
TABLE = panel(X)
ROLES = {"group": "id", "time": "t"}


@pytest.fixture(scope="module")
def forks():
    """The workers, and one that is started again, share one import of the libraries."""
    with dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}):
        get_mp_context().set_forkserver_preload(["dask.dataframe", "distributed", "markova.dask"])
        yield


@pytest.fixture(scope="module", autouse=True)
def client(forks, tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def bag(items, partitions=4):
    return db.from_sequence(items, npartitions=partitions)


def test_dask_batches_and_memory_agree():
    # More partitions than one task merges, and some of them empty.
    spread = db.concat([bag(X, 8), bag(X[:2], 2).filter(lambda _: False)])
    fit = mk.dask.fit(spread, init=START)
    assert fit.converged
    assert_same_fit(fit, mk.fit(X, init=START))
    assert_same_fit(fit, mk.fit(mk.Batches(cut(X)), init=START))


def test_the_search_labels_and_weights_work_too():
    options = {"states": 3, "max_iterations": 20}
    assert_same_fit(mk.dask.fit(bag(X), **options), mk.fit(X, **options))
    words = [[f"word{round(value)}" for value in 3 * own[:, 0]] for own in X]
    tags = [TRUTH.decode(own).labels for own in X]
    weights = [1 + k % 3 for k in range(len(X))]
    assert_same_fit(
        mk.dask.fit(bag(words), labels=bag(tags), weights=bag(weights)),
        mk.fit(words, labels=tags, weights=weights),
    )


@pytest.mark.parametrize(
    "table",
    [TABLE, TABLE.sort_values("t", ascending=False, kind="stable", ignore_index=True)],
    ids=["by-group", "newest-first"],
)
def test_groups_that_span_partitions_are_whole(table):
    spread = dd.from_pandas(table, npartitions=4)
    options = {"init": START, "max_iterations": 4, **ROLES}
    fit = mk.dask.fit(spread, **options)
    assert_same_fit(fit, mk.fit(table, **options))
    model = fit.model
    assert_allclose(mk.dask.score(model, spread), model.score(table), rtol=1e-12)
    decoded = mk.dask.decode(model, spread).compute().set_index(["id", "t"]).sort_index()
    assert_array_equal(decoded["state"], model.decode(table).states.sort_index())
    assert_array_equal(decoded["label"], decoded["state"].astype(str))


def test_a_partition_may_change_its_order_between_computations_but_not_its_rows(tmp_path):
    def changing(change):
        def compute(part):
            mark = tmp_path / f"{change.__name__}-{part.index[0]}"
            was_computed = mark.exists()
            mark.touch()
            return change(part) if was_computed else part

        return dd.from_pandas(table, npartitions=3).map_partitions(compute, meta=table)

    def last_group_first(part):
        return part.sort_values("id", ascending=False, kind="stable")

    def shorter(part):
        return part[1:]

    table = panel(X[:8]).drop(columns="t")
    assert_allclose(
        mk.dask.score(TRUTH, changing(last_group_first), group="id"), TRUTH.score(X[:8])
    )
    with pytest.raises(mk.Error, match="had other rows when it was computed again"):
        mk.dask.score(TRUTH, changing(shorter), group="id")


def test_scores_and_posteriors_by_group():
    table = TABLE.drop(columns="t")
    spread = dd.from_pandas(table, npartitions=3)
    scores = mk.dask.score(TRUTH, spread, group="id", per_sequence=True).compute()
    assert list(scores["id"]) == list(table["id"].unique())
    assert_allclose(scores["log_likelihood"], TRUTH.score(X, per_sequence=True))
    posterior = mk.dask.posterior(TRUTH, spread, group="id").compute()
    assert_allclose(posterior[TRUTH.states], np.concatenate(TRUTH.posterior(X)), atol=1e-9)


def test_one_sequence_may_lack_the_group_of_the_model():
    model = mk.fit(TABLE, init=START, max_iterations=0, **ROLES).model
    one = panel(X[:1]).drop(columns="id")
    assert mk.dask.score(model, dd.from_pandas(one, npartitions=1)) == model.score(one)


def test_a_bag_gives_a_result_for_each_sequence(counts):
    x = [[1, 2, 9], [8, None, 0], [3, 3, 12], [7, 1, 1]]
    arrays = [np.array(own, float) for own in x]
    scores = mk.dask.score(counts, bag(x, 2), per_sequence=True).compute()
    assert_allclose(scores, counts.score(arrays, per_sequence=True))
    assert_array_equal(mk.dask.decode(counts, bag(x, 2)).compute(), counts.decode(arrays).states)
    assert_allclose(mk.dask.posterior(counts, bag(x, 2)).compute(), counts.posterior(arrays))


def test_what_would_cut_a_sequence_or_is_bad_data_is_refused(counts):
    with pytest.raises(mk.Error, match="Name the column that tells the sequences apart"):
        mk.dask.fit(dd.from_pandas(TABLE[["a", "b"]], npartitions=2), init=START)
    with pytest.raises(mk.Error, match="every row needs its group"):
        mk.dask.score(counts, dd.from_pandas(pd.DataFrame({"g": [1, None], "n": 1})), group="g")
    with pytest.raises(mk.Error, match="batch 1: sequence 1, step 0: -4 is not a count"):
        mk.dask.fit(bag([[1, 2], [3], [5, 6], [-4]], 2), init=counts)
    with pytest.raises(mk.Error, match=r"bag\.map\(list\)"):
        mk.dask.fit(bag(["ACGT", "GT"], 2), states=2)
    with pytest.raises(mk.Error, match=r"use markova\.dask"):
        TRUTH.score(dd.from_pandas(TABLE[["a", "b"]]))
    with pytest.raises(mk.Error, match="must be a Dask bag"):
        mk.dask.fit(X, states=2)


def test_a_worker_may_be_killed_midway(client, tmp_path):
    def load(sequence, log=tmp_path / "loads"):
        with log.open("a") as file:
            file.write(f"{os.getpid()}\n")
        return sequence

    def loads():
        return (tmp_path / "loads").read_text().split()

    def kill(iteration, _):
        if iteration == 3:
            # Each sequence has been loaded once, however many passes there were.
            assert len(loads()) == len(X)
            held = client.has_what()
            holder = max(held, key=lambda worker: sum("Held" in str(key) for key in held[worker]))
            os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)

    options = {"init": START, "max_iterations": 8}
    fit = mk.dask.fit(bag(X).map(load), progress=kill, **options)
    assert len(loads()) > len(X)
    assert_same_fit(fit, mk.fit(X, **options))


def test_partitions_on_one_worker_are_shared_out(client):
    client.wait_for_workers(2)  # one may be starting again
    first, second = client.nthreads()
    parts = [client.submit(list, X[:3], workers=first, pure=False) for _ in range(4)]
    held = evened_out(dask.persist(*map(dask.delayed, wait(parts).done)))
    assert [len(part) for part in dask.compute(*held)] == [3] * 4
    homes = client.who_has([futures_of(part)[0] for part in held])
    assert sorted(second in workers for workers in homes.values()) == [False, False, True, True]


def test_only_moves_that_pay_are_planned():
    two = {"a": 1, "b": 1}
    assert plan_moves(["a", "a", "a", "b"], [5] * 4, two) == {0: "b"}
    assert plan_moves(["a", "a", "b"], [5] * 3, two) == {}
    assert plan_moves(["a", "b", "b"], [0, 0, 0], two) == {}
    assert plan_moves(["a", "a", "a", "b"], [5] * 4, {"a": 3, "b": 1}) == {}
