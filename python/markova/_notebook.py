"""How HMMs, fits and their results show in a notebook: as tables, of which large ones are abridged.

The displays are kept together here, so that the classes need know nothing of HTML.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markova import _pandas
from markova._bootstrap import Bootstrap
from markova._classifier import Classifier
from markova._display import MOST_COLUMNS, MOST_ROWS, Cell, Sheet, counted, listed
from markova._emission import Emission
from markova._fit_chain import ChainFit
from markova._fit_network import NetworkFit
from markova._fit_results import Comparison, Fit
from markova._forecast import Forecast
from markova._hmm import HMM
from markova._parameters import describe
from markova._results import Decoding, Enumeration, Explanation, Paths, Sample
from markova._types import Floats, Path, RawTable

Sheets = Iterator[Sheet]

_MOST_STEPS = 12
_MOST_SYMBOLS_LISTED = 6
_LONGEST_NOTE = 1000


def add_displays() -> None:
    displays: dict[type, Callable[[Any], Sheets]] = {
        HMM: _model,
        Emission: _emission,
        Classifier: _classifier,
        Fit: _fit,
        ChainFit: _fit,
        NetworkFit: _fit,
        Comparison: _comparison,
        Bootstrap: _bootstrap,
        Decoding: _decoding,
        Enumeration: _enumeration,
        Explanation: _explanation,
        Forecast: _forecast,
        Paths: _paths,
        Sample: _sample,
    }
    for kind, sheets in displays.items():
        kind._repr_html_ = _as_method(sheets)  # type: ignore[attr-defined]


def _as_method(sheets: Callable[[Any], Sheets]) -> Callable[[object], str]:
    def _repr_html_(self: object) -> str:
        return "".join(sheet.html() for sheet in sheets(self))

    return _repr_html_


def _model(model: HMM) -> Sheets:
    names, table = model.states, model._core.transitions
    contexts = names
    if model.order > 1:
        pairs = (f"{before} → {now}" for before in names for now in names)
        contexts = [*names, *islice(pairs, MOST_ROWS)]
    ends = [] if model.end is None else [model.end]
    header = ["state", "start", *["end"] * len(ends), *(f"→ {name}" for name in names)]
    rows = (
        [context, model.start[i] if i < len(names) else None, *(end[i] for end in ends), *row]
        for i, context in enumerate(contexts)
        for row in [_row(table, i)[:MOST_COLUMNS]]
    )
    order = "" if model.order == 1 else f" of order {model.order}"
    yield Sheet(f"HMM{order} with {counted(len(names), 'state')}", header, rows, _shape(table)[0])
    if effects := model.covariates:
        for k, centre in enumerate(effects.centre):
            name = effects.names[k] if effects.names else f"covariate {k}"
            slopes = (
                [state, *row]
                for state, row in zip(names, effects.coefficients[..., k], strict=True)
            )
            caption = f"coefficients of {name}; the transitions are those at {centre:.6g}"
            yield Sheet(caption, ["state", *header[-len(names) :]], slopes, len(names))
    if durations := model._core.durations:
        family, arrays = durations
        sizes = [arrays["sizes"]] if "sizes" in arrays else []
        stays = zip(names, model.expected_durations(), *sizes, strict=True)
        header = ["state", "mean", *["size"] * len(sizes)]
        yield Sheet(f"{family} durations", header, map(list, stays), len(names))
    yield from _emission(model.emission, names, model.columns)


def _emission(emission: Emission, names: Sequence[str] = (), columns: Sequence[str] = ()) -> Sheets:
    """A row for each state. Parameters that have no such row are named in the caption."""
    names = names or [str(i) for i in range(emission.states)]
    columns = columns or [str(c) for c in range(emission.dimensions)]
    caption = [f"{emission.family} emission"]
    header: list[str] = []
    cells: list[Callable[[int], Sequence[Cell]]] = []
    for name, value in emission._raw.items():
        is_of_symbols = name == "probabilities" and hasattr(emission, "symbols")
        if is_of_symbols and isinstance(value, tuple | np.ndarray):
            symbols = [str(symbol) for symbol in emission.symbols]
            few = len(symbols) < MOST_COLUMNS
            header += symbols if few else [f"likeliest of {counted(len(symbols), 'symbol')}"]
            cells.append(_row_of(value) if few else _likeliest_of(value, symbols))
        elif isinstance(value, np.ndarray) and _is_by_state(emission, name, value):
            table = value.reshape(emission.states, -1)
            places = np.ndindex(value.shape[1:])
            header += [_indexed(name, place, columns) for place in places]
            cells.append(_row_of(table))
        elif name != "symbols":
            caption.append(f"{name}: {describe(value)}")
    rows = ([state, *(c for part in cells for c in part(i))] for i, state in enumerate(names))
    yield Sheet("; ".join(caption), ["state", *header], rows, len(names))


def _is_by_state(emission: Emission, name: str, value: Floats) -> bool:
    """Whether the axes are the states, and then any number of the data's columns."""
    if name == "symbols" or (name == "covariances" and emission.covariance == "tied"):
        return False
    return (
        value.ndim > 0
        and value.shape[0] == emission.states
        and set(value.shape[1:]) <= {emission.dimensions}
    )


