"""hmmlearn's priors in Markova's terms.

hmmlearn adds a total to the numerator of an update, and some steps to its denominator. Markova
takes the same as a value, and the number of steps that it is worth.
"""

from typing import Any

import numpy as np

from markova._core import Error
from markova._parameters import as_array
from markova._types import Floats

Prior = dict[str, Floats]
Shape = tuple[int, ...]

# A total that comes with no steps is the limit of a large value with few. This many vanish beside
# any real weight, and dividing by a power of two is exact.
_NO_STEPS = 2.0**-200


def is_number(value: Any, number: float) -> bool:
    return isinstance(value, int | float) and value == number


def spread(name: str, value: Any, shape: Shape, axis: int = 0) -> Floats:
    """`value` broadcast to `shape`; or, failing that, one number for each index of `axis`."""
    array = as_array(name, value)
    if not np.isfinite(array).all():
        raise Error(f"{name} must be finite")
    if array.size == 1:
        return np.full(shape, array.item())
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        if axis >= len(shape) or array.shape != (shape[axis],):
            raise Error(f"{name} has shape {array.shape}, which does not fit {shape}") from None
    return np.broadcast_to(array.reshape(-1, *[1] * (len(shape) - axis - 1)), shape)


def dirichlet(name: str, value: Any, native: str, shape: Shape) -> Prior:
    if is_number(value, 1):
        return {}
    concentrations = spread(name, value, shape, len(shape) - 1)
    if (concentrations < 1).any():
        raise Error(
            f"{name} has {concentrations.min():g}, but a Dirichlet prior has a most probable value "
            "only if each concentration is at least 1; that is 1 more than the counts to add. To "
            f"start from given probabilities instead, set {name.removesuffix('prior')} and leave "
            f"{name[0]!r} out of init_params"
        )
    return {native: _compact(concentrations)}


def opened(probabilities: Floats, concentrations: Floats) -> Floats:
    """Markova keeps a zero as structure. In hmmlearn's emissions, a prior's counts replace it."""
    return np.where((probabilities == 0) & (concentrations > 1), 1e-300, probabilities)


def belief(native: str, values: Floats, steps: Floats) -> Prior:
    """`steps` has the leading axes of `values`."""
    if not steps.any():
        return {}
    # One number would mean a diagonal matrix.
    is_matrix = native == "covariances" and values.ndim > steps.ndim
    return {
        native: np.ascontiguousarray(values) if is_matrix else _compact(values),
        f"{native}_weight": _compact(steps),
    }


def totals(native: str, total: Floats, steps: Floats) -> Prior:
    if not (total.any() or steps.any()):
        return {}
    steps = np.maximum(steps, _NO_STEPS)
    values = total / steps.reshape(steps.shape + (1,) * (total.ndim - steps.ndim))
    return belief(native, values, steps)


def not_negative(name: str, array: Floats, least: float = 0) -> Floats:
    """How far `array` is above the `least` value that makes sense."""
    if (array < least).any():
        raise Error(f"{name} has {array.min():g}, but it must be at least {least:g}")
    return array - least


def _compact(array: Floats) -> Floats:
    """One number if all are equal, since a prior that differs by state fixes their order."""
    first = array.flat[0]
    return np.array([first]) if (array == first).all() else np.ascontiguousarray(array)
