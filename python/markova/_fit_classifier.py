"""Learning a model for each class of sequences."""

import warnings
from dataclasses import dataclass
from typing import Any

from markova import _core, _pandas
from markova._classifier import Classifier, wrap_classifier
from markova._core import Error
from markova._fit import request_of
from markova._fit_results import Fit
from markova._layout import is_many
from markova._states import read_classes
from markova._types import Data, Lengths


@dataclass(frozen=True, eq=False)
class ClassifierFit:
    """The result of `fit_classifier`.

    Attributes:
        model: The classifier.
        fits: Each class's own fit.
        notes: Those of the fits, each with the name of its class.
    """

    model: Classifier
    fits: dict[Any, Fit]
    notes: list[str]


def fit_classifier(
    x: Data, classes: Data, lengths: Lengths | None = None, **options: Any
) -> ClassifierFit:
    """Fits an HMM to the sequences of each class. The priors are the classes' shares of them.

    Args:
        x: Many sequences, in any form that `HMM` takes.
        classes: A word or a whole number for each sequence, or for each row. For a DataFrame, it
            may be the name of a column, or a dict or Series by group.
        lengths: Cuts `x` into sequences.
        options: Those of `fit`, for each class. For symbols, `smoothing` (0.1 if None) is added to
            each state's count of each symbol of any class.
    """
    if isinstance(classes, str) and _pandas.is_series_or_frame(x) and x.ndim == 2:
        classes = _pandas.select_columns(x, [classes]).iloc[:, 0]
        x = x.drop(columns=classes.name)
    request = request_of(x, lengths, options)
    layout = request.data.layout
    if layout.groups is None and not is_many(layout, lengths):
        raise Error(
            "the data is one sequence, but each class needs sequences of its own. Pass a list of "
            "them, such as list(x) for the rows of an array or [list(s) for s in x] for strings; "
            "or give lengths= or group="
        )
    core, results, notes, by_keyboard = _core.fit_classifier(
        request.data.observations,
        read_classes(classes, x, request.data.observations, layout),
        request.settings,
        *request.watch,
    )
    if by_keyboard:
        warnings.warn("the fit was interrupted; these are the best models so far", stacklevel=2)
    model = wrap_classifier(core)
    fits = [request.result(*result) for result in results]
    return ClassifierFit(model, dict(zip(model.classes, fits, strict=True)), notes)
