"""Names for the types in signatures."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Path: TypeAlias = NDArray[np.int32]
Lengths: TypeAlias = Sequence[int] | NDArray[np.integer[Any]]

# pandas and SciPy are optional, so unions with their types cannot be spelled out.
Data: TypeAlias = Any
"""One or many sequences: a list, a string, an array, a Series, a DataFrame, or a list of them."""
PerStep: TypeAlias = Any
"""A result with a row for each step, in the form of the data: an array, a list, or pandas."""
Matrix: TypeAlias = Any
"""Dense numbers with two axes, or a SciPy sparse array."""

Entries: TypeAlias = tuple[tuple[int, int], NDArray[np.int64], NDArray[np.int64], Floats]
"""A sparse table as the extension takes and gives it: shape, rows, columns, values."""
RawTable: TypeAlias = Floats | Entries
RawParameter: TypeAlias = RawTable | str | list[str]
