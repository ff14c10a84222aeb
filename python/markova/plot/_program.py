"""The half of `markova plot` that draws. cli/plot/request.hpp describes what it is sent."""

import io
import json
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from markova import _core, plot
from markova._core import Error, Observations
from markova._files import from_json
from markova._types import Floats
from markova.plot._data import Columns, Series
from markova.plot._fitting import draw_comparison, draw_history
from markova.plot._text import choose_fonts, literal
from markova.plot._timeline import Timeline, times_from_text

_REFUSED = 5
_DOTS_PER_INCH = 150
_OPTIONS: dict[str, Callable[[list[str]], Any]] = {
    "between": lambda words: tuple(word or None for word in words),
    "column": "".join,
    "columns": list,
    "kind": "".join,
    "level": lambda words: float(words[0]),
    "matrix": bool,
    "method": "".join,
    "sequence": "".join,
    "steps": lambda words: int(words[0]),
    "transformed": bool,
}


class Request:
    def __init__(self, source: BinaryIO) -> None:
        self.fields: dict[str, bytes] = {}
        while heading := source.readline():
            name, size = heading.decode().split()
            self.fields[name] = source.read(int(size))

    def words(self, name: str) -> list[str]:
        return self.fields.get(name, b"").decode(errors="replace").split("\0")[:-1]

    def word(self, name: str) -> str:
        return "".join(self.words(name))

    def numbers(self, name: str) -> Any:
        return np.frombuffer(self.fields[name], np.float64)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    matplotlib.use("agg")
    warnings.filterwarnings("ignore", "Glyph ")  # choose_fonts says it once, with the remedy.
    warnings.formatwarning = lambda message, *_, **__: f"note: {message}\n"
    try:
        sys.stdout.buffer.write(_render(Request(sys.stdin.buffer)))
    except Error as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_REFUSED)


def _render(request: Request) -> bytes:
    ax = _draw(request)
    figure: Any = ax.figure
    if title := request.word("title"):
        figure.suptitle(literal(title, 200))
        choose_fonts(figure)
    if "size" in request.fields:
        figure.set_size_inches(request.numbers("size"))
    picture = io.BytesIO()
    figure.savefig(picture, format=request.word("format"), dpi=_DOTS_PER_INCH)
    return picture.getvalue()


def _draw(request: Request) -> Axes:
    name = request.word("picture")
    if name in ("history", "comparison"):
        return _draw_report(name, request.fields["report"])
    model = from_json(request.word("model"))
    data = [] if name == "transitions" else [_series(request)]
    options = {
        option: convert(request.words(option))
        for option, convert in _OPTIONS.items()
        if option in request.fields
    }
    for rows in request.fields.keys() & {"ahead", "regressors"}:
        cuts = request.numbers(f"{rows}_boundaries").astype(np.int64)
        options[rows] = np.split(request.numbers(rows).reshape(cuts[-1], -1), cuts[1:-1])
    ax: Axes = getattr(plot, name)(model, *data, **options)
    return ax


def _series(request: Request) -> Series:
    boundaries = request.numbers("boundaries").astype(np.int64)
    observations = _observations(request, boundaries[-1]).with_lengths(np.diff(boundaries))
    if "covariates" in request.fields:
        covariates = _core.view_array(request.numbers("covariates").reshape(observations.steps, -1))
        assert covariates is not None
        observations = observations.with_covariates(covariates)
    names = request.words("names")
    times = times_from_text(request.words("times")) if "times" in request.fields else None
    groups = request.words("groups") or None
    timeline = Timeline.of(boundaries.tolist(), groups, times, request.word("time_name"))
    if "given" not in request.fields:
        return Series(observations, names, timeline)
    given = request.numbers("given").reshape(observations.steps, -1)
    return Series(observations, names, timeline, Columns(given, request.words("given_names")))


def _observations(request: Request, steps: int) -> Observations:
    if steps == 0:
        raise Error("there are no steps to draw")
    values = request.numbers("values").reshape(steps, -1)
    if "vocabulary" in request.fields:
        return _core.read_values(_spelt(values[:, 0], request.words("vocabulary")).tolist(), 1)
    if "words_0" in request.fields:
        table = values.astype(object)
        for column in range(table.shape[1]):
            if words := request.words(f"words_{column}"):
                table[:, column] = _spelt(values[:, column], words)
        return _core.read_values(table.ravel().tolist(), table.shape[1])
    observations = _core.view_array(values)
    assert observations is not None
    return observations


def _spelt(codes: Floats, words: list[str]) -> Any:
    return np.array([*words, None], dtype=object)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def _draw_report(name: str, report: bytes) -> Axes:
    try:
        rows = json.loads(report)[name]
        if name == "history":
            return draw_history(None, np.array([row["log_likelihood"] for row in rows], float))
        by = "states" if "states" in rows[0] else "order"
        return draw_comparison(None, rows, by, next(row[by] for row in rows if row["chosen"]))
    except (ValueError, LookupError, TypeError, StopIteration):
        states = "3" if name == "history" else "1..5"
        raise Error(
            f"the report has no {name}; make one with a command such as "
            f"'markova fit DATA --states {states} -o MODEL --format json > REPORT'"
        ) from None
