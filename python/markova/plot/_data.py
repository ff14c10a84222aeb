"""Data in any form, as the pictures need it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markova import _core, _data, _pandas
from markova._core import Error, Observations
from markova._dataset import Dataset
from markova._display import listed
from markova._fit_results import Fit
from markova._hmm import HMM
from markova._layout import Layout
from markova._types import Data, Floats, Lengths, Names
from markova.plot._timeline import Timeline, times_from_index, times_from_text


@dataclass(frozen=True, eq=False)
class Columns:
    """Named series, with a row for each step."""

    values: Floats
    names: list[str]

    def find(self, wanted: Names | None) -> list[int]:
        """The positions of some names, in any case; or of all."""
        if wanted is None:
            return list(range(len(self.names)))
        folded = [name.casefold() for name in self.names]
        positions = []
        for name in wanted if isinstance(wanted, list | tuple) else [wanted]:
            if name in self.names:
                positions.append(self.names.index(str(name)))
            elif str(name).casefold() in folded:
                positions.append(folded.index(str(name).casefold()))
            elif isinstance(name, int) and 0 <= name < len(folded):
                positions.append(name)
            else:
                raise Error(f"there is no column {name!r} to draw; there is {listed(self.names)}")
        return positions


@dataclass(frozen=True, eq=False)
class Series:
    """Data that has been read for a model.

    Attributes:
        observations: As the model sees them.
        names: Of their columns.
        given: The numbers before the model's transform, if it has one and they are known.
    """

    observations: Observations
    names: list[str]
    timeline: Timeline
    given: Columns | None = None

    def modelled(self) -> Columns:
        return Columns(_table(self.observations), self.names)

    def words(self, column: int) -> list[str]:
        """Those that the numbers of a column stand for, if any."""
        words = _core.input_of(self.observations).words
        return words[column] if words else []


def as_model(model: HMM | Fit) -> HMM:
    if not isinstance(model, HMM | Fit):
        raise Error(f"this picture is of an HMM or its fit, not of {type(model).__name__}")
    return model.model if isinstance(model, Fit) else model


def emits_symbols(model: HMM) -> bool:
    return hasattr(model.emission, "symbols")


def read(model: HMM, x: Data, lengths: Lengths | None, covariates: Data | None = None) -> Series:
    if isinstance(x, Series):
        return x
    if isinstance(x, Iterator):
        x = list(x)  # With a transform it is read twice.
    observations, layout = model._read(x, lengths, covariates)
    is_named = observations.columns() or not model.columns
    names = _core.column_names(observations) if is_named else _core.modelled_columns(model._core)
    timeline = _timeline(x, observations, layout)
    if model.transform is None or isinstance(x, Dataset) or observations.steps == 0:
        return Series(observations, names, timeline)

    given, _ = _data.read(
        x, lengths, model.columns, replace(model._roles, transform="none", covariates=())
    )
    # The rows that the transform used up are the first of each sequence.
    used_up = np.subtract(given.boundaries(), timeline.boundaries)[1:]
    rows = timeline.rows + np.repeat(used_up, np.diff(timeline.boundaries))
    given_names = given.columns() or model.columns or _core.column_names(given)
    return Series(observations, names, timeline, Columns(_table(given)[rows], given_names))


def _table(observations: Observations) -> Floats:
    return np.asarray(observations.numbers(), np.float64).reshape(observations.steps, -1)


def _timeline(x: Data, observations: Observations, layout: Layout) -> Timeline:
    boundaries, groups = observations.boundaries(), layout.groups
    if isinstance(x, Dataset) and x.time_name:
        return Timeline.of(boundaries, groups, times_from_text(x._core.times()), x.time_name)
    members = x if isinstance(x, list | tuple) and x else [x]
    if all(map(_pandas.is_series_or_frame, members)):
        index = _index_of_steps(layout, observations.steps)
        if index is not None:
            times, zone = times_from_index(index)
            unnamed = "step" if times.dtype.kind == "i" else ""
            name = unnamed if index.name is None else str(index.name)
            return Timeline.of(boundaries, groups, times, name, zone)
    return Timeline.of(boundaries, groups)


def _index_of_steps(layout: Layout, steps: int) -> Any:
    """The label that the results carry for each step, in the order of the steps."""
    results = layout.arrange(np.arange(steps), "step")
    parts = results if isinstance(results, list) else [results]
    if not all(map(_pandas.is_series_or_frame, parts)):
        return None
    index = parts[0].index.append([part.index for part in parts[1:]])
    return index.get_level_values(-1)[np.argsort(np.concatenate(parts), kind="stable")]
