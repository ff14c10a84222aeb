"""The pictures of data under a model."""

from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from markova import _core
from markova._core import Error
from markova._covariates import count_of, read_ahead
from markova._fit_results import Fit
from markova._hmm import HMM
from markova._options import as_choice, as_real
from markova._types import Data, Floats, Lengths, Name, Names, Path
from markova.plot import _residuals
from markova.plot._data import Series, as_model, emits_symbols, read
from markova.plot._fan import draw_fan, draw_states_ahead, recent
from markova.plot._series import (
    draw_lanes,
    draw_means,
    draw_shaded,
    label_with_symbols,
    label_with_words,
    lanes_height,
    stack,
)
from markova.plot._style import WIDTH, Target, add_state_key, finish, panels
from markova.plot._text import literal

Span: TypeAlias = tuple[Any, Any] | None

_MOST_SYMBOLS_SHOWN = 60


def states(
    model: HMM | Fit,
    x: Data,
    lengths: Lengths | None = None,
    *,
    method: Literal["viterbi", "posterior"] = "viterbi",
    covariates: Data | None = None,
    sequence: Name | None = None,
    between: Span = None,
    columns: Names | None = None,
    transformed: bool = False,
    ax: Target = None,
) -> Axes:
    """The data shaded by its decoded states, with a panel for each column.

    Symbols and precomputed likelihoods have no line to draw, so they get a lane for each state.

    Args:
        method: As in `HMM.decode`.
        sequence: Show only this one, by its name or its number from 0.
        between: Show only the steps from one time to another, both included. Either may be None.
            The states are still those of the whole data.
        columns: Show only these, by name or by number from 0.
        transformed: Show the numbers after the model's transform: the returns, not the prices.
    """
    model = as_model(model)
    series = read(model, x, lengths, covariates)
    timeline = series.timeline.select(sequence, between)
    path = _decode(model, series, method)
    if emits_symbols(model) or model.emission.family == "precomputed":
        cells = stack(ax, timeline, [0], lanes_height(model.state_count, 0.4))
        for one, part, _ in cells:
            draw_lanes(one, part.edges, part.take(path), model.states)
            is_short = len(part.rows) <= _MOST_SYMBOLS_SHOWN
            if is_short and part.time_name == "step" and emits_symbols(model):
                symbols = series.observations.values()
                label_with_symbols(one, part, [symbols[row] for row in part.rows])
        return finish([one for one, _, _ in cells])

    given = None if transformed else series.given
    shown = given or series.modelled()
    means = None if given else _means(model)
    cells = stack(ax, timeline, shown.find(columns), 2.4)
    for one, part, column in cells:
        draw_shaded(one, part, shown.values[:, column], path, model.state_count)
        label_with_words(one, series.words(column))
        if means is not None:
            draw_means(one, part, path, means[:, column])
        one.set_ylabel(literal(shown.names[column]))
    axes = [one for one, _, _ in cells]
    add_state_key(axes, model.states)
    return finish(axes)


def probabilities(
    model: HMM | Fit,
    x: Data,
    lengths: Lengths | None = None,
    *,
    kind: Literal["posterior", "filter"] = "posterior",
    covariates: Data | None = None,
    sequence: Name | None = None,
    between: Span = None,
    ax: Target = None,
) -> Axes:
    """The probability of each state over time, in a lane that is full where it is 1.

    Args:
        kind: Given the whole sequence, or only the past and the present.
        sequence: As in `states`.
        between: As in `states`.
    """
    if kind not in ("posterior", "filter"):
        raise Error(f"kind is {kind!r}; it must be 'posterior' or 'filter'")
    model = as_model(model)
    series = read(model, x, lengths, covariates)
    timeline = series.timeline.select(sequence, between)
    table = getattr(model._core, kind)(series.observations, None, None)
    cells = stack(ax, timeline, [0], lanes_height(model.state_count, 0.65))
    for one, part, _ in cells:
        draw_lanes(one, part.edges, part.take(table), model.states)
        one.set_ylabel("probability" if kind == "posterior" else "filtered probability")
    return finish([one for one, _, _ in cells])


