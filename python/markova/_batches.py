"""Data that is read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markova import _core, _data, _pandas
from markova._core import Error
from markova._types import Data, Lengths

_ONE_SHOT = (
    "an iterator can be read only once, but a fit reads its batches many times. Pass the function "
    "that makes it, as in Batches(lambda: pd.read_csv(...)), or a list"
)


@dataclass(frozen=True, eq=False)
class Batch:
    """Whole sequences, with the arguments of `fit` that run beside them."""

    x: Data
    lengths: Lengths | None = None
    _: KW_ONLY
    labels: Data | None = None
    weights: ArrayLike | Mapping[Any, float] | None = None
    covariates: Data | None = None


class Batches:
    """Data that `fit` reads a batch at a time, again for each pass. It need not fit in memory.

    Args:
        source: A function that returns an iterator of batches, such as a generator function; or
            anything that can be iterated many times. Each pass must give the same batches in the
            same order. A batch is whole sequences in any form that `fit` takes, or a `Batch`.
    """

    def __init__(self, source: Callable[[], Iterable[Data]] | Iterable[Data]) -> None:
        if isinstance(source, Iterator):
            raise Error(_ONE_SHOT)
        if not (_yields_batches(source) if isinstance(source, Iterable) else callable(source)):
            raise Error(
                "the source must be a function that returns the batches, or a list of them, "
                f"not {type(source).__name__}"
            )
        self._source = source

    # It is not iterable, or the methods of a model would take each batch for one sequence.
    def _items(self) -> Iterator[Data]:
        source = self._source
        items = source if isinstance(source, Iterable) else source()
        if not _yields_batches(items):
            raise Error(f"the source must yield the batches, and not return {type(items).__name__}")
        return iter(items)


class BatchReader:
    """Reads batches as `fit` would with these arguments. It can be pickled."""

    BESIDE = ("lengths", "labels", "weights", "covariates")

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = {**arguments, "x": None, "held_out": None, "progress": None}
        if not is_by_group(arguments["weights"]):
            self._arguments["weights"] = None
        for name in ("lengths", "labels", "covariates"):
            if arguments.get(name) is not None and not _names_columns(name, arguments[name]):
                raise Error(
                    f"{name} must come with each batch, as in Batch(x, {name}=...)"
                    + ("" if name == "lengths" else ", or be named as columns")
                )

    def read(self, item: Data, index: int) -> tuple[_core.Batch, bool | None]:
        """With whether its type says that whole numbers are symbols; None if it is empty."""
        batch = item if isinstance(item, Batch) else Batch(item)
        if isinstance(batch.x, Sized) and len(batch.x) == 0:
            # An empty array is a sequence, as it is in a list, and has a weight.
            lengths = np.zeros(int(isinstance(batch.x, np.ndarray) and batch.x.ndim < 3), np.int64)
            return _core.Batch(_core.read_values([], 1).with_lengths(lengths), {}, []), None
        try:
            _refuse_lookalike(item)
            request = self._request(batch)
        except Error as error:
            raise Error(f"batch {index}: {error}") from None
        data = request.data
        beside = {name: request.settings[name] for name in ("labels", "weights")}
        groups = data.layout.groups if _pandas.is_series_or_frame(batch.x) else None
        read = _core.Batch(data.observations, beside, list(map(_group_name, groups or ())))
        return read, data.holds_categories

    def read_held_out(self, x: Data) -> _core.Observations:
        unlabelled = BatchReader({**self._arguments, "labels": None, "weights": None})
        label_column = self._arguments["labels"]
        if label_column is not None and _pandas.is_series_or_frame(x) and x.ndim == 2:
            x = x.drop(columns=label_column, errors="ignore")
        observations: _core.Observations = unlabelled._request(Batch(x)).data.observations
        return observations

    def _request(self, batch: Batch) -> Any:
        from markova._fit import FitRequest

        beside = {name: own for name in self.BESIDE if (own := getattr(batch, name)) is not None}
        return FitRequest({**self._arguments, "x": batch.x, **beside})


def request_without_data(arguments: Mapping[str, Any], holds_categories: bool | None) -> Any:
    """The `FitRequest` of the options that concern all the batches."""
    from markova._fit import FitRequest

    of_data = ("time", "columns", "group", "transform", "held_out", *BatchReader.BESIDE)
    given = {**arguments, **dict.fromkeys(of_data), "x": _core.view_array(np.ones(1))}
    if not is_by_group(arguments["weights"]):
        given["weights"] = arguments["weights"]
    if holds_categories and given["emission"] is None:
        given["emission"] = "categorical"
    return FitRequest(given)


class Passes:
    """The batches as the extension takes them, once for each call."""

    def __init__(self, batches: Batches, reader: BatchReader) -> None:
        self._batches = batches
        self._reader = reader
        self.holds_categories: bool | None = None
        self.has_labels = False
        # The first pass begins at once, since the options depend on the type of the data.
        self._rest: Iterator[_core.Batch] | None = self._read()
        self._begun: list[_core.Batch] = []
        for batch in self._rest:
            self._begun.append(batch)
            if self.holds_categories is not None:
                break

    def __call__(self) -> Iterator[_core.Batch]:
        rest, self._rest = self._rest or self._read(), None
        while self._begun:
            yield self._begun.pop(0)
        yield from rest

    def _read(self) -> Iterator[_core.Batch]:
        index, last_row, last_batch = 0, None, 0
        # Without enumerate, which would hold each batch while the next is made.
        for item in self._batches._items():
            batch, holds_categories = self._reader.read(item, index)
            rows = _row_numbers(item) if not batch.has_groups else None
            if rows and last_row is not None and rows[0] > last_row:
                raise Error(
                    f"batch {index} goes on with the rows of batch {last_batch}, but a batch must "
                    "hold whole sequences. Name the column that tells them apart with group=; or "
                    "if each chunk is a sequence of its own, yield Batch(chunk)"
                )
            if self.holds_categories is None:
                self.holds_categories = holds_categories
            self.has_labels |= batch.has_labels
            if holds_categories is not None:
                last_row, last_batch = (rows[1] if rows else None), index
            index += 1  # noqa: SIM113
            yield batch
            del item, batch


def _yields_batches(source: Any) -> bool:
    """False too for what would yield its rows, its keys or its letters."""
    if isinstance(source, str | bytes | Mapping) or _pandas.is_series_or_frame(source):
        return False
    has_rows = getattr(source, "ndim", 3) < 3 and str(getattr(source, "dtype", "")) != "object"
    return isinstance(source, Iterable) and not has_rows


def _refuse_lookalike(item: Data) -> None:
    """These would be read as data, but are hardly meant as such. A `Batch` of them is."""
    # Path.exists raises for text that is too long to be a name.
    is_name = isinstance(item, str) and ("://" in item[:16] or os.path.exists(item))  # noqa: PTH110
    if is_name or isinstance(item, os.PathLike):
        raise Error(
            f"{os.fspath(item)!r} is the name of a file; yield its data, as in "
            "Batches(lambda: map(read_data, paths))"
        )
    if isinstance(item, tuple) and len(item) == 2 and _runs_beside(*item):
        raise Error(
            "this pair looks like data with its name, lengths or labels. Yield the data alone, "
            "Batch(x, lengths) or Batch(x, labels=...); or a list, if these are two sequences"
        )


def _runs_beside(x: Any, other: Any) -> bool:
    if _pandas.is_series_or_frame(other) and not _data.is_sequence(x):
        return True
    if not (_data.is_sequence(x) and _data.is_sequence(other) and len(x) > 0 and len(other) > 0):
        return False
    first, second = (np.asarray(own[:1]) for own in (x, other))
    if second.dtype.kind in "iu" and second.ndim == 1 and sum(other) == len(x):
        return True
    return len(x) == len(other) and first.dtype.kind == "f" and second.dtype.kind in "biuU"


def _group_name(group: object) -> str:
    """One chunk of a file may have its whole numbers as floats."""
    return str(int(group) if isinstance(group, float) and group.is_integer() else group)


def _row_numbers(item: Data) -> tuple[int, int] | None:
    """The first and last of a table whose index counts rows, as `read_csv` does through chunks."""
    if not _pandas.is_series_or_frame(item) or len(item) == 0:
        return None
    index = item.index
    counts = index.dtype.kind in "iu" and (index.name is None or hasattr(index, "step"))
    return (index[0], index[-1]) if counts else None


def is_by_group(weights: object) -> bool:
    return isinstance(weights, Mapping) or _pandas.is_series_or_frame(weights)


def _names_columns(name: str, value: object) -> bool:
    if name == "covariates" and isinstance(value, list | tuple):
        return all(isinstance(item, str) for item in value)
    return name != "lengths" and isinstance(value, str)
