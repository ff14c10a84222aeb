"""Gives the engine's stacked results the form that the data came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from markova._types import PerStep


class Layout:
    """One sequence, or one array cut by `lengths=`: results stay stacked."""

    def arrange(self, rows: NDArray[Any], label: str | Sequence[str]) -> PerStep:
        """`rows` has one row a step. `label` names it if it has one axis, or else its columns."""
        return rows


STACKED = Layout()


@dataclass(frozen=True)
class Indexed(Layout):
    """A Series or a DataFrame: results carry its index."""

    index: Any

    def arrange(self, rows: NDArray[Any], label: str | Sequence[str]) -> PerStep:
        import pandas

        if rows.ndim == 1:
            return pandas.Series(rows, index=self.index, name=label, copy=False)
        return pandas.DataFrame(rows, index=self.index, columns=label, copy=False)


@dataclass(frozen=True)
class Batch(Layout):
    """An array with three axes: results keep its first two."""

    sequences: int
    steps: int

    def arrange(self, rows: NDArray[Any], label: str | Sequence[str]) -> PerStep:
        return rows.reshape(self.sequences, self.steps, *rows.shape[1:])


@dataclass(frozen=True)
class Listed(Layout):
    """A list of sequences: results are a list of views, each in the form of its own sequence."""

    boundaries: list[int]
    members: list[Layout] | None = None

    def arrange(self, rows: NDArray[Any], label: str | Sequence[str]) -> PerStep:
        pieces = split(rows, self.boundaries)
        if self.members is None:
            return pieces
        return [
            member.arrange(piece, label) for member, piece in zip(self.members, pieces, strict=True)
        ]


def split(rows: NDArray[Any] | list[Any], boundaries: list[int]) -> list[Any]:
    return [rows[begin:end] for begin, end in pairwise(boundaries)]
