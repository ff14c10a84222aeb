"""Reads pandas objects. pandas is never imported here: whoever holds one has already done so."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markova._core import Error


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
    for name in wanted:
        if names.count(name) != 1:
            problem = "more than one" if name in names else "no"
            raise Error(
                f"the DataFrame has {problem} column {name!r}: it has {names}, and "
                f"{list(wanted)} are needed. To match columns by position, pass frame.to_numpy()"
            )
    return frame[list(wanted)]


def to_array(x: Any) -> NDArray[Any]:
    """The values, in place where pandas holds them as one NumPy array."""
    dtypes = dtypes_of(x)
    for position, dtype in enumerate(dtypes):
        if dtype.kind in "mM":
            place = "the Series" if x.ndim == 1 else f"column {x.columns[position]!r}"
            raise Error(f"{place} holds times, not observations; make it the index")
    is_nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if is_nullable and all(dtype.kind in "biuf" for dtype in dtypes):
        return np.asarray(x.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.asarray(x.values)
