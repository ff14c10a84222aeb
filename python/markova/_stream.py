"""Inference on one observation at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from markova import _core, _pandas
from markova._core import Error
from markova._covariates import as_values, count_of, read_ahead, read_with_covariates
from markova._dataset import Dataset
from markova._forecast import Forecast, split_forecast
from markova._layout import STACKED, Indexed, Layout, Listed, SequenceLayout, rows_of, split_layout
from markova._options import as_real
from markova._stream_keys import Backlog, Position
from markova._types import Data, Floats, Path, PerStep

if TYPE_CHECKING:
    from markova._hmm import HMM


@dataclass(frozen=True, eq=False)
class StreamResults:
    """What a stream found out over several steps. Each field goes on from where it last stopped.

    For pandas data, each row has the label of its step. A field for just the steps that were given
    is in their order, and any other is oldest first.

    Attributes:
        filtered: Rows of `Stream.filtered`.
        smoothed: Rows of `Stream.smoothed`.
        states: The index of each state that was settled.
    """

    filtered: PerStep
    smoothed: PerStep
    states: PerStep


class Stream:
    """From `HMM.stream`. It takes the sequence as still running until `finish`."""

    __slots__ = ("_backlog", "_core", "_decodes", "_lag", "_model", "_out", "_position")

    def __init__(self, model: "HMM", lag: int, decode: bool, max_delay: int | None) -> None:
        self._model = model
        self._out = np.empty(model.state_count)
        self._core = _core.Stream(model._core, lag, bool(decode), max_delay, self._out)
        self._lag, self._decodes = int(lag), bool(decode)
        self._forget_keys()

    def update(self, x: Any, covariates: Any = None) -> Floats:
        """Takes one observation, and returns `filtered`.

        `x` is a number, a symbol, a row of numbers, or a dict or Series that has the model's
        columns. None or NaN is missing. A bad or impossible observation raises `Error`, and leaves
        the stream as it was. So does a row of another group, or with a time that goes back.

        The model's transform is applied. A difference or a return makes no step of the first
        observation, for which the result is the start probabilities.

        The step's `covariates`, or those among the columns of `x`, drive the move out of it. If
        they are left out or missing, `drive` must give them before the next step or a forecast.
        """
        if covariates is None:
            if not self._core.update(x):
                self._update_row(x, [])
        else:
            values = as_values(covariates, self._model._roles.covariates)
            if not self._core.update_driven(x, values):
                self._update_row(x, values)
        return self._out.copy()

    def drive(self, covariates: Any) -> None:
        """Gives or replaces the covariates of the last step."""
        self._core.drive(as_values(covariates, self._model._roles.covariates))

    def extend(self, x: Data, covariates: Data | None = None) -> StreamResults:
        """`update` for each step of a sequence, oldest first, but faster.

        After an error, `steps` says how many are in.
        """
        roles = replace(self._model._roles, transform="none")
        rows, layout = read_with_covariates(x, None, self._model._columns, roles, covariates)
        if layout is STACKED and not isinstance(x, Dataset):
            return StreamResults(*self._core.extend(rows))
        group, times = _keys_of(x, rows.steps, layout)
        first, last = self._spare_at_ends(x, rows.steps, layout) if len(times) else ({}, {})
        self._position.check(group, next(iter(times), None), first)
        before = self.steps
        try:
            fields = self._core.extend(rows)
        except Error:
            if self.steps > before:
                self._position.advance(group, times[: self.steps - before], {})
            raise
        self._position.advance(group, times, last)
        if not isinstance(rows_of(layout).member(0, np.arange(rows.steps)), Indexed):
            return StreamResults(*fields)
        used_up = rows.steps - (self.steps - before)
        given = split_layout(layout, [0, rows.steps])[0].without_first(used_up)
        return self._labelled(fields, given, before)

    def finish(self) -> StreamResults:
        """Ends the sequence, and returns the smoothed rows and the states that were still owed.

        The ending counts if the model has end probabilities. The stream then starts anew.
        """
        end = self.steps
        filtered, smoothed, states = self._core.finish()
        results = StreamResults(
            filtered,
            self._owed(smoothed, end).arrange(smoothed, self._model._states),
            self._owed(states, end).arrange(states, "state"),
        )
        self._forget_keys()
        return results

    def reset(self) -> None:
        """Starts anew, and drops what was owed."""
        self._core.reset()
        self._forget_keys()

    @property
    def steps(self) -> int:
        return self._core.steps()

    @property
    def log_likelihood(self) -> float:
        """log P(x so far)."""
        return self._core.log_likelihood()

    @property
    def filtered(self) -> Floats | None:
        """P(state now | x so far); None before the first step."""
        return self._out.copy() if self._core.show(False) else None

    @property
    def smoothed(self) -> Floats | None:
        """P(state `lag` steps ago | x so far); None until there is such a step."""
        return self._out.copy() if self._core.show(True) else None

    @property
    def settled(self) -> list[int]:
        """The next states of the most probable path, which the last step made certain."""
        return self._core.settled()

    @property
    def pending(self) -> Path:
        """The states after all that were settled, on the path that is now the most probable."""
        return self._core.pending()

    def forecast(
        self,
        steps: int = 1,
        *,
        ahead: Data | None = None,
        regressors: Data | None = None,
        level: float = 0.95,
    ) -> Forecast:
        """As `HMM.forecast`, after the steps so far."""
        rows, _ = read_ahead(ahead, self._model._roles, count_of(self._model._core))
        terms, _ = self._model._read_regressors(regressors)
        fields = self._core.forecast(steps, as_real("level", level), rows, terms)
        return split_forecast(self._model, fields, steps, level, as_pandas=False)[0]

    def _forget_keys(self) -> None:
        self._position = Position(self._model._roles, self._model._columns)
        self._backlog = Backlog()

    def _update_row(self, x: Any, covariates: list[float]) -> None:
        if self._model._columns and set(self._model._columns) <= set(getattr(x, "_fields", ())):
            x = x._asdict()  # A row of itertuples().
        values = self._values_of(x)
        names = self._model._roles.covariates
        is_named = isinstance(x, Mapping) or _pandas.is_series_or_frame(x)
        if not covariates and is_named and any(name in x for name in names):
            covariates = as_values(x, names)
        row = _core.read_values(values, len(values))
        if not (len(x) > len(values) if isinstance(x, Mapping) else _pandas.is_series_or_frame(x)):
            self._core.update_row(row, covariates)
            return
        spare = self._position.spare_of(x)
        group, time = self._position.keys_of(x, spare)
        self._position.check(group, time, spare)
        self._core.update_row(row, covariates)
        self._position.advance(group, [time], spare)

    def _spare_at_ends(self, x: Data, steps: int, layout: Layout) -> list[dict[Any, Any]]:
        """The unobserved cells of a DataFrame's oldest row, and of its newest."""
        if not (_pandas.is_series_or_frame(x) and x.ndim == 2):
            return [{}, {}]
        ends = x.iloc[layout.rows_of_steps(steps)[[0, -1]]].to_dict("records")
        return [self._position.spare_of(row) for row in ends]

    def _labelled(
        self, fields: tuple[Floats, Floats, Path], given: SequenceLayout, before: int
    ) -> StreamResults:
        """The results of the steps from `before` on, which came as pandas data."""
        now, names = self.steps, self._model._states
        self._backlog.add(before, given.labels_of_steps())

        def arrange(rows: NDArray[Any], end: int, label: str | list[str]) -> PerStep:
            is_as_given = end == now and len(rows) == now - before
            return (given if is_as_given else self._owed(rows, end)).arrange(rows, label)

        filtered, smoothed, states = fields
        unsettled = len(self._core.pending()) if self._decodes else 0
        results = StreamResults(
            arrange(filtered, now, names),
            arrange(smoothed, now - self._lag, names),
            arrange(states, now - unsettled, "state"),
        )
        self._backlog.drop_before(now - max(self._lag, unsettled))
        return results

    def _owed(self, rows: NDArray[Any], end: int) -> Layout:
        """The layout of results for the steps just before `end`."""
        index = self._backlog.index(end - len(rows), len(rows))
        return STACKED if index is None else Indexed(index)

    def _values_of(self, x: Any) -> list[Any]:
        columns = self._model._columns
        if isinstance(x, Mapping) or (_pandas.is_series_or_frame(x) and x.ndim == 1):
            if columns and all(name in x for name in columns):
                return [x[name] for name in columns]
            if isinstance(x, Mapping) or (columns and _pandas.column_names(x.to_frame().T)):
                wanted = f"the columns {columns}" if columns else "its columns by position"
                raise Error(f"the observation has {list(x.keys())}, but the model takes {wanted}")
        axes = 1 if isinstance(x, list | tuple) else getattr(x, "ndim", 0)
        if axes > 1:
            raise Error("update takes one observation; give several to extend")
        return list(x) if axes == 1 else [x[()] if isinstance(x, np.ndarray) else x]

    def __reduce__(self) -> NoReturn:
        raise Error(
            "a stream cannot be copied or pickled; keep the model and the data, and catch up "
            "with model.stream().extend(data)"
        )

    def __repr__(self) -> str:
        return f"Stream(steps={self.steps}, log_likelihood={self.log_likelihood:.10g})"


def _keys_of(x: Data, steps: int, layout: Layout) -> tuple[Any, Any]:
    """The group of one sequence, or None; and its times, oldest first, or none."""
    group = layout.groups[0] if layout.groups else None
    if isinstance(x, Dataset):
        return group, [time or None for time in x._core.times()] if x.time_name else []
    table = rows_of(layout)
    if isinstance(table, Listed) and table.members and len(table.members) == 1:
        table = table.members[0]
    if not isinstance(table, Indexed) or table.time is None:
        return group, []
    return group, table.time.array[layout.rows_of_steps(steps)]
