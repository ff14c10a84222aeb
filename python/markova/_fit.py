"""Learning a model from data."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from markova import _core, _data
from markova._core import Error
from markova._emission import Covariance
from markova._hmm import HMM, wrap_model
from markova._types import Data, Floats, Lengths

StopReason = Literal["tolerance", "parameter_tolerance", "max_iterations", "interrupted", "counted"]


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model, and how the fit went.

    Attributes:
        log_likelihood: log P(x) under `model`.
        history: The log-likelihood of the starting model, then after each iteration.
        aic: 2k - 2 log_likelihood, for k free parameters.
        bic: k log(observed steps) - 2 log_likelihood.
        notes: Sentences about anything that was floored or went unused.
    """

    model: HMM
    log_likelihood: float
    history: Floats
    iterations: int
    converged: bool
    stop_reason: StopReason
    free_parameters: int
    aic: float
    bic: float
    notes: list[str]

    def __repr__(self) -> str:
        notes = f",\n    notes={self.notes}" if self.notes else ""
        return (
            f"Fit(model=<{self.model.emission.family} HMM with {self.model.state_count} states>, "
            f"log_likelihood={self.log_likelihood:.10g},\n"
            f"    aic={self.aic:.8g}, bic={self.bic:.8g}, iterations={self.iterations}, "
            f"converged={self.converged}, stop_reason={self.stop_reason!r}{notes})"
        )


def fit(
    x: Data,
    lengths: Lengths | None = None,
    *,
    states: int | None = None,
    emission: str | None = None,
    covariance: Covariance | None = None,
    init: HMM | None = None,
    labels: Data | None = None,
    smoothing: float | None = None,
    end: bool = False,
    max_iterations: int = 1000,
    tolerance: float | None = None,
    parameter_tolerance: float = 0.0,
    accelerate: bool = True,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> Fit:
    """Learns a hidden Markov model. Give one of `states`, `init` and `labels`.

    Args:
        x: Data, in any form that `HMM` takes. The model remembers the names of its columns.
        lengths: Cuts `x` into sequences.
        states: Baum-Welch with this many states, from its own starts. They come out in order of
            their mean (for symbols, of their probability of the first symbol, highest first).
        emission: A family's name. If None, text and booleans are categorical, fractions are
            Gaussian, and whole numbers are an error that asks for it.
        covariance: For Gaussian emissions; "full" if None.
        init: Baum-Welch from this model.
        labels: A state's name or number for each step, to fit by counting. States come out in the
            labels' sorted order.
        smoothing: Added to every count when fitting from labels; 0.1 if None.
        end: Learn end probabilities too. A model from `init` keeps its own choice.
        max_iterations: Stop after this many iterations.
        tolerance: Stop when an iteration gains less log-likelihood than this; 0 never does. If
            None, 1e-6 or 1e-10 a step, whichever is larger; or 0 with `parameter_tolerance`.
        parameter_tolerance: Stop when no parameter changes by more than this; 0 never does.
        accelerate: Extrapolate along the EM steps where that helps. False gives textbook steps.
        seed: Chooses the starts.
        threads: Every core that the process may use, if None. It never changes the result.
        progress: Called with the iteration and the log-likelihood as the fit goes on. Returning
            False ends it with the best model so far.
    """
    if progress is not None and not callable(progress):
        raise Error("progress must be a function of the iteration and the log-likelihood")
    if init is None:
        observations, layout = _data.read(x, lengths)
        if _data.looks_unsplit(x, observations):
            raise Error(_data.UNSPLIT_ADVICE)
        if emission is None and _data.holds_categories(x):
            emission = "categorical"
    elif isinstance(init, HMM):
        observations, layout = init._read(x, lengths)
    else:
        raise Error(f"init must be an HMM, such as fit.model, not {type(init).__name__}")
    fields = _core.fit(
        observations,
        states=states,
        emission=_as_word("emission", emission),
        covariance=_as_word("covariance", covariance),
        init=None if init is None else init._core,
        labels=None if labels is None else _data.read_states("labels", labels, layout),
        smoothing=_as_number("smoothing", smoothing),
        end=bool(end),
        max_iterations=max_iterations,
        tolerance=_as_number("tolerance", tolerance),
        parameter_tolerance=_as_number("parameter_tolerance", parameter_tolerance) or 0.0,
        accelerate=bool(accelerate),
        seed=seed,
        threads=threads,
        progress=progress,
    )
    fields["model"] = wrap_model(fields["model"])
    return Fit(**fields)


def _as_word(name: str, value: object) -> str:
    if not isinstance(value, str | None):
        raise Error(f"{name} must be a name, as a string, not {type(value).__name__}")
    return value or ""


def _as_number(name: str, value: object) -> float | None:
    if not isinstance(value, Real | None):
        raise Error(f"{name} is {value!r}; it must be a number")
    return None if value is None else float(value)
