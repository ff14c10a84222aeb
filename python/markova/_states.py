"""Arguments that run beside the data: a state for each step, or a value for each sequence.

Lists and arrays go by position. A Series beside pandas data goes by its index.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from markova import _data, _pandas
from markova._core import Error, Observations
from markova._dataset import Dataset
from markova._layout import Batch, Indexed, Layout, Listed, Rows, form_of, rows_of
from markova._series import NO_ROLES
from markova._types import Data

_BY_POSITION = "To match by position, pass .to_numpy()"


def read_states(name: str, states: Data, x: Data, layout: Layout) -> Observations:
    """A state for each step of `x`. As a step has only one, rows of them can only be sequences."""
    if isinstance(states, Observations):
        return states
    try:
        states = beside_steps(states, x, layout)
        if _is_many(states):
            return layout.align(_data.read_many(list(states), (), NO_ROLES)[0])
        if isinstance(form_of(layout), Batch | Listed) and getattr(states, "ndim", 0) == 2:
            states = np.asanyarray(states).reshape(-1)
        return layout.align(_data.read_any(states, (), NO_ROLES)[0])
    except Error as error:
        raise Error(f"{name}: {error}") from None


def beside_steps(values: Data, x: Data, layout: Layout) -> Data:
    """Values for each step, in an order that `layout.align` takes."""
    is_in_order = _is_like_results(values, form_of(layout))
    return values if is_in_order else _beside_rows(values, x, rows_of(layout))


def read_known(known: Data, x: Data, observations: Observations, layout: Layout) -> Observations:
    """As `read_states`, or from a dict of the few that are known."""
    if isinstance(known, Mapping):
        if isinstance(form_of(layout), Listed | Batch):
            raise Error("known: a dict is for one sequence; give a list of states for each")
        rows = layout.rows_of_steps(observations.steps)
        states: list[Any] = [None] * layout.row_count(observations.steps)
        is_step = np.zeros(len(states), dtype=bool)
        is_step[rows] = True
        for label, state in known.items():
            row = _row_called(label, rows_of(layout), len(states))
            if not is_step[row]:
                raise Error(f"known: the transform uses up the row {label!r}, so it has no state")
            states[row] = state
        known = states
    return read_states("known", known, x, layout)


def by_sequence_name(name: str, values: Data, x: Data, layout: Layout) -> Data:
    """A dict or Series in the order of the sequences, if they have names; all else as it is."""
    is_series = _pandas.is_series_or_frame(values) and values.ndim == 1
    names = layout.groups
    if names is None and _holds_sequences(x, layout):
        if is_series and values.index.equals(x.index):
            return values
        names = x.index.tolist()
    if names is None or not (is_series or isinstance(values, Mapping)):
        return values
    if is_series and not values.index.is_unique:
        raise Error(f"{name}: its index repeats. {_BY_POSITION}")
    found = dict(values.items())
    if isinstance(x, Dataset):
        found = {str(key): value for key, value in found.items()}  # A file's groups are text.
    for group in names:
        if group not in found:
            raise Error(f"{name} has none for the group {group!r}")
    return [found[group] for group in names]


def read_classes(
    classes: Data, x: Data, observations: Observations, layout: Layout
) -> Observations:
    """A class for each sequence, or for each step."""
    sequences = len(observations.boundaries()) - 1
    if _is_by_sequence(classes, x, layout, sequences):
        classes = by_sequence_name("classes", classes, x, layout)
        return read_states("classes", classes, None, Layout())
    return read_states("classes", classes, x, layout)


def _is_by_sequence(classes: Data, x: Data, layout: Layout, sequences: int) -> bool:
    if isinstance(classes, Mapping) or _holds_sequences(x, layout):
        return True
    if not _pandas.is_series_or_frame(classes):
        return hasattr(classes, "__len__") and len(classes) == sequences and not _is_many(classes)
    if _pandas.is_series_or_frame(x) and classes.index.identical(x.index):
        return False
    # It may also list groups that the data lacks.
    index = classes.index
    names_groups = index.name is not None and layout.groups and layout.groups[0] in index
    return len(classes) == sequences or bool(names_groups and index.is_unique)


def _holds_sequences(x: Data, layout: Layout) -> bool:
    """Whether `x` is a Series with a sequence in each cell."""
    return _pandas.is_series_or_frame(x) and isinstance(rows_of(layout), Listed)


def _is_many(states: Data) -> bool:
    return isinstance(states, list | tuple) and len(states) > 0 and _data.is_sequence(states[0])


def _is_like_results(states: Data, form: Layout) -> bool:
    """Whether the states have the very index that results have, even if its labels repeat."""
    if isinstance(form, Listed) and form.members and _is_many(states):
        return len(states) == len(form.members) and all(map(_is_like_results, states, form.members))
    return (
        isinstance(form, Indexed)
        and _pandas.is_series_or_frame(states)
        and states.index.names == form.index.names
        and states.index.equals(form.index)
    )


def _beside_rows(states: Data, x: Data, rows: Layout) -> Data:
    """The states in the order of the data's rows."""
    if _is_many(states):
        if isinstance(rows, Indexed):
            return _beside_one_table(states, rows)
        members = rows.members if isinstance(rows, Listed) else None
        if members and len(members) == len(states):
            return [
                _beside_rows(part, None, own) for part, own in zip(states, members, strict=True)
            ]
        if isinstance(x, Dataset):
            return [_beside_rows(part, x, rows) for part in states]
    elif _pandas.is_series_or_frame(states):
        if isinstance(rows, Indexed):
            return _match(states, rows.names_of_rows())
        if _holds_sequences(x, rows):
            return _match(states, [x.index]) if _data.is_sequence(states.iloc[0]) else states
        if isinstance(rows, Listed) and (indexes := rows.names_of_rows()):
            return _match(states, indexes)
        if isinstance(x, Dataset) and (x.time_name or x.groups):
            raise Error(
                "a Dataset is sorted by group and time, and has no index to match a Series by. "
                "Give labels= to read_data, or pass a list in the order of its steps"
            )
    return states


