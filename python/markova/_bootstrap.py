"""Confidence intervals for a fitted model."""

import warnings
from dataclasses import dataclass

import numpy as np

from markova import _core, _options
from markova._core import Error
from markova._fit_results import Fit
from markova._hmm import HMM
from markova._states import read_states
from markova._types import Data, Floats, Lengths

_MOST_ROWS_SHOWN = 60


@dataclass(frozen=True, eq=False)
class Interval:
    """Each array has the parameter's shape; for a sparse table, it holds the stored values."""

    estimate: Floats
    lower: Floats
    upper: Floats
    standard_error: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """Intervals by the parameter's name: `result["means"].lower`.

    Attributes:
        intervals: "start" is left out for one sequence, unless the chain is stationary.
        notes: Sentences about replicates that did not converge or that collapsed.
    """

    intervals: dict[str, Interval]
    level: float
    replicates: int
    notes: list[str]

    def __getitem__(self, name: str) -> Interval:
        return self.intervals[name]

    def __repr__(self) -> str:
        lines = [
            f"{self.level * 100:g}% intervals from {self.replicates} replicates",
            f"{'':20}{'estimate':>14}{'lower':>14}{'upper':>14}",
        ]
        for name, interval in self.intervals.items():
            if interval.estimate.size > _MOST_ROWS_SHOWN:
                lines.append(f"{name:20}<shape {interval.estimate.shape}>")
                continue
            columns = interval.estimate, interval.lower, interval.upper
            lines.extend(
                f"{name + str(list(index)):20}" + "".join(f"{c[index]:14.6g}" for c in columns)
                for index in np.ndindex(interval.estimate.shape)
            )
        return "\n".join(lines + self.notes)


def bootstrap(
    fit: Fit | HMM,
    x: Data,
    lengths: Lengths | None = None,
    *,
    replicates: int = 500,
    level: float = 0.95,
    covariates: Data | None = None,
    labels: Data | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Bootstrap:
    """Percentile intervals by the parametric bootstrap.

    Data with the lengths and gaps of `x` is drawn from the model and fitted again, and the states
    of each fit are matched to the model's.

    Args:
        fit: A fit, whose frozen parameters, priors and other controls are then used; or a model.
        x: The data that it was fitted to.
        covariates: Those that it was fitted with, which every draw keeps.
        labels: Those that it was fitted with.
        progress: Whether a long run shows a bar; if None, on a terminal or in a notebook.
    """
    if not isinstance(fit, Fit | HMM):
        raise Error(f"bootstrap takes a fit or a model, not {type(fit).__name__}")
    if isinstance(fit, Fit) and fit._used_labels and labels is None:
        raise Error("this fit used labels, so pass the same labels= to bootstrap")
    model, controls = (fit.model, fit._controls) if isinstance(fit, Fit) else (fit, {})
    observations, layout = model._read(x, lengths, covariates)
    settings = controls | {
        "labels": None if labels is None else read_states("labels", labels, x, layout),
        "seed": seed,
        "threads": threads,
    }
    level = _options.as_number("level", level) or 0.0
    arrays, done, notes, by_keyboard = _core.bootstrap(
        model._core, observations, replicates, level, settings, *_options.as_watch(progress)
    )
    if by_keyboard:
        warnings.warn(f"the bootstrap was interrupted after {done} replicates", stacklevel=2)
    return Bootstrap({name: Interval(*found) for name, found in arrays.items()}, level, done, notes)
