"""The data of a fit, with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markova import _core, _data, _pandas, _series
from markova._core import Error, Observations
from markova._covariates import read_with_covariates
from markova._dataset import Dataset
from markova._layout import Layout
from markova._parameters import as_names
from markova._series import NO_ROLES
from markova._states import read_states
from markova._types import Data, Lengths


@dataclass(slots=True)
class Training:
    observations: Observations
    labels: Observations | None
    layout: Layout
    holds_categories: bool

    def read_alike(self, x: Data) -> Observations:
        """Other data, such as held-out data, read as this was."""
        return _data.read(
            x, None, self.observations.columns(), _series.roles_of(self.observations)
        )[0]


def read_training(
    x: Data,
    lengths: Lengths | None,
    init: _core.HMM | None,
    labels: Data | None,
    *,
    finds_states: bool,
    time: str | None,
    columns: str | Sequence[str] | None,
    group: str | None,
    transform: str | None,
    covariates: Data | None = None,
) -> Training:
    """The data of a fit, marked with all that the model is to remember about reading it."""
    chosen = [columns] if isinstance(columns, str) else as_names("columns", columns)
    roles = NO_ROLES if init is None else _series.roles_of(init)
    if chosen or not (time is group is transform is None):
        asked = _series.input_format(chosen, time=time, group=group, transform=transform)
        _refuse_table_options(x, names_columns=bool(chosen or time or group))
        given = roles.transform if transform is None else asked.transform
        roles = replace(
            roles,
            time=time or roles.time,
            group=group or roles.group,
            transform=given,
            required=bool(time or group),
        )
    label_column = ""
    if isinstance(labels, str) and _pandas.is_series_or_frame(x) and x.ndim == 2:
        labels = _pandas.select_columns(x, [labels]).iloc[:, 0]
        x, label_column = x.drop(columns=labels.name), str(labels.name)

    observations, layout = read_with_covariates(
        x, lengths, chosen or ([] if init is None else init.columns), roles, covariates
    )
    states = None if labels is None else read_states("labels", labels, x, layout)
    if isinstance(x, Dataset):
        if states is None and (x._labels_were_named or not finds_states):
            states = x._core.labels
        return Training(observations, states, layout, holds_categories=False)
    if init is None and _data.looks_unsplit(x, observations):
        raise Error(_data.UNSPLIT_ADVICE)
    if roles is not NO_ROLES or label_column:
        observations = _core.with_roles(observations, roles.time, roles.group, label_column)
    if init is not None:
        return Training(observations, states, layout, holds_categories=False)
    if _pandas.is_series_or_frame(x) and x.ndim == 2:
        x = _pandas.select_columns(x, observations.columns())
    if observations.is_text and _pandas.is_series_or_frame(x):
        _pandas.refuse_stray_words(x, observations.vocabulary())
    is_categorical = roles.transform == "none" and _data.holds_categories(x)
    return Training(observations, states, layout, is_categorical)


def _refuse_table_options(x: Data, *, names_columns: bool) -> None:
    if isinstance(x, Dataset):
        raise Error("give time=, columns=, group= and transform= to read_data, not to fit")
    _data.refuse_dask_frame(x)
    first = x[0] if isinstance(x, list | tuple) and x else x
    if names_columns and not _pandas.is_series_or_frame(first):
        raise Error(f"time=, columns= and group= need a DataFrame, not {type(first).__name__}")
