"""Emission families that users write in Python."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from markova import _core, _options
from markova._core import Error
from markova._emission import Emission
from markova._parameters import as_array
from markova._types import Floats

Range = Literal[
    "real", "location", "deviation", "variance", "positive", "probability", "distribution"
]
Support = Literal["real", "positive", "not_negative", "unit_interval", "counts"]


class CustomFamily(Emission):
    """The base of an emission family of your own. Defining a subclass registers its name:

        class Exponential(mk.CustomFamily, family="exponential", support="not_negative",
                          parameters={"means": "positive"}):
            @staticmethod
            def log_density(x, mean):
                return -x / mean - np.log(mean)

    Its static methods describe one state, whose parameters they get last, in their declared order.
    `x` is a large block of observations, (rows,) or (rows, columns), without gaps. Only the first
    is required:

    - `log_density(x, *theta)`: a natural logarithm for each row.
    - `statistics(x, *theta)`: for fits, K arrays with a number for each row.
    - `update(means, *theta)`: the next parameters, from the K weighted means of those.
    - `start(x)`: parameters that cover rows from all over the data.
    - `sample(random, rows, *theta)`: draws from a NumPy `Generator`.
    - `cdf(value, *theta)`: P(X <= value), for residuals and forecasts.
    - `moments(*theta)`: the mean and the variance, for forecasts and the order of states.

    Class arguments:
        family: The name by which fits and model files know it.
        parameters: The range of each; or its range and size, if a state has several numbers in it.
        support: The values that the data may have.
        columns: In one observation.
    """

    _name: ClassVar[str]
    _sizes: ClassVar[dict[str, int]]

    def __init_subclass__(
        cls,
        family: str | None = None,
        parameters: Mapping[str, Range | tuple[Range, int]] | None = None,
        support: Support = "real",
        columns: int = 1,
    ) -> None:
        if family is None and parameters is None:
            return
        if not (isinstance(family, str) and isinstance(parameters, Mapping)):
            raise Error(f"{cls.__name__} needs both family=, a name, and parameters=, a dict")
        if not hasattr(cls, "log_density"):
            raise Error(f"{cls.__name__} must define log_density")
        if hasattr(cls, "statistics") != hasattr(cls, "update"):
            raise Error(f"{cls.__name__} must define both statistics and update, or neither")
        declared: list[tuple[str, _core.Range, Any]] = []
        for name, given in parameters.items():
            if not isinstance(name, str) or hasattr(cls, name) or name.startswith("_"):
                raise Error(f"{family} cannot call a parameter {name!r}: the name is in use")
            kind, size = given if isinstance(given, tuple) and len(given) == 2 else (given, 1)
            declared.append(
                (name, _options.as_choice(f"the range of {name}", kind, _core.Range), size)
            )
        cls._name, cls._sizes = family, {name: size for name, _, size in declared}
        values = _options.as_choice("support", support, _core.Support)
        _core.register_family(family, declared, values, columns, _Calls(cls))
        super().__init_subclass__(family)

    def __init__(self, *values: ArrayLike, **named: ArrayLike) -> None:
        """Each parameter, by its place or its name, with a row for each state."""
        if not hasattr(self, "_name"):
            raise Error(f"{type(self).__name__} was defined without family= and parameters=")
        placed = dict(zip(self._sizes, values, strict=False))
        if len(placed) < len(values) or placed.keys() & named.keys():
            raise Error(f"{type(self).__name__} takes {', '.join(self._sizes)}, each once")
        super().__init__(self._name, **placed, **named)


class _Calls:
    """What the engine calls: a class's methods, between its flat arrays and the user's forms."""

    def __init__(self, kind: type[CustomFamily]) -> None:
        self._kind = kind
        self._name = kind._name
        self._sizes = kind._sizes

    def __call__(self, method: str, *arguments: Any) -> Floats | None:
        function = getattr(self._kind, method, None)
        if function is None:
            return None
        if method != "start":
            arguments = (*arguments[:-1], *self._split(arguments[-1]))
        if method == "update":
            arguments = (np.array(arguments[0]), *arguments[1:])
        elif method == "sample":
            arguments = (np.random.default_rng(arguments[1]), arguments[0], *arguments[2:])
        # A search tries wild parameters, and the engine judges what comes of them.
        with np.errstate(all="ignore"):
            result = function(*arguments)
        what = f"what {method} of {self._name} returns"
        if method in ("update", "start"):
            return self._join(what, result)
        array = as_array(what, result)
        if method == "statistics" and array.ndim == 1:
            return array[None]
        wanted = {"cdf": (1,), "moments": (2,)}.get(method, array.shape)
        if array.shape != wanted:
            raise Error(f"{what} must be {'one number' if method == 'cdf' else 'two numbers'}")
        return array

    def _split(self, theta: list[float]) -> list[Any]:
        """NumPy's numbers, which overflow to infinity where Python's would raise."""
        flat, parts, first = np.array(theta), [], 0
        for size in self._sizes.values():
            parts.append(flat[first] if size == 1 else flat[first : first + size])
            first += size
        return parts

    def _join(self, what: str, result: Any) -> Floats:
        is_bare = len(self._sizes) == 1 and not isinstance(result, tuple)
        values = [result] if is_bare or not np.iterable(result) else result
        parts = [as_array(what, value) for value in values]
        if [part.shape for part in parts] != [(size,) for size in self._sizes.values()]:
            names = ", ".join(self._sizes)
            raise Error(f"{what} must be a tuple of one state's {names}, but it is {result!r}")
        return np.concatenate(parts)
