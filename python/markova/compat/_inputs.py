"""Data and seeds, in the forms that hmmlearn and scikit-learn use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from markova import _pandas
from markova._core import Error


def as_rows(X: Any, lengths: Any, names: NDArray[Any] | None) -> tuple[NDArray[Any], Any]:
    """An array with a row for each step, and the lengths of its sequences.

    A list of lists is one sequence of rows. A list of tables, or an array with three axes, is many
    sequences, which scikit-learn can then split into folds whole.
    """
    if isinstance(lengths, int | np.integer):
        lengths = [lengths]
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiu":
        return X, lengths
    if getattr(X, "ndim", 0) == 3 or _is_list_of_tables(X):
        if lengths is not None:
            raise Error("lengths cuts one sequence into many, but X is already many")
        parts = [as_rows(part, None, names)[0] for part in X]
        if len({part.shape[1] for part in parts}) != 1:
            raise Error("X must hold sequences that all have the same number of columns")
        return np.concatenate(parts), [len(part) for part in parts]
    if _pandas.is_series_or_frame(X):
        if names is not None and X.ndim == 2 and _are_shuffled(list(X.columns), list(names)):
            X = X[list(names)]
        X = _pandas.to_array(X)
    try:
        rows = np.asanyarray(X)
        if rows.dtype.kind == "O":
            rows = rows.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise Error(
            "X must be a dense table of real numbers with a row for each step, or a list of such "
            f"tables: {error}"
        ) from None
    if rows.dtype.kind not in "biuf":
        raise Error(f"X must be real numbers, but its dtype is {rows.dtype}")
    if rows.ndim not in (1, 2):
        raise Error(f"X has shape {rows.shape}, but it must be (n_samples, n_features)")
    if isinstance(rows, np.ma.MaskedArray):
        rows = np.where(rows.mask, np.nan, rows.data)
    return np.asarray(rows[:, None] if rows.ndim == 1 else rows), lengths


def column_names(X: Any) -> NDArray[Any] | None:
    """Those of a DataFrame whose columns are all named with strings."""
    names = getattr(X[0] if _is_list_of_tables(X) else X, "columns", None)
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    return np.array(names, dtype=object)


def seed_of(random_state: Any) -> int:
    """A whole number is the seed. A generator gives one, and for None NumPy's global one does."""
    if isinstance(random_state, int | np.integer):
        if random_state < 0:
            raise Error(f"random_state is {random_state}, but a seed cannot be negative")
        return int(random_state)
    if not isinstance(random_state, np.random.Generator):
        random_state = check_random_state(random_state)
    return int(random_state.random() * 2**53)


def _is_list_of_tables(X: Any) -> bool:
    is_list = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.kind == "O")
    if not is_list or getattr(X, "ndim", 1) != 1 or len(X) == 0:
        return False
    first = X[0]
    if isinstance(first, list | tuple):
        return len(first) > 0 and np.ndim(first[0]) == 1
    return getattr(first, "ndim", 0) == 2


def _are_shuffled(given: list[Any], known: list[str]) -> bool:
    return given != known and len(set(given)) == len(given) and set(given) == set(known)