def _beside_one_table(parts: Any, rows: Indexed) -> Data:
    """A list of states for each sequence of a table, whose groups may lie anywhere in it."""
    if all(map(_pandas.is_series_or_frame, parts)):
        import pandas

        return _match(pandas.concat(parts), rows.names_of_rows())
    if rows.groups is None or rows.keys is None:
        return parts
    groups = rows.keys.codes
    if [len(part) for part in parts] != np.bincount(groups).tolist():
        if np.all(groups[1:] >= groups[:-1]):
            return parts
        raise Error("the lists must have a state for each row of each group; or pass a Series")
    states = np.empty(groups.size, dtype=object)
    states[np.argsort(groups, kind="stable")] = [state for part in parts for state in part]
    return states


def _match(states: Any, indexes: list[Any]) -> Any:
    """A state for each row, which has a label in each of `indexes`; a gap where it has none."""
    named_alike = [index for index in indexes if index.names == states.index.names]
    for candidates in (named_alike, indexes):
        if any(index.equals(states.index) for index in candidates):
            return states
        found = [places for i in candidates if (places := _places(i, states.index)) is not None]
        if any(not np.array_equal(places, found[0]) for places in found):
            raise Error("its index could be the data's index or its times; give it the name of one")
        if found:
            return states.reset_index(drop=True).reindex(found[0])
    raise Error(
        f"its index ({_glimpse(states.index)}) does not name rows of the data "
        f"({_glimpse(indexes[0])}) one to one. {_BY_POSITION}"
    )


def _places(index: Any, given: Any) -> Rows | None:
    """Where each label of `index` is in `given`, or -1; if either has all that the other has."""
    if not (index.is_unique and given.is_unique and index.nlevels == given.nlevels):
        return None
    places: Rows = given.get_indexer(index)
    return places if np.count_nonzero(places >= 0) == min(len(index), len(given)) else None


def _glimpse(index: Any) -> str:
    return ", ".join([*map(str, index[:2]), *(["..."] if len(index) > 2 else [])])


def _row_called(label: Any, rows: Layout, count: int) -> int:
    found = set()
    for index in rows.names_of_rows() or [range(count)]:
        if isinstance(label, tuple) and getattr(index, "nlevels", 1) != len(label):
            continue
        try:
            place = index[label] if isinstance(index, range) else index.get_loc(label)
        except (LookupError, TypeError, ValueError):
            continue
        # A date as text, or a label in an index that repeats others, gives a slice or a mask.
        places = [place] if isinstance(place, int) else np.atleast_1d(np.arange(count)[place])
        if len(places) == 1:
            found.add(int(places[0]))
    if len(found) > 1:
        raise Error(
            f"known: {label!r} is in both the data's index and its times; "
            "pass a Series whose index has the name of one"
        )
    if not found:
        raise Error(f"known: {label!r} does not name one step of the data")
    return found.pop()
