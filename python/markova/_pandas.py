"""Reads pandas objects. pandas is imported only once one is met, when it has been loaded anyway."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markova import _core
from markova._core import Error
from markova._layout import Indexed, lengths_between
from markova._series import Roles


def is_series_or_frame(x: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(x, pandas.Series | pandas.DataFrame)


def dtypes_of(x: Any) -> list[Any]:
    return [x.dtype] if x.ndim == 1 else list(x.dtypes.values)


def column_names(x: Any) -> list[str]:
    """Nothing unless every name is text: the default 0, 1, ... are positions, not names."""
    names = [x.name] if x.ndim == 1 else x.columns.tolist()
    return names if all(isinstance(name, str) for name in names) else []


def select_columns(frame: Any, wanted: Sequence[str]) -> Any:
    """The `wanted` columns in that order, if both they and the frame have names."""
    names = frame.columns.tolist()
    if not wanted or names == list(wanted) or not any(isinstance(name, str) for name in names):
        return frame
    found = [find_column(frame, name) for name in wanted]
    for name, column in zip(wanted, found, strict=True):
        if names.count(column) != 1:
            problem = "no" if column is None else "more than one"
            raise Error(
                f"the DataFrame has {problem} column {name!r}: it has {names}, and "
                f"{list(wanted)} are needed. To match columns by position, pass frame.to_numpy()"
            )
    return frame[found]


def find_column(frame: Any, name: str) -> str | None:
    return find_name(frame.columns.tolist(), name)


def split_covariates(frame: Any, columns: Sequence[str], roles: Roles) -> tuple[Any, Any, str]:
    """The frame without the columns that are only covariates, those, and one that is the time."""
    names = frame.columns.tolist()
    for name in roles.covariates:
        if find_name(names, name) is None:
            raise Error(f"the DataFrame has no column {name!r} for a covariate: it has {names}")
    covariates = select_columns(frame, roles.covariates)
    kept = {find_name(names, name) for name in (*columns, roles.time, roles.group)}
    spare = [name for name in covariates.columns if name not in kept]
    # A year that drives the moves still orders the rows.
    time = "" if roles.time else next((name for name in spare if _holds_times(frame[name])), "")
    rest = frame.drop(columns=[name for name in spare if name != time])
    if rest.shape[1] == 0:
        raise Error("every column is a covariate, so none is left to observe")
    return rest, covariates, "" if columns else time


def separate(x: Any, columns: Sequence[str], roles: Roles) -> tuple[Any, Indexed]:
    """The observed columns, and a layout that knows the group and the time of each row."""
    time, group = _find_key(x, "time", roles), _find_key(x, "group", roles)
    absent_group = roles.group if group is None else ""
    uncut_group, group = (None, group) if roles.cuts else (group, None)
    named = [key for key in (group, time) if key is not None]
    index = _index_of(named, x.index, has_time=time is not None)
    observed, others = x, []
    if x.ndim == 2:
        observed = select_columns(x, columns)
        spare = [name for name in x.columns if all(name != key.name for key in named)]
        if observed is x and len(spare) > len(columns) and len(spare) > 1 and time is None:
            time = next((x[name] for name in spare if _holds_dates(x[name])), None)
            spare = [name for name in spare if time is None or name != time.name]
        if observed is not x:
            others = [x[name] for name in spare if name not in observed.columns]
        elif len(spare) < x.shape[1] and len(columns) < x.shape[1]:
            observed = x[spare]
    levels = [x.index.get_level_values(level) for level in range(x.index.nlevels)]
    if time is None:
        time = next((key for key in (*levels, *others) if _holds_times(key)), None)
    if len(levels) > 1:
        others += [level for level in levels if level is not time]
    if uncut_group is not None:
        others.insert(0, uncut_group.astype(str))
    # An index without a name may well be the row numbers of a frame that was turned round.
    spare_keys = [*others, *(key for key in levels if len(levels) == 1 and key is not time)]
    first = {*x.index.names, *(x.columns[:1] if x.ndim == 2 else ())}
    if observed is x and x.ndim == 2 and x.shape[1] > 1 and not columns and time is None:
        spare_keys += [x[name] for name in x.columns[:1] if isinstance(name, str)]
    spare_keys = [key for key in spare_keys if key.ndim == 1 and key.name is not None]
    telling = [(key, key.name in first) for key in _telling_order(spare_keys, time, group)]
    keys = _keys_of(time, group, others, absent_group, telling)
    return observed, Indexed(index, keys, None if keys is None else keys.groups, x.index, time)


def absent_group_advice(group: str) -> str:
    return (
        f"times repeat, and the data lacks the column {group!r} by which the model tells series "
        "apart; add that column, or pass each series on its own"
    )


@dataclass(frozen=True)
class _Keys:
    time: Any
    codes: NDArray[np.int32] | None
    groups: list[Any] | None
    # The columns that are not observed.
    others: list[Any]
    # Those that may show which way the rows run, and whether each comes first.
    spare: list[tuple[Any, bool]]
    # The model's group, if the data has no such column.
    absent_group: str = ""

    def order(self, boundaries: list[int]) -> _core.RowOrder:
        name = None if self.time is None else self.time.name
        order = _core.order_rows(
            lengths_between(boundaries),
            self.codes,
            len(self.groups or ()),
            None if self.time is None else _time_values(self.time),
            "the index" if name is None else f"the times {name!r}",
            "pass the values alone, with .to_numpy()",
            [(str(key.name), list(map(str, key.tolist())), leads) for key, leads in self.spare],
            self.absent_group,
        )
        if self.codes is None and 3 * order.ties >= boundaries[-1] > 0:
            self._refuse_mixed_series()
        return order

    def _refuse_mixed_series(self) -> None:
        import pandas

        for other in self.others:
            is_text = other.ndim == 1 and other.dtype.kind in "OTU"
            if is_text and pandas.MultiIndex.from_arrays([self.time, other]).is_unique:
                raise Error(
                    f"the times recur for each value of {other.name!r}. If each is a series of its "
                    f"own, fit with group={other.name!r} or pass a list of frames; if the rows "
                    "are one sequence, leave that column out"
                )


def _telling_order(keys: list[Any], time: Any, group: Any) -> list[Any]:
    """Leaves out the keys that cannot matter, since handing one over as text is slow."""
    import pandas

    if not keys:
        return []
    if time is not None:
        times = time if group is None else pandas.MultiIndex.from_arrays([group, time])
        return [] if times.is_unique else keys
    keys = [key for key in keys if key.dtype.kind in "iuf"]
    if group is None:
        return [key for key in keys if key.dropna().is_monotonic_decreasing]
    codes = group.factorize()[0]
    return [key for key in keys if not pandas.Series(key.array).groupby(codes).diff().gt(0).any()]


def _keys_of(
    time: Any, group: Any, others: list[Any], absent_group: str, spare: list[tuple[Any, bool]]
) -> _Keys | None:
    if group is not None:
        codes, names = group.factorize()
        return _Keys(time, codes.astype(np.int32), names.tolist(), others, spare)
    in_order = time is None or (
        time.dtype.kind in "iufM"
        and time.is_monotonic_increasing
        and (not (others or absent_group) or time.is_unique)
    )
    return None if in_order and not spare else _Keys(time, None, None, others, spare, absent_group)


def find_name(names: list[Any], name: str) -> str | None:
    """`name` itself, or else the only one that differs from it by case alone."""
    if name in names:
        return name
    alike = [other for other in names if isinstance(other, str) and other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def _find_key(x: Any, role: str, roles: Roles) -> Any:
    """The column, or the level of the index, that has this role."""
    name = getattr(roles, role)
    if not name:
        return None
    if x.ndim == 2 and find_column(x, name) is not None:
        return select_columns(x, [name]).iloc[:, 0]
    if (level := find_name(list(x.index.names), name)) is not None:
        return x.index.get_level_values(level)
    if roles.required:
        names = [*(x.columns if x.ndim == 2 else ()), *filter(None, x.index.names)]
        raise Error(f"there is no column or index {name!r} for {role}=; there are {names}")
    return None


def _index_of(keys: list[Any], index: Any, has_time: bool) -> Any:
    """The index of the results, which shows the group and the time that were named."""
    import pandas

    if all(key.name in index.names for key in keys):
        return index
    if not has_time:
        keys = [*keys, *map(index.get_level_values, range(index.nlevels))]
    return pandas.Index(keys[0]) if len(keys) == 1 else pandas.MultiIndex.from_arrays(keys)


def _holds_dates(key: Any) -> bool:
    return key.ndim == 1 and key.dtype.kind not in "biuf" and _holds_times(key)


def _holds_times(key: Any) -> bool:
    if key.ndim != 1 or len(key) == 0 or (key.name is None and key.dtype.kind in "biuf"):
        return False
    # One number may look like the date 20241231 by chance.
    rows = [0, len(key) // 2, -1] if key.dtype.kind in "iu" else [0]
    if key.dtype.kind == "f":  # A fraction may show that it is a measurement.
        first = np.asarray(key.array[:1000], np.float64)
        rows.append(int(np.argmax(first > np.floor(first))))
    return key.dtype.kind == "M" or all(
        _core.looks_like_time(str(key.name), str(key.array[row])) for row in rows
    )


def _time_values(key: Any) -> NDArray[np.float64] | list[str]:
    import pandas

    times = pandas.Index(key)
    if isinstance(times, pandas.DatetimeIndex | pandas.PeriodIndex | pandas.TimedeltaIndex):
        return np.where(times.isna(), np.nan, times.asi8)
    if times.dtype.kind in "iuf":
        return np.array(times.to_numpy(dtype=np.float64, na_value=np.nan))
    return [str(time) or "''" for time in times.tolist()]


def refuse_stray_words(x: Any, symbols: list[str]) -> None:
    """One word among numbers makes pandas read the whole column as text."""
    import pandas

    if any(isinstance(dtype, pandas.CategoricalDtype) for dtype in dtypes_of(x)):
        return
    is_word = np.isnan(pandas.to_numeric(np.array(symbols, dtype=object), errors="coerce"))
    if 0 < 2 * is_word.sum() < len(symbols):
        raise Error(
            f"most values are numbers, but {symbols[is_word.argmax()]!r} is not. Correct it, or "
            "make it a gap with pd.to_numeric(x, errors='coerce'); if all are symbols, pass "
            "x.astype('category')"
        )


def to_array(x: Any) -> NDArray[Any]:
    """The values, in place where pandas holds them as one NumPy array."""
    dtypes = dtypes_of(x)
    for position, dtype in enumerate(dtypes):
        if dtype.kind in "mM":
            place = "the Series" if x.ndim == 1 else f"column {x.columns[position]!r}"
            raise Error(
                f"{place} holds times, not observations; name it with time=, or leave it out"
            )
    is_nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if is_nullable and all(dtype.kind in "biuf" for dtype in dtypes):
        return np.asarray(x.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.asarray(x.values)
