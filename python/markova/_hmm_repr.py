"""A hidden Markov model as text."""

from typing import TYPE_CHECKING

from markova._parameters import describe

if TYPE_CHECKING:
    from markova._hmm import HMM


def constructor_call(model: "HMM") -> str:
    """With large tables abridged, and without the arguments that have their defaults."""
    fields = {
        "start": describe(model.start),
        "transitions": describe(model._core.transitions),
        "emission": repr(model.emission),
        "states": describe(model.states),
    }
    if model.end is not None:
        fields["end"] = describe(model.end)
    if model.order > 1:
        fields["order"] = str(model.order)
    if model.durations is not None:
        fields["durations"] = repr(model.durations)
    if model.covariates is not None:
        fields["covariates"] = repr(model.covariates)
    if model.columns:
        fields["columns"] = describe(model.columns)
    fields |= {n: repr(v) for n in ("time", "group", "transform") if (v := getattr(model, n))}
    return "HMM(" + ",\n    ".join(f"{name}={text}" for name, text in fields.items()) + ")"
