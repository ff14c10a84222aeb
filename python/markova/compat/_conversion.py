"""From a model of hmmlearn's to a native one."""

from typing import Any

from markova._core import Error
from markova._hmm import HMM
from markova.compat import _hooks, hmm


def from_hmmlearn(model: Any) -> HMM:
    """The native model with the parameters of an hmmlearn model, fitted or set by hand.

    It takes the five classes of `hmmlearn.hmm` and those of `markova.compat.hmm`.
    """
    parents = [kind for kind in type(model).__mro__ if kind.__name__ in hmm.__all__]
    if not parents:
        raise Error(f"{type(model).__name__} is none of hmmlearn's {', '.join(hmm.__all__)}")
    _hooks.refuse(type(model), _hooks.INFERENCE, parents[-1])
    estimator = getattr(hmm, parents[-1].__name__)()
    for name in ("n_components", "n_mix", "covariance_type", "n_trials"):
        if hasattr(estimator, name):
            setattr(estimator, name, getattr(model, name))
    for part in estimator._attributes:
        # GaussianHMM's public covars_ fails before the model has seen data, and repeats each
        # spherical matrix once for each feature after that.
        is_hidden = part.name == "covars_" and hasattr(model, "_covars_")
        value = getattr(model, "_covars_" if is_hidden else part.name, None)
        if value is not None:
            setattr(estimator, part.name, value)
    native: HMM = estimator.to_markova()
    return native
