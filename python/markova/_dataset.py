"""Data files: tables, tagged words and FASTA."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np

from markova import _core
from markova._core import Error, Observations
from markova._layout import STACKED, Layout, Listed, lengths_between, split
from markova._options import as_choice, as_word
from markova._parameters import as_names
from markova._series import Roles, Transform
from markova._types import Data, FilePath, PerStep

if TYPE_CHECKING:
    from markova._hmm import HMM
    from markova._results import Decoding


class Dataset:
    """What `read_data` found in a file. `fit` and every method of a model take it.

    Values for each step, and results, are an array or a list if the file is one plain sequence,
    and else a list with an item for each sequence. They are in time order.
    """

    def __init__(self, core: _core.Dataset, *, labels_were_named: bool, is_vetted: bool) -> None:
        self._core = core
        self._labels_were_named = labels_were_named
        # Whether it was read for a model, or its rows were declared to be in order.
        self._is_vetted = is_vetted
        self._input = _core.input_of(core.observations)
        self._boundaries = core.observations.boundaries()
        is_many = len(self._boundaries) > 2 or core.groups or self._input.format != "plain"
        self._layout = Listed(self._boundaries, groups=self.groups) if is_many else STACKED

    @cached_property
    def observations(self) -> Data:
        """After the transform. A gap is NaN or None."""
        return self._cut(self._core.observations.values())

    @cached_property
    def labels(self) -> Data | None:
        labels = self._core.labels
        return None if labels is None else self._cut(labels.values())

    @cached_property
    def covariates(self) -> Data | None:
        covariates = self._core.observations.covariates()
        return None if covariates is None else self._cut(covariates.values())

    @cached_property
    def times(self) -> Data | None:
        """As they were written."""
        return self._cut(self._core.times()) if self._core.time_name else None

    @property
    def time_name(self) -> str | None:
        return self._core.time_name or None

    @property
    def groups(self) -> list[str] | None:
        """Each sequence's value in the group column, or its FASTA record's identifier."""
        return self._core.groups or None

    @property
    def columns(self) -> list[str]:
        return self._input.columns

    @property
    def notes(self) -> list[str]:
        """Sentences about anything that was passed over, reordered or assumed."""
        return self._core.notes

    def annotate(
        self,
        model: "HMM",
        decoding: "Decoding | None" = None,
        *,
        format: Literal["conllu", "columns", "tagged", "words", "bed"] | None = None,
    ) -> str:
        """The text of the file with the model's states in it, as `markova decode` writes it.

        Args:
            decoding: Of this data; `model.decode(self)` if None.
            format: If None, the file's own; BED for FASTA, and words for a segmenter.
        """
        path = (decoding or model.decode(self))._path
        return self._core.annotate(model._core, path, as_word("format", format))

    def to_frame(self, **results: PerStep) -> Any:
        """A DataFrame of the groups, times and observations, with `results` beside them.

        A result with several columns, such as `p=model.filter(data)`, gives "p_0", "p_1" and so on.
        """
        import pandas

        core, lengths = self._core, lengths_between(self._boundaries)
        table: dict[str, Any] = {}
        if isinstance(self._layout, Listed):
            keys = np.array(core.groups, dtype=object) if core.groups else range(len(lengths))
            table[core.group_name or "sequence"] = np.repeat(keys, lengths)
        if core.time_name:
            table[core.time_name] = core.times()
        names = _core.column_names(core.observations)
        values: Any = core.observations.values()
        table.update(zip(names, np.transpose(values) if len(names) > 1 else [values], strict=True))
        if (covariates := core.observations.covariates()) is not None:
            by_name = np.asarray(covariates.values()).reshape(covariates.steps, -1).T
            for name, column in zip(self._input.covariates, by_name, strict=True):
                table.setdefault(name, column)
        for name, result in results.items():
            is_listed = isinstance(self._layout, Listed)
            rows = np.concatenate(result) if is_listed else np.asarray(result)
            if rows.shape[:1] != (core.observations.steps,):
                raise Error(
                    f"{name} must have a row for each of the {core.observations.steps} steps"
                )
            parts = (
                {f"{name}_{c}": column for c, column in enumerate(rows.T)}
                if rows.ndim > 1
                else {name: rows}
            )
            table.update(parts)
        return pandas.DataFrame(table)

    def __repr__(self) -> str:
        names = _core.column_names(self._core.observations)
        return (
            f"Dataset(format={self._input.format!r}, sequences={len(self._boundaries) - 1}, "
            f"steps={self._boundaries[-1]}, columns={names})"
        )

    def __reduce__(self) -> NoReturn:
        raise Error(
            "a Dataset cannot be copied or pickled; keep its path and call read_data again, "
            "or keep its to_frame()"
        )

    @cached_property
    def _repeats_times(self) -> bool:
        sequences = split(self._core.times(), self._boundaries) if self.time_name else []
        return any(a == b != "" for times in sequences for a, b in pairwise(times))

    def _cut(self, values: Any) -> Data:
        return split(values, self._boundaries) if isinstance(self._layout, Listed) else values

    def _read_as(self, columns: Sequence[str], roles: Roles) -> tuple[Observations, Layout]:
        """Refuses to differ from the model, since other rows would no longer match `times`."""
        driving = self._input.covariates
        if len(self.columns) > 1 and columns and not _is_alike(self.columns, columns):
            difference = f"has the columns {self.columns}, but the model takes {list(columns)}"
        elif roles.transform not in ("none", self._input.transform):
            difference = f"lacks the model's transform, {roles.transform}"
        elif roles.group and not (self._is_vetted or self.groups) and self._repeats_times:
            difference = f"repeats its times, and lacks the model's group, {roles.group}"
        elif len(driving) > 1 and roles.covariates and not _is_alike(driving, roles.covariates):
            difference = (
                f"has the covariates {driving}, but the model takes {list(roles.covariates)}"
            )
        elif roles.segment and not self._input.characters:
            difference = "is words, but a segmenter takes characters"
        else:
            return self._core.observations, self._layout
        raise Error(f"this data {difference}; read it with read_data(path, model=model)")


def _is_alike(names: Sequence[str], others: Sequence[str]) -> bool:
    return [name.lower() for name in names] == [name.lower() for name in others]


def read_data(
    path: FilePath,
    *,
    model: "HMM | None" = None,
    format: Literal["plain", "sentences", "tagged", "columns", "conllu", "fasta"] | None = None,
    columns: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    time: str | None = None,
    group: str | None = None,
    transform: Transform | None = None,
    labels: FilePath | bool | None = None,
    segment: bool = False,
    keep_order: bool = False,
    characters: bool | None = None,
    layout: Literal["rows", "lines", "single"] | None = None,
    values: Literal["numbers", "symbols"] | None = None,
    blank_lines: Literal["skip", "missing", "split"] | None = None,
    header: bool | None = None,
    skip: int = 0,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: str | Sequence[str] | None = None,
    encoding: str = "UTF-8",
) -> Dataset:
    """Reads text, CSV, CoNLL-U or FASTA, gzipped or not, as the `markova` program does.

    What is left None is worked out from the start of the file. One that could be read in two ways
    is an error that names the option that decides, as the program spells it (`--blank-lines`).

    Args:
        model: The model that the data is for. It supplies the columns, the group, the transform
            and whatever else it was fitted with.
        columns: The observed columns, by name in any case, or by number from "1".
        covariates: Likewise the columns that drive the transitions.
        time: Orders the rows: newest first is reversed, and no order is an error.
        group: Each value of this column is a sequence.
        transform: Differences and returns use up the first row of each sequence.
        labels: The column of known states, a file of them, or True for the
            column that `model` was fitted with. Tagged words bring their own.
        segment: Read words as characters, labelled by their place in the word.
        keep_order: Take the rows as they come, whatever their times.
        characters: Each character is a symbol.
        layout: A line is a step, a line is a sequence, or all values are one sequence.
        blank_lines: An empty row is nothing, a gap, or the end of a sequence.
        skip: Lines to pass over at the top.
        missing: What marks a gap, in place of NA and its like.
        encoding: Any name that iconv knows.
    """
    if not isinstance(path, str | os.PathLike):
        raise Error(f"path must be a file's name, not {type(path).__name__}")
    if model is not None and not isinstance(getattr(model, "_core", None), _core.HMM):
        raise Error(f"model must be an HMM, such as fit.model, not {type(model).__name__}")
    if not isinstance(skip, int) or not 0 <= skip < 2**63:
        raise Error(f"skip is {skip!r}; it must be a number of lines")
    words = {
        "format": format,
        "time": time,
        "group": group,
        "transform": transform,
        "encoding": encoding,
    }
    options: dict[str, object] = {name: as_word(name, word) for name, word in words.items()}
    for name, mark in {"delimiter": delimiter, "decimal": decimal}.items():
        if mark is not None and len((as_word(name, mark) or "").encode()) != 1:
            raise Error(f"{name} is {mark!r}; it must be one ASCII character")
        options[name] = mark
    for name, names in {"columns": columns, "covariates": covariates, "missing": missing}.items():
        options[name] = [names] if isinstance(names, str) else as_names(name, names)
    flags = {
        "segment": segment,
        "keep_order": keep_order,
        "characters": characters,
        "header": header,
    }
    options |= {name: None if flag is None else bool(flag) for name, flag in flags.items()}
    options |= {
        "model": None if model is None else model._core,
        "layout": as_choice("layout", layout or "automatic", _core.Layout),
        "values": as_choice("values", values or "automatic", _core.Values),
        "blank_lines": as_choice("blank_lines", blank_lines or "automatic", _core.BlankLines),
        "skip": skip,
    }
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and Path(labels).is_file()):
        options["label_file"] = labels
    elif isinstance(labels, bool):
        options["labelled"] = labels
    else:
        options["labels"] = as_word("labels", labels)
    given = {name: value for name, value in options.items() if value is not None}
    return Dataset(
        _core.read_data(path, given),
        labels_were_named=bool(labels or segment),
        is_vetted=model is not None or bool(keep_order),
    )