def residuals(
    model: HMM | Fit,
    x: Data,
    lengths: Lengths | None = None,
    *,
    kind: Literal["forecast", "ordinary"] = "forecast",
    covariates: Data | None = None,
    sequence: Name | None = None,
    between: Span = None,
    column: Name | None = None,
    ax: Target = None,
) -> Axes:
    """Three panels of pseudo-residuals: over time, against normal quantiles, and by lag.

    If the model is right, 95% lie between the dashes, the quantiles follow the diagonal, and 95% of
    the autocorrelations stay in the grey band.

    Args:
        kind: As in `HMM.residuals`.
        sequence: As in `states`.
        between: As in `states`.
        column: By name or by number from 0. If None, the first that has residuals.
    """
    model = as_model(model)
    series = read(model, x, lengths, covariates)
    timeline = series.timeline.select(sequence, between)
    table = model._core.residuals(
        series.observations, as_choice("kind", kind, _core.ResidualKind), None
    )
    modelled = series.modelled()
    first = int(np.isfinite(table).any(axis=0).argmax())
    [position] = modelled.find([first if column is None else column])
    values = timeline.take(table[:, position])
    if not np.isfinite(timeline.take(modelled.values[:, position])).any():
        raise Error("there are no residuals to draw: every step is missing")
    if not np.isfinite(values).any():
        raise Error(
            f"{modelled.names[position]!r} has no residuals to draw: there are none for a "
            "categorical column, a regressor, or a step whose regressors are not all known"
        )

    axes = panels(ax, (WIDTH, 5.6), "TT;QA")
    timeline.set_axis(axes[0])
    path = _decode(model, series, "viterbi")
    draw_shaded(axes[0], timeline, table[:, position], path, model.state_count)
    _residuals.draw_bounds(axes[0])
    of_what = f" of {modelled.names[position]}" if len(modelled.names) > 1 else ""
    axes[0].set_ylabel(literal(f"residual{of_what}"))
    add_state_key(axes[:1], model.states)
    if len(axes) > 1:
        _residuals.draw_quantiles(axes[1], values)
    if len(axes) > 2:
        _residuals.draw_autocorrelation(axes[2], values, timeline.boundaries)
    return finish(axes)


def forecast(
    model: HMM | Fit,
    x: Data,
    steps: int = 10,
    *,
    lengths: Lengths | None = None,
    level: float = 0.95,
    ahead: Data | None = None,
    regressors: Data | None = None,
    covariates: Data | None = None,
    sequence: Name | None = None,
    columns: Names | None = None,
    ax: Target = None,
) -> Axes:
    """The end of one sequence, and a fan of what follows it. For symbols, the states that follow.

    Args:
        level: The probability in the outer interval of the fan. The inner has half.
        ahead: The covariates of the steps ahead, as in `HMM.forecast`.
        regressors: Those of a regression, without which its states are drawn.
        sequence: Which to forecast, if there are several.
        columns: As in `states`.
    """
    model = as_model(model)
    series = read(model, x, lengths, covariates)
    timeline = series.timeline.select(sequence, None)
    if timeline.sequences > 1:
        raise Error(f"the data has {timeline.sequences:,} sequences; say which sequence to draw")
    index = int(np.searchsorted(series.timeline.boundaries, timeline.rows[0], "right")) - 1

    driving, _ = read_ahead(ahead, model._roles, count_of(model._core), series.timeline.names)
    terms, _ = model._read_regressors(regressors, series.timeline.names)

    def at_level(level: float) -> dict[str, Floats]:
        fields = _core.forecast(
            model._core, series.observations, steps, level, None, driving, terms
        )
        return {name: rows[index * steps : (index + 1) * steps] for name, rows in fields.items()}

    outer = at_level(as_real("level", level))
    timeline = recent(timeline, steps)
    if "median" not in outer:
        [(one, _, _)] = stack(ax, timeline, [0], lanes_height(model.state_count, 0.65))
        past = timeline.take(model._core.filter(series.observations, None, None))
        draw_states_ahead(one, timeline, past, outer["states"], model.states)
        return finish([one])

    intervals = {level: outer} | ({0.5: at_level(0.5)} if level > 0.5 else {})
    modelled = series.modelled()
    if model.end is None:
        path = _decode(model, series, "viterbi")
    else:  # Decoding would take the sequence as ended.
        path = model._core.filter(series.observations, None, None).argmax(axis=1).astype(np.int32)
    # Regressors and words have no fan.
    fanned = np.flatnonzero(np.isfinite(outer["median"]).any(axis=0)).tolist()
    cells = stack(
        ax, timeline, modelled.find((fanned or None) if columns is None else columns), 2.4
    )
    for one, _, column in cells:
        draw_shaded(one, timeline, modelled.values[:, column], path, model.state_count)
        label_with_words(one, series.words(column))
        key = draw_fan(one, timeline, intervals, column)
        one.set_ylabel(literal(modelled.names[column]))
    axes = [one for one, _, _ in cells]
    add_state_key(axes, model.states, key)
    return finish(axes)


def _decode(model: HMM, series: Series, method: str) -> Path:
    chosen = as_choice("method", method, _core.DecodeMethod)
    return model._core.decode(series.observations, chosen, None, None)[0]


def _means(model: HMM) -> Floats | None:
    """N x D, for the families whose parameters give them."""
    emission, states = model.emission, model.state_count
    means = getattr(emission, "means", getattr(emission, "rates", None))
    if means is None:
        return None
    if emission.family == "gaussian_mixture":
        parts = np.reshape(means, (*emission.weights.shape, -1))
        means = np.einsum("nk,nkd->nd", emission.weights, parts)
    return np.reshape(means * (1 - getattr(emission, "zeros", 0)), (states, -1))
