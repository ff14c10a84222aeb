"""The sequence classifier as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from markova import _pandas
from markova._classifier import Classifier
from markova._core import Error
from markova._fit_classifier import fit_classifier
from markova._types import Floats
from markova.compat._inputs import seed_of


class SequenceClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An HMM for each class, by `markova.fit_classifier`.

    A sample is a whole sequence. X is a list of arrays, DataFrames, lists or strings of characters;
    or an array (n_samples, n_steps) or (n_samples, n_steps, n_features), in which NaN pads those
    that are shorter.

    Args:
        class_prior: The probability of each class, as a dict or in the order of `classes_`. If
            None, their shares of the training sequences.
        random_state: A seed or a NumPy generator.

    The other arguments are those of `markova.fit`, and apply to each class.

    Attributes:
        classes_: In sorted order.
        classifier_: The `markova.Classifier`, whose classes are the same, as strings.
    """

    def __init__(
        self,
        states: int | Iterable[int] = 2,
        *,
        emission: str | Mapping[str, str] | None = None,
        covariance: str | None = None,
        min_variance: float = 0.0,
        components: int | None = None,
        lags: int | None = None,
        order: int | None = None,
        end: bool = False,
        topology: str = "full",
        band: int = 1,
        smoothing: float | None = None,
        prior: Mapping[str, Any] | None = None,
        class_prior: Any = None,
        max_iterations: int = 1000,
        tolerance: float | None = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.states = states
        self.emission = emission
        self.covariance = covariance
        self.min_variance = min_variance
        self.components = components
        self.lags = lags
        self.order = order
        self.end = end
        self.topology = topology
        self.band = band
        self.smoothing = smoothing
        self.prior = prior
        self.class_prior = class_prior
        self.max_iterations = max_iterations
        self.tolerance = tolerance
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any) -> "SequenceClassifier":
        """Fits a model to the sequences of each class in `y`."""
        sequences, y = _as_sequences(X), column_or_1d(y, warn=True)
        check_classification_targets(y)
        if len(y) != len(sequences):
            raise Error(f"there are {len(y)} classes in y for {len(sequences)} sequences in X")
        classes, codes = np.unique(y, return_inverse=True)
        names = [str(name) for name in classes]
        options = self.get_params(deep=False)
        priors, seed = options.pop("class_prior"), seed_of(options.pop("random_state"))
        fit = fit_classifier(
            sequences, [names[code] for code in codes], seed=seed, progress=False, **options
        )
        if any(own.stop_reason == "interrupted" for own in fit.fits.values()):
            raise KeyboardInterrupt
        for note in fit.notes:
            warnings.warn(note, stacklevel=2)
        if priors is None:
            priors = np.bincount(codes) / len(codes)
        elif isinstance(priors, Mapping):
            priors = {str(name): share for name, share in priors.items()}
        models = fit.model.models
        self.classifier_ = Classifier({name: models[name] for name in names}, priors)
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each sequence."""
        best = self.predict_proba(X).argmax(axis=1)
        classes: NDArray[Any] = self.classes_[best]
        return classes

    def predict_proba(self, X: Any) -> Floats:
        """P(class | sequence), with a column for each of `classes_`."""
        check_is_fitted(self)
        return np.asarray(self.classifier_.probabilities(_as_sequences(X), threads=self.threads))

    def predict_log_proba(self, X: Any) -> Floats:
        """Its logarithm, which stays finite where a long sequence rounds a probability to 0."""
        check_is_fitted(self)
        scores = self.classifier_.log_likelihoods(_as_sequences(X), threads=self.threads)
        with np.errstate(divide="ignore"):
            joint = scores + np.log(self.classifier_.priors)
        return np.asarray(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


def _as_sequences(X: Any) -> Any:
    """A form that the native API reads as many sequences, whatever their lengths."""
    if _pandas.is_series_or_frame(X):
        X = _pandas.to_array(X)
    elif hasattr(X, "__array__"):
        X = np.asanyarray(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.ndim > 1:
        return X[:, :, None] if X.ndim == 2 else X
    if not isinstance(X, list | tuple | np.ndarray):
        raise Error(f"X must be a list or an array of sequences, not {type(X).__name__}")
    return [_as_sequence(sample) for sample in X]


def _as_sequence(sample: Any) -> Any:
    if isinstance(sample, str):
        return list(sample)
    if isinstance(sample, list | tuple):
        # Lists of numbers would be ambiguous whenever all have the same length.
        return sample if any(isinstance(item, str) for item in sample) else np.array(sample)
    if getattr(sample, "ndim", 0) == 0:
        raise Error(f"X must hold a sequence for each sample, but it holds {sample!r}")
    return sample
