"""From a Dask collection to partitions that each hold whole sequences."""

import sys
from collections.abc import Iterable
from typing import Any

import dask
import dask.bag
import numpy as np
from numpy.typing import NDArray

from markova import _data, _pandas
from markova._core import Error
from markova._hmm import HMM
from markova._series import Roles

# A Delayed, which Dask leaves untyped.
Task = Any

# The number of rows of each group, in the order in which they first come.
Census = dict[Any, int]


def is_bag(x: object) -> bool:
    return isinstance(x, dask.bag.Bag)


def is_dataframe(x: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(x, frames.DataFrame | frames.Series)


def remembered_group(model: HMM, x: Any) -> str | None:
    """As in memory, one sequence need not have the model's group column."""
    return None if is_dataframe(x) and x.npartitions == 1 else model.group


def whole_sequences(x: Any, group: str | None, *, persists: bool = False) -> list[Task]:
    """A list of sequences or a DataFrame for each partition, with the sequences in their order.

    The groups of a dataframe must be found before it is used. If it `persists`, that does not
    compute it twice.
    """
    if is_bag(x):
        return [dask.delayed(_sequences)(part) for part in x.to_delayed()]
    if not is_dataframe(x):
        raise Error(
            f"the data must be a Dask bag of sequences or a Dask dataframe, not {type(x).__name__}"
        )
    parts = list(x.to_delayed())
    if not group:
        if len(parts) == 1:
            return parts
        raise Error(
            f"the dataframe has {len(parts)} partitions, which would cut its rows into as many "
            "sequences. Name the column that tells the sequences apart with group=; or if all rows "
            "are one sequence, pass x.repartition(npartitions=1)"
        )
    if persists:
        parts = list(dask.persist(*parts))
    censuses = dask.compute(*(dask.delayed(_census)(part, group) for part in parts))
    return _regrouped(parts, censuses, group)


def _sequences(items: Iterable[Any]) -> list[Any]:
    return [_sequence(item) for item in items]


def _sequence(item: Any) -> Any:
    if isinstance(item, str):
        raise Error(
            "each item of a bag is a sequence, and these are strings. Split them: bag.map(list) "
            "for characters, or bag.map(str.split) for words"
        )
    if not _data.is_sequence(item):
        raise Error(f"each item of a bag must be a sequence, not {type(item).__name__}")
    # Lists of equal length could be the rows of one sequence, but here they cannot.
    if isinstance(item, list | tuple | range) and len(item) > 0:
        first = next((value for value in item if value is not None), 0)
        if isinstance(first, int | float | np.number):
            return np.array(item, dtype=object if None in item else None)
    return item


def _groups_of(frame: Any, group: str) -> tuple[NDArray[np.intp], list[Any]]:
    codes, names = _pandas._find_key(frame, "group", Roles(group=group, required=True)).factorize()
    if np.any(codes < 0):
        raise Error(f"a row has no value in {group!r}; every row needs its group")
    return codes, names.tolist()


def _census(frame: Any, group: str) -> Census:
    return _counted(*_groups_of(frame, group))


def _counted(codes: NDArray[np.intp], names: list[Any]) -> Census:
    return dict(zip(names, np.bincount(codes).tolist(), strict=True))


def _homes(censuses: Iterable[Census]) -> dict[Any, int]:
    """The partition of each group. Groups keep the order in which they first come."""
    first: dict[Any, int] = {}
    rows: dict[Any, int] = {}
    sizes = []
    for index, census in enumerate(censuses):
        sizes.append(sum(census.values()))
        for name, count in census.items():
            first.setdefault(name, index)
            rows[name] = rows.get(name, 0) + count
    # Where groups only run over the ends of partitions, few rows need move.
    loads = np.bincount(list(first.values()), list(rows.values()), minlength=1)
    if loads.max() <= 2 * max(sizes):
        return first
    # In a table sorted by time, every group begins in the first.
    before = np.cumsum([0, *rows.values()])
    return dict(zip(rows, (before[:-1] * len(sizes) // before[-1]).tolist(), strict=True))


def _regrouped(parts: list[Task], censuses: tuple[Census, ...], group: str) -> list[Task]:
    homes = _homes(censuses)
    pieces: dict[int, list[Task]] = {}
    for index, (part, census) in enumerate(zip(parts, censuses, strict=True)):
        own = {name: homes[name] for name in census}
        split = dask.delayed(_Split(index, group, census, own), traverse=False)(part)
        for home in set(own.values()):
            pieces.setdefault(home, []).append(split[home])
    if not pieces:
        raise Error("there are no observations")
    return [
        own[0] if len(own) == 1 else dask.delayed(_stacked)(*own)
        for _, own in sorted(pieces.items())
    ]


class _Split:
    """Deals the rows of a partition out to the homes of their groups."""

    def __init__(self, index: int, group: str, census: Census, homes: dict[Any, int]) -> None:
        self._index = index
        self._group = group
        self._census = census
        self._homes = homes

    def __call__(self, frame: Any) -> dict[int, Any]:
        # This may be a second computation of the partition, with its groups in another order.
        codes, names = _groups_of(frame, self._group)
        if _counted(codes, names) != self._census:
            raise Error(
                f"partition {self._index} had other rows when it was computed again, so its groups "
                "cannot be kept whole; pass x.persist(), or data that does not change"
            )
        homes = np.array([self._homes[name] for name in names], dtype=np.intp)
        if np.all(homes == homes[0]):
            return {int(homes[0]): frame}
        return {int(home): rows for home, rows in frame.groupby(homes[codes])}


def _stacked(*frames: Any) -> Any:
    from dask.dataframe.dispatch import concat

    # Unlike pandas' own, it keeps a categorical column whose categories differ.
    return concat(list(frames))