def _indexed(name: str, place: tuple[int, ...], columns: Sequence[str]) -> str:
    return f"{name}[{', '.join(columns[c] for c in place)}]" if len(columns) > 1 and place else name


def _shape(table: RawTable) -> tuple[int, ...]:
    return table[0] if isinstance(table, tuple) else table.shape


def _row(table: RawTable, i: int) -> Floats:
    if not isinstance(table, tuple):
        return np.asarray(table[i])
    (_, width), rows, columns, values = table
    return np.bincount(columns[rows == i], values[rows == i], width).astype(np.float64)


def _row_of(table: RawTable) -> Callable[[int], Sequence[Cell]]:
    return lambda i: list(_row(table, i)[:MOST_COLUMNS])


def _likeliest_of(table: RawTable, symbols: Sequence[str]) -> Callable[[int], Sequence[Cell]]:
    def cell(i: int) -> list[str]:
        row = _row(table, i)
        best = np.argsort(-row, kind="stable")[:_MOST_SYMBOLS_LISTED]
        return [", ".join(f"{symbols[k]} ({row[k]:.2g})" for k in best if row[k] > 0)]

    return cell


def _classifier(classifier: Classifier) -> Sheets:
    models = classifier.models
    rows = (
        [str(name), prior, str(model.state_count), model.emission.family]
        for (name, model), prior in zip(models.items(), classifier.priors, strict=True)
    )
    yield Sheet("Classifier", ["class", "prior", "states", "emission"], rows, len(models))


def _fit(fit: Fit | ChainFit | NetworkFit[Any]) -> Sheets:
    figures = {
        name: value
        for name, value in vars(fit).items()
        if np.isscalar(value) and not name.startswith("_")
    }
    yield Sheet(type(fit).__name__, list(figures), [list(map(_figure, figures.values()))], 1)
    if fit.notes:
        yield Sheet("", ["notes"], ([note[:_LONGEST_NOTE]] for note in fit.notes), len(fit.notes))
    if rows := getattr(fit, "comparison", None):
        yield from _comparison(
            rows, fit.model.state_count if isinstance(fit, Fit) else fit.model.order
        )
    yield from _model(fit.model) if isinstance(fit, Fit) else [fit.model._sheet()]


def _figure(value: Any) -> str:
    """Log-likelihoods and criteria are compared by their differences, so the decimals are fixed."""
    return f"{value:,.3f}" if isinstance(value, float) else "" if value is None else str(value)


def _comparison(rows: Sequence[Any], chosen: int | None = None) -> Sheets:
    """The first field of a row is what was compared."""
    names = [field.name for field in fields(rows[0]) if field.repr] if rows else []
    names = [name for name in names if any(getattr(row, name) is not None for row in rows)]
    table = (
        [
            *(_figure(getattr(row, name)) for name in names),
            "chosen" * (getattr(row, names[0]) == chosen),
        ]
        for row in rows
    )
    yield Sheet(f"{counted(len(rows), 'fit')} compared", [*names, ""], table, len(rows))


def _bootstrap(result: Bootstrap) -> Sheets:
    caption = f"{result.level * 100:g}% intervals from {counted(result.replicates, 'replicate')}"
    for name, interval in result.intervals.items():
        columns = vars(interval)
        rows = (
            [f"{name}{list(place)}", *(column[place] for column in columns.values())]
            for place in np.ndindex(interval.estimate.shape)
        )
        yield Sheet(caption, ["", *columns], rows, interval.estimate.size)
        caption = ""
    if result.notes:
        yield Sheet("", ["notes"], ([note] for note in result.notes), len(result.notes))


