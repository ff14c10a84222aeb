"""An estimator's parameters, and all that follows from them: inference and sampling."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from markova import _core, _data, _series
from markova._core import Error, Observations
from markova._hmm import HMM, wrap_model
from markova._precomputed import Precomputed
from markova._types import Floats
from markova.compat import _hooks, _inputs
from markova.compat._attributes import Arrays, Attribute, Numbers
from markova.compat._priors import Shape

ALGORITHMS = {"viterbi": _core.DecodeMethod.viterbi, "map": _core.DecodeMethod.posterior}
# Arguments that the native model depends on.
_STRUCTURE = frozenset({"n_components", "n_mix", "covariance_type", "n_features", "n_trials"})
_PLAIN_INPUT = _series.input_format()


class Model(BaseEstimator):  # type: ignore[misc]
    """A subclass declares an `Attribute` for each parameter of its emissions.

    `width` is the number of features: the columns of X, or the symbols of a categorical model.
    """

    startprob_ = Attribute("s", "start")
    transmat_ = Attribute("t", "transitions")

    _family: ClassVar[str]
    _attributes: ClassVar[tuple[Attribute, ...]]
    # The attribute whose last axis runs over the features.
    _widest: ClassVar[str]

    _arrays: Arrays
    _set_by_hand: frozenset[str] = frozenset()
    _names: Numbers | None = None
    _stated_width: int | None = None

    n_components: int
    algorithm: str
    random_state: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _hooks.refuse(cls, _hooks.INFERENCE + _hooks.FITTING)
        members = (member for kind in reversed(cls.__mro__) for member in vars(kind).values())
        by_name = {member.name: member for member in members if isinstance(member, Attribute)}
        cls._attributes = tuple(by_name.values())

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        # A subclass may set attributes before it calls its parent's __init__.
        estimator = super().__new__(cls)
        estimator.__dict__["_arrays"] = Arrays({})
        return estimator

    def _keep_arguments(self, arguments: Mapping[str, Any]) -> None:
        self.__dict__.update(arguments)
        del self.__dict__["self"]

    # What a subclass supplies.

    def _shapes(self, width: int) -> dict[str, Shape]:
        """The shape of each emission attribute, as hmmlearn documents it."""
        raise NotImplementedError

    def _constants(self) -> dict[str, Any]:
        """The native emission's parameters that are not fitted."""
        return {}

    def _native_shape(self, name: str, shape: Shape, width: int) -> Shape:
        """That of an emission attribute: a native model of one column has no axes for it."""
        return shape

    def _compact(self, name: str, array: Numbers, width: int) -> Numbers:
        """An attribute in its documented shape, if it may be held in another."""
        return array

    # Inference.

    def score(self, X: Any, y: Any = None, *, lengths: Any = None) -> float:
        """log P(X). The lengths of its sequences may be the second argument, as for `fit`."""
        model = self._arrays.model() or self._build()
        return model.score(self._read(X, y if lengths is None else lengths), None, None)

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, Floats]:
        """log P(X), and the probability of each state at each step."""
        model, x = self._native(), self._read(X, lengths)
        return model.score(x, None, None), model.posterior(x, None, None)

    def predict_proba(self, X: Any, lengths: Any = None) -> Floats:
        """The probability of each state at each step, given the whole sequence."""
        model = self._arrays.model() or self._build()
        return model.posterior(self._read(X, lengths), None, None)

    def decode(
        self, X: Any, lengths: Any = None, algorithm: str | None = None
    ) -> tuple[float, Numbers]:
        """log P(X, states), and the states.

        They are the most probable path for "viterbi", and the most probable state at each step for
        "map". None means the estimator's own `algorithm`.
        """
        model = self._arrays.model() or self._build()
        method = choice("algorithm", algorithm or self.algorithm, ALGORITHMS)
        states, log_probability, _ = model.decode(self._read(X, lengths), method, None, None)
        return log_probability, states

    def predict(self, X: Any, lengths: Any = None) -> Numbers:
        """The states that `decode` finds."""
        return self.decode(X, lengths)[1]

    def aic(self, X: Any, lengths: Any = None) -> float:
        """2k - 2 log P(X), for a model of this size with k parameters."""
        return 2 * self._native().free_parameters - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: Any = None) -> float:
        """k log(n_samples) - 2 log P(X), for a model of this size with k parameters."""
        model, x = self._native(), self._read(X, lengths)
        if x.steps == 0:
            raise Error("X is empty")
        return model.free_parameters * math.log(x.steps) - 2 * model.score(x, None, None)

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Numbers, Numbers]:
        """A sequence of `n_samples` rows, and its states. With `currstate` it begins there."""
        model = self._arrays.model() or self._build()
        if currstate is not None:
            if not (isinstance(currstate, Integral) and 0 <= currstate < model.state_count):
                raise Error(
                    f"currstate is {currstate!r}; the states are 0 to {model.state_count - 1}"
                )
            start = np.zeros(model.state_count)
            start[currstate] = 1
            model = _model_of(start, model.transitions, model.emission)
        seed = _inputs.seed_of(self.random_state if random_state is None else random_state)
        x, states = model.sample(count_of("n_samples", n_samples), seed, 1)
        return np.asarray(x.values()).reshape(len(states), -1), states

    def get_stationary_distribution(self) -> Floats:
        """The share of time in each state in the long run; from `startprob_` if that matters."""
        values = self._arrays.values
        self._require(["transmat_"])
        count = count_of("n_components", self.n_components)
        chain = {"startprob_": np.full(count, 1 / count)} | values
        start, transitions = (
            _checked(name, chain[name], shape) for name, shape in self._chain_shapes().items()
        )
        return HMM(start, transitions, Precomputed(count)).stationary_distribution()

    def to_markova(self) -> HMM:
        """The present parameters as a native model, which can also forecast and stream."""
        return wrap_model(self._native())

    # Between the attributes and the native model.

    def _as_rows(self, X: Any, lengths: Any, names: Numbers | None) -> tuple[Numbers, Any]:
        return _inputs.as_rows(X, lengths, names)

    def _read(self, X: Any, lengths: Any) -> Observations:
        if type(X) is np.ndarray and X.ndim == 2 and len(X) > 1:
            x = _core.view_array(X)
            if x is not None and lengths is None:
                return x
            if x is not None and hasattr(lengths, "__len__"):
                return x.with_lengths(_data._as_lengths(lengths))
        return _data.read(*self._as_rows(X, lengths, self._names))[0]

    def _native(self) -> _core.HMM:
        return self._arrays.model() or self._build()

    def _build(self) -> _core.HMM:
        self._require([part.name for part in self._attributes])
        count_of("n_components", self.n_components)
        model = self._model_from(self._native_parameters(self._arrays.values, self.n_features))
        self._arrays.keep_model(model)
        return model

    def _require(self, names: list[str]) -> None:
        missing = [name for name in names if name not in self._arrays.values]
        if missing:
            raise NotFittedError(
                f"this {type(self).__name__} has no {', '.join(missing)} yet: call fit, or set them"
            )

    def _chain_shapes(self) -> dict[str, Shape]:
        count = self.n_components
        return {"startprob_": (count,), "transmat_": (count, count)}

    def _native_parameters(self, values: Mapping[str, Numbers], width: int) -> dict[str, Any]:
        chain, own = self._chain_shapes(), self._shapes(width)
        parameters = {}
        for part in self._attributes:
            name = part.name
            if name in values and name in chain:
                parameters[part.native] = _checked(name, values[name], chain[name])
            elif name in values:
                array = _checked(name, self._compact(name, values[name], width), own[name])
                parameters[part.native] = array.reshape(self._native_shape(name, own[name], width))
        return parameters

    def _model_from(self, parameters: dict[str, Any]) -> _core.HMM:
        start, transitions = parameters.pop("start"), parameters.pop("transitions")
        emission = _core.Emission(self._family, parameters | self._constants())
        return _model_of(start, transitions, emission)

    # Attributes that follow from others.

    @property
    def n_features(self) -> int:
        try:
            array = self._arrays.values[self._widest]
        except KeyError:
            if self._stated_width is not None:
                return self._stated_width
            raise AttributeError(
                f"n_features follows from {self._widest}, which is not set"
            ) from None
        return int(array.shape[-1]) if array.ndim > 1 else 1

    @n_features.setter
    def n_features(self, count: int) -> None:
        """It serves until the parameters say what it is."""
        self._stated_width = count

    @property
    def n_features_in_(self) -> int:
        return self.n_features

    @property
    def feature_names_in_(self) -> Numbers:
        if self._names is None:
            raise AttributeError(
                "feature_names_in_ is set by a fit to a DataFrame with named columns"
            )
        return self._names

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        if name in _STRUCTURE:
            self._arrays.forget_model()

    def __sklearn_is_fitted__(self) -> bool:
        return len(self._arrays.values) == len(self._attributes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # A shallow copy shares the arrays, which is to lend them.
        arrays = {name: self._arrays.lend(name) for name in self._arrays.values}
        return self.__dict__ | {"_arrays": arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _arrays=Arrays(dict(state["_arrays"])))


def choice(name: str, value: Any, meanings: Mapping[str, Any]) -> Any:
    try:
        return meanings[value]
    except (KeyError, TypeError):
        raise Error(f"{name} is {value!r}; it must be one of {list(meanings)}") from None


def count_of(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise Error(f"{name} is {value!r}; it must be a whole number, and at least {least}")
    return int(value)


def _checked(name: str, array: Numbers, shape: Shape) -> Floats:
    if array.shape != shape:
        raise Error(f"{name} has shape {array.shape}, but this model needs {shape}")
    return np.ascontiguousarray(array, np.float64)


def _model_of(start: Floats, transitions: Any, emission: _core.Emission) -> _core.HMM:
    return _core.HMM(start, transitions, emission, [], None, _PLAIN_INPUT, 1, None)
