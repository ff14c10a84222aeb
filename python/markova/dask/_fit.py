"""The fit runs here, as a local one does, and puts its questions to the workers' partitions."""

import inspect
from collections.abc import Iterable
from typing import Any

import dask

from markova import _core, _fit
from markova._batches import Batch, BatchReader, is_by_group, request_without_data
from markova._core import Error
from markova._fit_results import Fit
from markova._hmm import HMM
from markova.dask._partitions import Task, is_bag, remembered_group, whole_sequences
from markova.dask._placement import evened_out

# How many answers one task merges.
_FAN_IN = 8


def fit(x: Any, **options: Any) -> Fit:
    """Learns a hidden Markov model, with the result of `markova.fit` on the same data in memory.

    Args:
        x: A bag whose items are sequences, or a dataframe with `group=`. The rows of a group are
            brought together if they lie in several partitions.
        options: Those of `markova.fit`. For a dataframe, `labels` and `covariates` name columns,
            and `weights` is a dict or Series by group. For a bag, each is a bag that is
            partitioned alike. `threads` is for each task, and is 1 if None.
    """
    bound = inspect.signature(_fit.fit).bind(None, **options)
    bound.apply_defaults()
    arguments = dict(bound.arguments)
    beside = _take_bags(arguments, x)
    if arguments["weights"] is not None and not is_by_group(arguments["weights"]):
        raise Error("weights must be a dict or Series by group, or for a bag a bag")
    reader = BatchReader(arguments)
    # Bad options are refused before any data is read.
    request_without_data(arguments, None)

    init = arguments["init"]
    group = arguments["group"] or (remembered_group(init, x) if isinstance(init, HMM) else None)
    held, holds_categories = _hold(whole_sequences(x, group, persists=True), beside, reader)
    request = request_without_data(arguments, holds_categories)
    if arguments["held_out"] is not None:
        request.settings["held_out"] = reader.read_held_out(arguments["held_out"])
    threads = arguments["threads"] or 1

    def ask(question: bytes) -> bytes:
        # As one task, it travels once to each worker and not with each partition's task.
        asked = dask.delayed(question)
        answers = [dask.delayed(_answer)(part, asked, threads) for part in held]
        while len(answers) > 1:
            answers = [
                dask.delayed(_merged)(*answers[first : first + _FAN_IN])
                for first in range(0, len(answers), _FAN_IN)
            ]
        answer: bytes = answers[0].compute(optimize_graph=False)
        return answer

    found = _core.fit_partitions(ask, request.settings, *request.watch)
    used_labels = "labels" in beside or bool(arguments["labels"])
    result: Fit = request.finish(*found, used_labels=used_labels)
    return result


def _take_bags(arguments: dict[str, Any], x: Any) -> dict[str, list[Task]]:
    """Takes out the arguments that are bags, and returns their partitions."""
    bags = {name: arguments[name] for name in BatchReader.BESIDE if is_bag(arguments.get(name))}
    for name, bag in bags.items():
        if not is_bag(x) or bag.npartitions != x.npartitions:
            raise Error(f"{name} is a bag, so the data must be one with as many partitions")
        arguments[name] = None
    return {name: list(bag.to_delayed()) for name, bag in bags.items()}


class _Held:
    """A partition as the extension reads it. It is made again if its worker is lost."""

    def __init__(self, reader: BatchReader, index: int, x: Any, **beside: Iterable[Any]) -> None:
        listed: dict[str, Any] = {name: list(items) for name, items in beside.items()}
        batch, self.holds_categories = reader.read(Batch(x, **listed), index)
        self.partition = _core.Partition(batch, index)

    def __sizeof__(self) -> int:
        # The scheduler weighs it against the question, to choose which of them moves.
        return self.partition.__sizeof__()


def _hold(
    parts: list[Task], beside: dict[str, list[Task]], reader: BatchReader
) -> tuple[tuple[Task, ...], bool | None]:
    shared = dask.delayed(reader)
    held = dask.persist(
        *(
            dask.delayed(_Held)(shared, k, part, **{name: own[k] for name, own in beside.items()})
            for k, part in enumerate(parts)
        )
    )
    kinds = dask.compute(*(part.holds_categories for part in held))
    return evened_out(held), next((kind for kind in kinds if kind is not None), None)


def _answer(held: _Held, question: bytes, threads: int) -> bytes:
    return held.partition.answer(question, threads)


def _merged(*answers: bytes) -> bytes:
    return _core.merge_answers(answers)
