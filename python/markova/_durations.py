"""How long the stays of a semi-Markov model last."""

from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from markova._core import Error
from markova._labels import Axis, align, names_of
from markova._parameters import as_array, describe
from markova._types import Floats


class Durations:
    """The length of a stay in each of N states, for `HMM(..., durations=)`, which checks it.

    The model's transitions then say where a stay leads, so their diagonal is 0, or 1 for a state
    that is never left. The first stay begins at the first step, and without end probabilities the
    last may outlast the sequence.
    """

    family: ClassVar[str]

    def __init__(self, **parameters: Any) -> None:
        self._given = {name: value for name, value in parameters.items() if value is not None}

    def _array(self, name: str) -> Floats:
        return as_array(name, self._given.get(name))

    def __repr__(self) -> str:
        fields = (f"{name}={describe(self._array(name))}" for name in self._given)
        return f"{type(self).__name__}({', '.join(fields)})"


class PoissonDurations(Durations):
    """A stay lasts 1 step more than a Poisson count. `means` are the mean lengths, at least 1."""

    family = "poisson"

    def __init__(self, means: ArrayLike) -> None:
        super().__init__(means=means)

    @property
    def means(self) -> Floats:
        return self._array("means")


class NegativeBinomialDurations(Durations):
    """A stay lasts 1 step more than a negative binomial count.

    Args:
        means: The mean lengths, at least 1.
        sizes: The variance is m + m**2 / size, for m = mean - 1. A size of 1 is geometric.
    """

    family = "negative_binomial"

    def __init__(self, means: ArrayLike, sizes: ArrayLike) -> None:
        super().__init__(means=means, sizes=sizes)

    @property
    def means(self) -> Floats:
        return self._array("means")

    @property
    def sizes(self) -> Floats:
        return self._array("sizes")


class FreeDurations(Durations):
    """Each length of stay has a probability of its own.

    Args:
        probabilities: N x D, for 1 to D - 1 steps, and for D or more.
        stay: For each state, the probability that a stay of D steps or more goes on; 0 if None.
    """

    family = "free"

    def __init__(self, probabilities: ArrayLike, stay: ArrayLike | None = None) -> None:
        super().__init__(probabilities=probabilities, stay=stay)

    @property
    def probabilities(self) -> Floats:
        return self._array("probabilities")

    @property
    def stay(self) -> Floats:
        return self._array("stay") if "stay" in self._given else 0 * self.probabilities[:, 0]


_KINDS = (PoissonDurations, NegativeBinomialDurations, FreeDurations)
RawDurations = tuple[str, Mapping[str, Floats]]


def raw_durations(durations: object, states: list[str], count: int) -> RawDurations | None:
    """For the extension. Parameters with pandas labels are matched to the states by them."""
    if durations is None:
        return None
    if not isinstance(durations, _KINDS):
        given = (
            f"the class {durations.__name__}"
            if isinstance(durations, type)
            else type(durations).__name__
        )
        raise Error(
            "durations must be PoissonDurations(means), NegativeBinomialDurations(means, sizes) or "
            f"FreeDurations(probabilities), not {given}"
        )
    axis = Axis("", states or names_of(range(count)))
    arrays = {}
    for name, value in durations._given.items():
        if name == "probabilities" and hasattr(value, "columns"):
            arrays[name] = as_array(
                name, align(name, value, [axis, Axis("length", names_of(value))])
            )
        else:
            arrays[name] = as_array(name, align(name, value, [axis]))
    return durations.family, arrays


def wrap_durations(raw: RawDurations | None) -> Durations | None:
    if raw is None:
        return None
    family, arrays = raw
    return next(kind for kind in _KINDS if kind.family == family)(**arrays)
