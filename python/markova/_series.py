"""From the rows of a table to the steps of sequences: groups, order in time, and transforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from markova import _core
from markova._core import Observations
from markova._layout import Layout, Rearranged, in_place
from markova._options import as_word

Transform: TypeAlias = Literal["none", "log", "difference", "log-return"]


@dataclass(frozen=True)
class Roles:
    """The columns that order, group or drive the rows, and what is done to the numbers."""

    time: str = ""
    group: str = ""
    transform: str = "none"
    segment: bool = False
    covariates: tuple[str, ...] = ()
    # Whether the data must have those columns. It need not have the ones that a model remembers.
    required: bool = False
    # Whether the group cuts the rows. It does not where lengths or a list have done so.
    cuts: bool = True


NO_ROLES = Roles()


def roles_of(holder: _core.HMM | Observations) -> Roles:
    taken = _core.input_of(holder)
    fields = (taken.time, taken.group, taken.transform, taken.segment, tuple(taken.covariates))
    return NO_ROLES if fields == ("", "", "none", False, ()) else Roles(*fields)


def input_format(
    columns: Sequence[str] = (),
    *,
    time: str | None = None,
    group: str | None = None,
    transform: str | None = None,
    characters: bool = False,
) -> _core.InputFormat:
    return _core.InputFormat(
        columns,
        as_word("time", time) or "",
        as_word("group", group) or "",
        as_word("transform", transform) or "none",
        bool(characters),
    )


def arrange(
    observations: Observations, layout: Layout, transform: str
) -> tuple[Observations, Layout]:
    """The steps that a model sees, and a layout that gives results back in the rows' own order."""
    order = layout.order(observations.boundaries())
    if order is None and transform == "none":
        return observations, layout
    order = order or in_place(observations.boundaries())
    steps = _core.transformed(_core.take_rows(observations, order), transform)
    return steps, Rearranged(layout, order.without_consumed(transform), observations.steps)
