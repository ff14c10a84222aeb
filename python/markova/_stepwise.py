"""A fit in the user's own hands: where it starts, and when it stops."""

from collections.abc import Mapping
from typing import Any

from markova import _core
from markova._fit import request_of
from markova._hmm import HMM, wrap_model
from markova._parameters import as_parameter
from markova._types import Data, Lengths


def starting_model(
    x: Data, lengths: Lengths | None = None, *, given: Mapping[str, Any], **options: Any
) -> HMM:
    """A model for `init=` that has the `given` parameters, and others that suit them and the data.

    Given means, rates or probabilities say which state is which, and the rest starts alike in all
    states. Otherwise the emissions are searched for, and matched to the states of the given chain.

    Args:
        x: Data, in any form that `HMM` takes.
        lengths: Cuts `x` into sequences.
        given: "start", "transitions" or any of the emission's parameters, such as "means".
        options: Those of `fit` without `init`, among them `states`.
    """
    request = request_of(x, lengths, options)
    parameters = {str(name): as_parameter(name, value) for name, value in given.items()}
    return wrap_model(
        _core.starting_model(
            request.data.observations, parameters, request.settings, *request.watch
        )
    )


class Stepwise:
    """Textbook Baum-Welch, one step a call, for a stopping rule of your own.

    Args:
        x: Data, in any form that `HMM` takes. It must not change meanwhile.
        lengths: Cuts `x` into sequences.
        init: The model to start from.
        options: Those of `fit` that shape a step, such as `freeze` and `prior`.
    """

    def __init__(
        self, x: Data, lengths: Lengths | None = None, *, init: HMM, **options: Any
    ) -> None:
        request = request_of(x, lengths, options | {"init": init})
        self._core = _core.Stepwise(request.data.observations, request.settings)

    def step(self) -> float:
        """Updates `model`. Returns log P(x) under the model before that, without any prior."""
        return self._core.step()

    @property
    def model(self) -> HMM:
        return wrap_model(self._core.model())

    @property
    def notes(self) -> list[str]:
        """Sentences about anything that the last step floored, or found unused or degenerate."""
        return self._core.notes()
