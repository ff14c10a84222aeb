"""The two halves of a step of Baum-Welch, for those who run it themselves."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from markova import _core, _options
from markova._core import Error
from markova._hmm import HMM, wrap_model
from markova._states import by_sequence_name, read_known
from markova._types import Data, Lengths


class Statistics:
    """All that one step of Baum-Welch needs to know of some sequences, under one model.

    Those of other sequences add with `+` or `sum`. They can be pickled, and are about the size of
    the model.

    Args:
        x: Whole sequences, in any form that `HMM` takes.
        weights: One for each sequence, or a dict or Series by group: 2 counts it twice.
        known: As for the model's methods, and so are `covariates`.
    """

    __slots__ = ("_core",)

    def __init__(
        self,
        model: HMM,
        x: Data,
        lengths: Lengths | None = None,
        *,
        weights: ArrayLike | Mapping[Any, float] | None = None,
        known: Data | None = None,
        covariates: Data | None = None,
        threads: int | None = None,
    ) -> None:
        _check_model(model)
        observations, layout = model._read(x, lengths, covariates)
        settings = {
            "weights": _options.as_weights(by_sequence_name("weights", weights, x, layout)),
            "labels": None if known is None else read_known(known, x, observations, layout),
            "threads": threads,
        }
        self._core = _core.Statistics(model._core, observations, settings)

    @property
    def log_likelihood(self) -> float:
        """log P(x) under the model, by the weights."""
        return self._core.log_likelihood

    @property
    def steps(self) -> int:
        return self._core.steps

    @property
    def sequences(self) -> int:
        return self._core.sequences

    def update(
        self,
        model: HMM,
        *,
        freeze: str | Iterable[str] = (),
        prior: Mapping[str, ArrayLike] | None = None,
        min_variance: float = 0.0,
    ) -> HMM:
        """The model after one step. `model` must be the one that these are of.

        The options are those of `fit`.
        """
        _check_model(model)
        settings = {
            "freeze": _options.as_frozen(freeze),
            "prior": _options.as_prior(prior),
            "min_variance": _options.as_number("min_variance", min_variance),
        }
        return wrap_model(self._core.update(model._core, settings))

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        total = object.__new__(Statistics)
        total._core = self._core.plus(other._core)
        return total

    def __radd__(self, other: Literal[0]) -> "Statistics":
        # What `sum` starts from.
        if isinstance(other, int) and other == 0:
            return self
        return NotImplemented

    def __getstate__(self) -> _core.Statistics:
        return self._core

    def __setstate__(self, core: _core.Statistics) -> None:
        self._core = core

    def __repr__(self) -> str:
        return (
            f"Statistics(sequences={self.sequences}, steps={self.steps}, "
            f"log_likelihood={self.log_likelihood:.10g})"
        )


def _check_model(model: object) -> None:
    if not isinstance(model, HMM):
        raise Error(f"model must be an HMM, such as fit.model, not {type(model).__name__}")
