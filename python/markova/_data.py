"""Turns data, in every form that users hold it, into the engine's observations."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markova import _core, _pandas, _series
from markova._core import Error, Observations
from markova._dataset import Dataset
from markova._layout import STACKED, Batch, Layout, Listed
from markova._series import NO_ROLES, Roles
from markova._types import Data, Lengths

_RECTANGLE = (
    "a rectangular list of lists of numbers could be one sequence of rows or many sequences. "
    "For one, pass np.array(x); for many, pass [np.array(s) for s in x]"
)
UNSPLIT_ADVICE = (
    "a list of strings is one sequence of words, but these strings are long and none is repeated. "
    "If each is a sequence, split it: [list(s) for s in x] for characters, or "
    "[s.split() for s in x] for words. If they are the words of one sequence, pass [x]"
)
_LONG_STRING = 10


def read(
    x: Data, lengths: Lengths | None, columns: Sequence[str] = (), roles: Roles = NO_ROLES
) -> tuple[Observations, Layout]:
    """The observations, and the layout of their results. `columns` picks from a DataFrame."""
    if type(x) is np.ndarray and (viewed := _core.view_array(x)) is not None:
        if lengths is None and roles is NO_ROLES:
            return viewed, STACKED
        observations, layout = viewed, STACKED
    elif isinstance(x, Observations):
        return x, STACKED
    elif isinstance(x, Dataset):
        observations, layout = x._read_as(columns, roles)
        roles = NO_ROLES
    else:
        if lengths is not None and not roles.required:
            roles = replace(roles, cuts=False)
        if roles.covariates and is_made_of_frames(x):
            observations, layout = _read_driven(x, columns, roles)
        else:
            observations, layout = read_any(x, columns, roles)
    if lengths is not None:
        if isinstance(layout, Listed | Batch) or layout.groups is not None:
            raise Error("lengths= cuts one sequence into many, but this data is already many")
        observations = observations.with_lengths(_as_lengths(lengths))
    return _series.arrange(observations, layout, roles.transform)


def is_made_of_frames(x: Data) -> bool:
    """Whether `x` is a DataFrame, or a list of them."""
    frames = x if isinstance(x, list | tuple) and x else [x]
    return all(_pandas.is_series_or_frame(frame) and frame.ndim == 2 for frame in frames)


def read_numbers(values: Data) -> Observations:
    """Rows as they come, none of whose columns has another part to play."""
    if isinstance(values, list | tuple) and values and is_sequence(values[0]):
        first = values[0]
        names = _pandas.column_names(first) if _pandas.is_series_or_frame(first) else []
        if names and first.ndim == 2:
            values = [_pandas.select_columns(frame, names) for frame in values]
        rows = read_many([_without_labels(part) for part in values], (), NO_ROLES)[0]
    else:
        names = _pandas.column_names(values) if _pandas.is_series_or_frame(values) else []
        rows = read_any(_without_labels(values), (), NO_ROLES)[0]
    return rows.with_columns(names) if names else rows


def _without_labels(values: Data) -> Data:
    if not _pandas.is_series_or_frame(values):
        return values
    dtypes = _pandas.dtypes_of(values)
    if any(dtype.kind in "mM" for dtype in dtypes):
        raise Error("times must be made numbers first, such as the days since some date")
    if any(str(dtype) == "category" for dtype in dtypes):
        raise Error("a category must be written as columns of 0 and 1, as by pd.get_dummies")
    is_mixed = len(set(dtypes)) > 1 and all(dtype.kind in "biuf" for dtype in dtypes)
    return _pandas.to_array(values.astype(np.float64) if is_mixed else values)


def _read_driven(x: Any, columns: Sequence[str], roles: Roles) -> tuple[Observations, Layout]:
    """DataFrames that have covariates among their columns."""
    is_one = _pandas.is_series_or_frame(x)
    parts = [_pandas.split_covariates(frame, columns, roles) for frame in ([x] if is_one else x)]
    tables, covariates, times = zip(*parts, strict=True)
    roles = replace(roles, time=roles.time or times[0])
    observations, layout = read_any(tables[0] if is_one else list(tables), columns, roles)
    try:
        rows = read_numbers(covariates[0] if is_one else covariates)
    except Error as error:
        raise Error(f"covariates: {error}") from None
    return observations.with_covariates(rows), layout


def looks_unsplit(x: Data, observations: Observations) -> bool:
    """Whether `x` looks like a list of sentences or DNA reads rather than a list of words."""
    if not (observations.is_text and isinstance(x, list | tuple) and isinstance(x[0], str)):
        return False
    words = observations.vocabulary()
    return len(words) == len(x) and sum(map(len, words)) >= _LONG_STRING * len(words)


def holds_categories(x: Data) -> bool:
    """Whether the type of `x` says that its whole numbers are symbols."""
    if isinstance(x, list | tuple):
        return len(x) > 0 and (isinstance(x[0], bool) or holds_categories(x[0]))
    dtypes = _pandas.dtypes_of(x) if _pandas.is_series_or_frame(x) else [getattr(x, "dtype", None)]
    return all(str(dtype) in ("bool", "boolean", "category") for dtype in dtypes)


def read_any(x: Data, columns: Sequence[str], roles: Roles) -> tuple[Observations, Layout]:
    if isinstance(x, list):
        return _read_list(x, columns, roles)
    if isinstance(x, str):
        return _read_string(x), STACKED
    if _pandas.is_series_or_frame(x):
        return _read_pandas(x, columns, roles)
    if hasattr(x, "__array__"):
        refuse_dask_frame(x)
        return _read_array(np.asanyarray(x), columns)
    if isinstance(x, bytes | bytearray):
        raise Error("bytes could be text or numbers: pass x.decode() or np.frombuffer(x, np.uint8)")
    if isinstance(x, Iterable) and not isinstance(x, Mapping | Set):
        return _read_list(list(x), columns, roles)
    raise Error(
        f"data must be a list, a string, an array, a Series or a DataFrame, not {type(x).__name__}"
    )


def refuse_dask_frame(x: Data) -> None:
    """As an array, it would lose its groups and its times."""
    if hasattr(x, "__dask_graph__") and hasattr(x, "index"):
        raise Error("this is a Dask dataframe; use markova.dask, or pass x.compute()")


def _read_string(text: str) -> Observations:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise Error(f"step {error.start}: this character cannot be written as UTF-8") from None
    return _core.read_characters(text)


def _read_pandas(x: Any, columns: Sequence[str], roles: Roles) -> tuple[Observations, Layout]:
    x, indexed = _pandas.separate(x, columns, roles)
    observations, layout = _read_array(_pandas.to_array(x), ())
    if layout is not STACKED:
        return observations, layout  # each cell held a sequence
    names = _pandas.column_names(x)
    return observations.with_columns(names) if names else observations, indexed


def _read_array(x: NDArray[Any], columns: Sequence[str]) -> tuple[Observations, Layout]:
    if x.ndim == 3:
        sequences, steps, width = x.shape
        rows = _read_rows(x.reshape(sequences * steps, width))
        return rows.with_lengths(np.full(sequences, steps, np.int64)), Batch(sequences, steps)
    if x.ndim not in (1, 2):
        raise Error(f"data must have one, two or three axes, but its shape is {x.shape}")
    if x.ndim == 1 and x.dtype.kind == "O":
        return _read_list(x.tolist(), columns, NO_ROLES)
    return _read_rows(x), STACKED


def _read_rows(x: NDArray[Any]) -> Observations:
    """An array with one or two axes, copied only if the engine cannot read it as it is."""
    kind = x.dtype.kind
    if kind in "OSTU":
        values = (x.astype(str) if kind == "S" else x).ravel().tolist()
        return _core.read_values(values, 1 if x.ndim == 1 else x.shape[1])
    if kind not in "biuf":
        raise Error(f"data must be real numbers or words, but its dtype is {x.dtype}")
    if isinstance(x, np.ma.MaskedArray):
        x = np.where(x.mask, np.nan, x.data) if x.mask.any() else x.data
    elif kind == "b":
        x = x.view(np.uint8)
    observations = _core.view_array(x) or _core.view_array(x.astype(np.float64))
    assert observations is not None
    return observations


def _read_list(
    items: list[Any], columns: Sequence[str], roles: Roles
) -> tuple[Observations, Layout]:
    if not items or not is_sequence(items[0]):
        return _core.read_values(items, 1), STACKED
    observations = _core.join_lists(items)
    if observations is None:
        return read_many(items, columns, roles)
    boundaries = observations.boundaries()
    is_rectangular = all(end - begin == boundaries[1] for begin, end in pairwise(boundaries))
    if not observations.is_text and is_rectangular and observations.steps > 0:
        raise Error(_RECTANGLE)
    return observations, Listed(boundaries)


def read_many(
    items: list[Any], columns: Sequence[str], roles: Roles
) -> tuple[Observations, Layout]:
    joined = _core.join_arrays(items, np.ndarray) or _core.join_lists(items)
    if joined is not None:
        return joined, Listed(joined.boundaries())

    if roles.group and roles.required:
        raise Error("group= cuts one table into many sequences, but this data is already many")
    roles = replace(roles, cuts=False)
    members = [_read_member(0, items[0], columns, roles)]
    names = members[0][0].columns()
    members += [_read_member(s, items[s], columns or names, roles) for s in range(1, len(items))]
    parts = [observations.values() for observations, _ in members]
    joined = (
        _core.join_arrays(parts, np.ndarray)
        or _core.join_lists([part if isinstance(part, list) else part.tolist() for part in parts])
        or _join_tables(parts)
    )
    if joined is None:
        raise Error("some of the sequences are words, and others are rows of numbers")
    if names:
        joined = joined.with_columns(names)
    return joined, Listed(joined.boundaries(), [layout for _, layout in members])


def _join_tables(parts: list[Any]) -> Observations | None:
    """Tables that have words among their columns."""
    if any(isinstance(part, list) or part.shape[1:] != parts[0].shape[1:] for part in parts):
        return None
    return _read_rows(np.concatenate(parts)).with_lengths(np.array(list(map(len, parts))))


def _read_member(
    sequence: int, item: Any, columns: Sequence[str], roles: Roles
) -> tuple[Observations, Layout]:
    """One of many sequences. A list of lists at this depth can only be rows."""
    try:
        if not is_sequence(item):
            raise Error(f"{item!r} is a single value among sequences")
        if isinstance(item, list | tuple) and item and is_sequence(item[0]):
            if len({len(row) if is_sequence(row) else None for row in item}) > 1:
                raise Error("its rows differ in length")
            return _core.read_values([v for row in item for v in row], len(item[0])), STACKED
        observations, layout = read_any(item, columns, roles)
        if isinstance(layout, Listed | Batch):
            raise Error("it holds many sequences itself")
        return observations, layout
    except Error as error:
        raise Error(f"sequence {sequence}: {error}") from None


def is_sequence(item: object) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0


def _as_lengths(lengths: Lengths) -> NDArray[np.int64]:
    try:
        array = np.asarray(lengths)
        if array.ndim == 1 and (array.dtype.kind in "iu" or array.size == 0):
            return np.ascontiguousarray(array, dtype=np.int64)
    except ValueError:
        pass
    raise Error("lengths must be a list of whole numbers, one for each sequence")
