"""An estimator's parameters: arrays that users may edit, behind an immutable native model."""

import sys
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from markova import _core
from markova._parameters import as_array

Numbers = NDArray[Any]

# Comparing this many costs no more than finding out whether there is any need to.
_FEW_BYTES = 1024


class Arrays:
    """The arrays by name, and the native model for as long as it matches them.

    An array can change in place only while someone else holds it or a view of it. So only those are
    compared before each use, and scoring a short sequence does not read a large table.
    """

    __slots__ = ("_large", "_lent", "_model", "_settled", "values")

    def __init__(self, values: dict[str, Numbers], model: _core.HMM | None = None) -> None:
        """With a `model`, nobody else may hold the `values`."""
        self.values = values
        self._model = model
        # What each array that may be held elsewhere contained when the model was made.
        self._lent: dict[str, bytes] = {}
        # The same dict, once all were found to be still held. Only large ones are checked again.
        self._settled = self._lent
        self._large: list[str] = []

    def lend(self, name: str) -> Numbers:
        array = self.values[name]
        if self._model is not None and name not in self._lent:
            self._lent = self._lent | {name: array.tobytes()}
        return array

    def put(self, name: str, array: Numbers) -> None:
        self.values[name] = array
        self.forget_model()

    def forget_model(self) -> None:
        self._model = None

    def keep_model(self, model: _core.HMM) -> None:
        self._lent = {name: array.tobytes() for name, array in self.values.items()}
        self._model = model

    def model(self) -> _core.HMM | None:
        values = self.values
        # _lent is replaced and never changed, so that threads may score at once.
        lent = self._lent
        for name in lent:
            if values[name].tobytes() != lent[name]:
                return None
        if lent is not self._settled:
            self._forget_returned(lent)
        for name in self._large:
            if self._is_returned(name):
                self._forget_returned(lent)
        return self._model

    def _forget_returned(self, compared: dict[str, bytes]) -> None:
        # Another thread may have lent more since the comparison.
        returned = {name for name in compared if self._is_returned(name)}
        held = {name: contents for name, contents in self._lent.items() if name not in returned}
        self._large = [name for name, contents in held.items() if len(contents) > _FEW_BYTES]
        self._lent = self._settled = held

    def _is_returned(self, name: str) -> bool:
        # One reference is the dict's, and one is the argument. A view holds its base.
        return sys.getrefcount(self.values[name]) == 2 and self.values[name].base is None


class _Owner(Protocol):
    _arrays: Arrays
    _set_by_hand: frozenset[str]


class Attribute:
    """One of the `Arrays`, as an attribute of an estimator.

    Args:
        letter: What stands for it in `params` and `init_params`.
        native: Its name in a native model.
    """

    def __init__(self, letter: str, native: str) -> None:
        self.letter = letter
        self.native = native

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: _Owner | None, owner: type | None = None) -> Any:
        if estimator is None:
            return self
        try:
            return estimator._arrays.lend(self.name)
        except KeyError:
            raise self._missing(estimator) from None

    def __set__(self, estimator: _Owner, value: Any) -> None:
        is_numbers = type(value) is np.ndarray and value.dtype.kind in "fiu"
        estimator._arrays.put(self.name, value if is_numbers else as_array(self.name, value))
        estimator._set_by_hand |= {self.name}

    def __delete__(self, estimator: _Owner) -> None:
        values = dict(estimator._arrays.values)
        if values.pop(self.name, None) is None:
            raise self._missing(estimator)
        estimator._arrays = Arrays(values)
        estimator._set_by_hand -= {self.name}

    def _missing(self, estimator: _Owner) -> AttributeError:
        return AttributeError(
            f"this {type(estimator).__name__} has no {self.name} until it is fitted or given one"
        )