def _decoding(decoding: Decoding) -> Sheets:
    path = decoding._path
    steps = np.bincount(path, minlength=len(decoding._names))
    caption = (
        f"Decoding of {counted(len(path), 'step')}, with log_probability "
        f"{_figure(decoding.log_probability)}"
    )
    if len(path) <= MOST_COLUMNS:
        caption += f": {listed([decoding._names[state] for state in path])}"
    rows = (
        [decoding._names[i], f"{steps[i]:,}", f"{steps[i] / len(path):.1%}"]
        for i in np.flatnonzero(steps).tolist()
    )
    yield Sheet(caption, ["state", "steps", "share"], rows, int(np.count_nonzero(steps)))


def _enumeration(paths: Enumeration) -> Sheets:
    order = np.argsort(-paths.log_probabilities, kind="stable")
    rows = ([_path_text(paths.paths[k]), paths.probabilities[k]] for k in order)
    caption = f"Paths, likeliest first; log_likelihood {_figure(paths.log_likelihood)}"
    yield Sheet(caption, ["path", "probability"], rows, len(order))


def _paths(paths: Paths) -> Sheets:
    rows = (
        [_path_text(path, paths._names), probability]
        for path, probability in zip(paths.states, paths.probabilities, strict=True)
    )
    yield Sheet(counted(len(paths), "path"), ["path", "P(path | x)"], rows, len(paths))


def _path_text(path: Path, names: Sequence[str] = ()) -> str:
    first = [names[state] if names else str(state) for state in path[:MOST_ROWS]]
    return ", ".join(first) + (f", ... {len(path) - MOST_ROWS:,} more" * (len(path) > MOST_ROWS))


def _forecast(forecast: Forecast) -> Sheets:
    parts = {name: getattr(forecast, name) for name in ("mean", "median", "lower", "upper")}
    if forecast.mean is not None:
        caption = f"{listed(forecast.columns or [])}, with {forecast.level * 100:g}% intervals"
        yield _by_step(f"Forecast of {caption}", parts, 1, "ahead")
    if forecast.symbols is not None:
        table, symbols = np.asarray(forecast.probabilities), list(map(str, forecast.symbols))
        likeliest = _likeliest_of(table, symbols)
        rows = ([str(h + 1), *likeliest(h)] for h in range(min(len(table), _MOST_STEPS)))
        yield Sheet("Forecast of symbols", ["ahead", "likeliest"], rows, len(table))
    running = {"running": forecast.running} if np.min(forecast.running) < 1 else {}
    yield _by_step("Forecast of states", running | {"state": forecast.states}, 1, "ahead")


def _explanation(tables: Explanation) -> Sheets:
    figures: list[Cell] = [
        tables.probability,
        tables.path_probability,
        _path_text(np.ravel(tables.path)),
    ]
    yield Sheet("Explanation", ["probability", "path_probability", "path"], [figures], 1)
    for name in ("emissions", "alpha", "beta", "gamma", "delta", "psi"):
        yield _by_step(name, {"state": getattr(tables, name)})


def _sample(sample: Sample) -> Sheets:
    observations, states, caption = sample.observations, sample.states, "Sample"
    if isinstance(states, list):
        caption = f"Sample of {counted(len(states), 'sequence')}; the first"
        observations, states = (observations[0], states[0]) if states else ([], [])
    # Levels from a model of returns begin with one that no state emitted.
    states = [None] * (len(observations) - len(states)) + list(states[:_MOST_STEPS])
    yield _by_step(caption, {"observation": observations, "state": states})


def _by_step(caption: str, parts: Mapping[str, Any], first: int = 0, noun: str = "step") -> Sheet:
    """Results with a row for each step, side by side."""
    header, tables = [noun], []
    for name, part in parts.items():
        table: NDArray[Any] = np.asarray(part[:_MOST_STEPS], dtype=object)
        if table.ndim == 1:
            header.append(name)
        else:
            is_named = _pandas.is_series_or_frame(part)
            header += [f"{name} {c}" for c in (part.columns if is_named else range(table.shape[1]))]
        tables.append(table)
    count = len(next(iter(parts.values())))
    rows = ([str(t), *row] for t, row in enumerate(np.column_stack(tables), first))
    return Sheet(caption, header, rows, count)
