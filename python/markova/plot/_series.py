"""Panels with time across."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from markova._types import Floats, Path
from markova.plot._artists import LANE_HEIGHT, Bands, Trace
from markova.plot._style import (
    GREY,
    WIDTH,
    Target,
    evenly,
    given_axes,
    ink,
    letters_across,
    panels,
    state_colors,
    state_labels,
)
from markova.plot._text import literal, width
from markova.plot._timeline import Timeline

MOST_PANELS = 8
_RIBBON = 0.045
_MOST_STEPS_DOTTED = 400
_MOST_RUNS_WITH_MEANS = 100
_MOST_LANES_NAMED = 40
_MOST_WORDS_NAMED = 10
_MOST_PLAIN_LANES = 150


def stack(
    ax: Target, timeline: Timeline, columns: Sequence[int], height: float
) -> list[tuple[Axes, Timeline, int]]:
    """A panel for each column; and for each sequence too, rather than end to end, if they fit."""
    room = MOST_PANELS if ax is None else len(given_axes(ax))
    columns, parts = columns[:room], [timeline]
    sequences = np.flatnonzero(np.diff(timeline.boundaries))
    if timeline.sequences > 1 and len(sequences) * len(columns) <= room:
        parts = [timeline.only(int(s)) for s in sequences]
    cells = [(part, column) for part in parts for column in columns]
    size = WIDTH, 0.9 + height * len(cells) ** 0.7
    axes = panels(ax, size, ";".join(chr(ord("A") + row) for row in range(len(cells))))
    for row, (one, (part, _)) in enumerate(zip(axes, cells, strict=True)):
        part.set_axis(one)
        if ax is None and row + 1 < len(cells):
            one.set_xlabel("")
        if ax is None and row % len(columns) > 0:
            one.sharex(axes[row - 1])
            axes[row - 1].tick_params(labelbottom=False)
        if part.sequences == 1 and part.names is not None and row % len(columns) == 0:
            one.set_title(literal(part.name(0)), loc="left", fontsize="medium")
    return [(one, *cell) for one, cell in zip(axes, cells, strict=True)]


def draw_shaded(ax: Axes, timeline: Timeline, values: Floats, path: Path, states: int) -> None:
    """A line over a tint for each state. The ribbon beneath shows even a run of one step."""
    colors, y = state_colors(states), timeline.take(values)
    path = timeline.take(path)
    Bands(ax, timeline.edges, path, colors, "mean", (_RIBBON, 1), alpha=0.25, label="_shading")
    Bands(ax, timeline.edges, path, colors, "peak", (0, _RIBBON), label="_ribbon")
    Bands(ax, timeline.edges, path, colors, "lone", (0, 2 * _RIBBON), label="_lone runs")
    ax.set_ymargin(0.1)
    Trace(ax, timeline.positions, y, timeline.boundaries, color=ink())
    if len(y) <= _MOST_STEPS_DOTTED:
        dots = np.array(colors)[path]
        ax.scatter(
            timeline.positions,
            y,
            16 if len(y) <= 200 else 9,
            dots,
            edgecolors=ink(),
            linewidths=0.4,
            zorder=3,
        )


def draw_means(ax: Axes, timeline: Timeline, path: Path, means: Floats) -> None:
    """A level for each run, unless they are too many to tell apart."""
    path = timeline.take(path)
    first = np.append(0, np.flatnonzero(np.diff(path)) + 1)
    if len(first) > _MOST_RUNS_WITH_MEANS:
        return
    ends = timeline.edges[np.append(first, len(path))]
    levels, colors = means[path[first]], np.array(state_colors(len(means)))[path[first]]
    lines = [[(ends[k], level), (ends[k + 1], level)] for k, level in enumerate(levels)]
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=1.6, zorder=2.5))
    ax.autoscale_view(scalex=False)


def lanes_height(states: int, each: float) -> float:
    return min(7.0, max(each * min(states, 4), 0.22 * states))


def draw_lanes(ax: Axes, edges: Floats, weights: Path | Floats, names: Sequence[str]) -> None:
    """A lane for each state. Where steps share a column, it is pale up to their peak."""
    colors = state_colors(len(names))
    # An outline keeps a lane in sight that is thinner than a line.
    outline: dict[str, Any] = {
        "edgecolors": colors,
        "linewidths": 0.8 if len(names) > _MOST_PLAIN_LANES else 0,
    }
    Bands(ax, edges, weights, colors, "peak", alpha=0.4, label="_peak", **outline)
    Bands(ax, edges, weights, colors, "mean", label="_mean", **outline)
    shown, labels = evenly(len(names), _MOST_LANES_NAMED), state_labels(names)
    ax.set_yticks(list(shown), [literal(labels[i], 24) for i in shown])
    if len(names) <= _MOST_LANES_NAMED:
        for lane in shown:
            ax.axhspan(
                lane - LANE_HEIGHT / 2,
                lane + LANE_HEIGHT / 2,
                color=GREY,
                alpha=0.1,
                linewidth=0,
                zorder=0,
            )
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params("y", length=0)
    ax.spines["left"].set_visible(False)


def label_with_words(ax: Axes, words: Sequence[str]) -> None:
    """A column of words is drawn as their places in this list."""
    if words:
        shown = evenly(len(words), _MOST_WORDS_NAMED)
        ax.set_yticks(list(shown), [literal(words[k], 16) for k in shown])


def label_with_symbols(ax: Axes, timeline: Timeline, symbols: Sequence[Any]) -> None:
    """Each step's symbol takes the place of its number, if there is room."""
    texts = ["" if symbol is None or symbol != symbol else str(symbol) for symbol in symbols]
    room = letters_across(ax) / len(texts)
    ax.set_xticks(timeline.positions, [literal(text, 16) for text in texts])
    ax.tick_params("x", length=0, labelrotation=90 if max(map(width, texts)) > room else 0)
    for edge in timeline.edges[1:-1]:
        ax.axvline(edge, color=ax.get_facecolor(), linewidth=1.5, zorder=1.5)
    ax.set_xlabel("")
