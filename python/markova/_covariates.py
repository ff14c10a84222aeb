"""Covariates: their effects in a model, and their values beside the data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markova import _core, _data, _pandas
from markova._core import Error, Observations
from markova._dataset import Dataset
from markova._labels import Axis, align, labels_of, names_of
from markova._layout import Batch, Layout, Listed, form_of, rows_of
from markova._parameters import as_array, as_names, describe
from markova._series import Roles
from markova._states import beside_steps
from markova._types import Data, Floats, Lengths


class Covariates:
    """How the covariates z of one step drive the move to the next, by multinomial logit.

    P(i to j) is proportional to `transitions[i, j] * exp(coefficients[i, j] @ (z - centre))`.

    Args:
        coefficients: N x N x K, or N x N for one covariate. A fit makes those of staying 0.
        centre: The K values at which the model's `transitions` hold; 0 if None.
        names: The columns of a DataFrame or a CSV file that hold the covariates.

    A DataFrame of coefficients is matched to the states by its labels, and a Series for `centre` to
    `names`, which it gives if they are None.
    """

    __slots__ = ("_centre", "_coefficients", "_given", "_names")

    def __init__(
        self,
        coefficients: ArrayLike,
        centre: ArrayLike | None = None,
        names: str | Iterable[str] | None = None,
    ) -> None:
        self._coefficients = as_array("coefficients", coefficients)
        self._given = coefficients
        self._names = [names] if isinstance(names, str) else as_names("names", names)
        if labels := labels_of(centre):
            self._names = self._names or names_of(labels)
            centre = align("centre", centre, [Axis("", self._names)])
        self._centre = as_array("centre", () if centre is None else centre)

    @property
    def coefficients(self) -> Floats:
        return self._coefficients

    @property
    def centre(self) -> Floats:
        return self._centre

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def __repr__(self) -> str:
        fields = [describe(self._coefficients)]
        fields += [f"centre={describe(self._centre)}"] if self._centre.size else []
        fields += [f"names={describe(self._names)}"] if self._names else []
        return f"Covariates({', '.join(fields)})"


def raw_covariates(
    covariates: Covariates | None, states: list[str], count: int
) -> tuple[Floats, Floats, list[str]] | None:
    if covariates is None:
        return None
    if not isinstance(covariates, Covariates):
        raise Error(
            "covariates must be Covariates(coefficients, centre, names), not "
            f"{type(covariates).__name__}; their values go to each method"
        )
    axis = Axis("", states or names_of(range(count)))
    coefficients = as_array("coefficients", align("coefficients", covariates._given, [axis, axis]))
    return coefficients, covariates.centre, covariates.names


def read_with_covariates(
    x: Data, lengths: Lengths | None, columns: Sequence[str], roles: Roles, covariates: Data | None
) -> tuple[Observations, Layout]:
    """As `_data.read`. `covariates` are names of columns of `x`, or values beside it."""
    if covariates is None:
        return _data.read(x, lengths, columns, roles)
    if isinstance(covariates, list | tuple) and not covariates:
        return _data.read(x, lengths, columns, replace(roles, covariates=()))
    if names := _as_column_names(covariates):
        if isinstance(x, Dataset):
            raise Error("give the names of covariates to read_data")
        if not _data.is_made_of_frames(x):
            raise Error(f"covariates by name need a DataFrame, not {type(x).__name__}")
        return _data.read(x, lengths, columns, replace(roles, covariates=names))
    observations, layout = _data.read(x, lengths, columns, replace(roles, covariates=()))
    try:
        values = _in_model_order(covariates, roles.covariates)
        if isinstance(values, list | tuple) and not _is_by_sequence(values, observations, layout):
            values = np.asarray(values, dtype=object if None in values else None)
        values = beside_steps(values, x, layout)
        if isinstance(shape := rows_of(layout), Batch) and np.shape(values)[:1] == (
            shape.sequences,
        ):
            values = np.reshape(values, (shape.sequences * np.shape(values)[1], -1))
        rows = layout.align(_data.read_numbers(values))
    except (Error, ValueError, IndexError) as error:
        raise Error(f"covariates: {error}") from None
    return observations.with_covariates(rows), layout


def read_ahead(
    values: Data | None, roles: Roles, count: int, groups: Sequence[Any] | None = None
) -> tuple[Observations | None, bool]:
    """The `count` covariates of steps yet to come, and whether they came as many sequences.

    Those of named sequences come in the order of `groups`, if there are any.
    """
    if values is None:
        return None, False
    if isinstance(values, float | int):
        return _data.read_numbers([values]), False
    if _pandas.is_series_or_frame(values) and values.ndim == 2 and roles.covariates:
        keys = Roles(roles.time, roles.group)
        rows, layout = _data.read(values, None, roles.covariates, keys)
        if layout.groups is None:
            return rows, False
        if groups is None:
            return rows, True
        parts = np.split(np.asarray(rows.values()), rows.boundaries()[1:-1])
        values = dict(zip(layout.groups, parts, strict=True))
    if isinstance(values, Mapping):
        if groups is None:
            raise Error("a dict of covariates by group is for data that has groups")
        if absent := [group for group in groups if group not in values]:
            raise Error(f"there are no covariates ahead for the group {absent[0]!r}")
        values = [
            part if _pandas.is_series_or_frame(part) else np.asarray(part)
            for part in map(values.get, groups)
        ]
    elif isinstance(values, list | tuple) and values and _is_row(values[0], count):
        values = as_array("covariates", values)
    is_many = getattr(values, "ndim", 0) == 3 or (
        isinstance(values, list | tuple) and any(map(_data.is_sequence, values[:1]))
    )
    return _data.read_numbers(_in_model_order(values, roles.covariates)), is_many


def as_values(covariates: Any, names: Sequence[str]) -> list[float]:
    """The covariates of one step: a number, a row of them, or a dict or Series by name."""
    if isinstance(covariates, float | int):
        return [covariates]
    is_named = _pandas.is_series_or_frame(covariates) and covariates.index.dtype.kind not in "iu"
    if isinstance(covariates, Mapping) or (names and is_named):
        found = [_pandas.find_name(list(covariates.keys()), name) for name in names]
        if not names or None in found:
            wanted = f"the covariates {list(names)}" if names else "its covariates by position"
            raise Error(f"there are {list(covariates.keys())}, but the model takes {wanted}")
        covariates = [covariates[name] for name in found]
    row = as_array("covariates", covariates)
    if row.ndim > 1:
        raise Error(f"these must be the covariates of one step, but their shape is {row.shape}")
    return list(row.tolist())


def _as_column_names(covariates: Data) -> tuple[str, ...]:
    if isinstance(covariates, str):
        return (covariates,)
    is_listed = isinstance(covariates, list | tuple) or type(covariates).__name__ == "Index"
    return tuple(covariates) if is_listed and all(isinstance(n, str) for n in covariates) else ()


def _in_model_order(values: Data, names: Sequence[str]) -> Data:
    if _pandas.is_series_or_frame(values):
        return _pandas.select_columns(values, names) if values.ndim == 2 else values
    if _data.is_made_of_frames(values):
        return [_pandas.select_columns(frame, names) for frame in values]
    return values


def _is_by_sequence(items: Sequence[Any], observations: Observations, layout: Layout) -> bool:
    """Whether a list has an item for each sequence, and not a row for each step."""
    sequences = len(observations.boundaries()) - 1
    is_many = sequences > 1 or isinstance(form_of(layout), Listed)
    return is_many and len(items) == sequences and all(map(_data.is_sequence, items))


def _is_row(item: Any, count: int) -> bool:
    return isinstance(item, list | tuple) and len(item) == count and not _data.is_sequence(item[0])


def count_of(model: _core.HMM) -> int:
    effects = model.covariates
    return 0 if effects is None else effects[1].size
