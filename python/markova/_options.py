"""Options, from the forms that users type to those that the extension takes."""

import enum
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from markova._core import Error
from markova._parameters import as_array
from markova._types import Floats

Choice = TypeVar("Choice", bound=enum.Enum)
Callback = Callable[[int, float], object]
Progress = Callback | bool | None

_MOST_COUNTS = 10_000


def as_word(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise Error(f"{name} must be a name, as a string, not {type(value).__name__}")
    return value


def as_path(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str | os.PathLike):
        raise Error(f"{name} must be a file's name, not {type(value).__name__}")
    return None if value is None else os.fsdecode(value)


def as_number(name: str, value: object) -> float | None:
    return None if value is None else as_real(name, value)


def as_real(name: str, value: object) -> float:
    if not isinstance(value, float | int | Real):
        raise Error(f"{name} is {value!r}; it must be a number")
    return float(value)


def as_choice(name: str, value: object, choices: type[Choice]) -> Choice:
    """The shell's spelling, with hyphens, is taken too."""
    try:
        return choices[str(value).replace("-", "_")]
    except KeyError:
        raise Error(f"{name} is {value!r}; it must be one of {list(choices.__members__)}") from None


def as_state_counts(states: object) -> list[object] | None:
    return None if states is None else as_counts("states", states)


def as_counts(name: str, given: object) -> list[object]:
    """One number, or several to choose among."""
    if not isinstance(given, Iterable) or isinstance(given, str) or getattr(given, "ndim", 1) == 0:
        return [given]
    counts = [count for count, _ in zip(given, range(_MOST_COUNTS + 1), strict=False)]
    if not 0 < len(counts) <= _MOST_COUNTS:
        raise Error(f"{name} must list between 1 and {_MOST_COUNTS} numbers")
    return counts


def as_frozen(freeze: object) -> list[str]:
    names = freeze if isinstance(freeze, Iterable) and not isinstance(freeze, str) else [freeze]
    return [str(name) for name in names]


def as_prior(prior: Mapping[str, ArrayLike] | None) -> dict[str, Floats] | None:
    if prior is None:
        return None
    if not isinstance(prior, Mapping):
        raise Error("prior must be a dict, such as {'transitions': 2, 'stay': 10}")
    return {str(name): as_array(f"the prior {name!r}", values) for name, values in prior.items()}


def as_weights(weights: ArrayLike | None) -> Floats | None:
    if weights is None:
        return None
    array = as_array("weights", weights)
    if array.ndim != 1 or array.size == 0:
        raise Error("weights must be a list with a number for each sequence")
    return array.copy()


def as_watch(progress: Progress) -> tuple[Callback | None, Callable[[str], Any] | None, bool]:
    """The user's callback, what writes the bar, and whether Ctrl-C reaches this thread."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if callable(progress):
        return progress, None, on_main_thread
    if progress is not None and not isinstance(progress, bool):
        raise Error("progress must be True, False, or a function of the iteration and the score")
    draw = _draw_if_watched if progress is None else _draw if progress else None
    return None, draw, on_main_thread


def _draw(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _draw_if_watched(text: str) -> None:
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        _draw(text)
