"""What a fit returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from markova._hmm import HMM
from markova._types import Floats

StopReason = Literal["tolerance", "parameter_tolerance", "max_iterations", "interrupted", "counted"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """The fit with one number of states, among several.

    Attributes:
        held_out: The log-likelihood of the held-out data, if there is any.
        collapsed: A state collapsed. Such a fit is never chosen over one in which none did.
    """

    states: int
    free_parameters: int
    log_likelihood: float
    aic: float
    bic: float
    held_out: float | None
    converged: bool
    collapsed: bool
    model: HMM = field(repr=False)


class Comparison(list[Candidate]):
    """A row for each number of states. It prints as a table, and `pandas.DataFrame` takes it."""

    def __repr__(self) -> str:
        scores = ["log_likelihood", "aic", "bic"]
        if any(row.held_out is not None for row in self):
            scores.append("held_out")
        lines = ["states  free_parameters" + "".join(f"{name:>16}" for name in scores)]
        for row in self:
            values = (getattr(row, name) for name in scores)
            lines.append(
                f"{row.states:6}  {row.free_parameters:15}"
                + "".join(" " * 16 if value is None else f"{value:16.3f}" for value in values)
                + ("  collapsed" if row.collapsed else "")
                + ("" if row.converged else "  not converged")
            )
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model, and how the fit went.

    Attributes:
        log_likelihood: log P(x) under `model`, with the weights if there are any.
        history: What the fit maximises, at its start and after each iteration: the log-likelihood,
            but with any prior, jointly with any labels, and for Viterbi training of the best path.
        free_parameters: Frozen parameters and structural zeros do not count.
        aic: 2k - 2 log_likelihood, for k free parameters.
        bic: k log(observed steps) - 2 log_likelihood.
        notes: Sentences about anything that was floored, unused or degenerate.
        comparison: A row for each of several `states`.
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
    comparison: Comparison
    # How it was fitted, for the bootstrap to do the same.
    _controls: dict[str, Any]
    _used_labels: bool

    def __repr__(self) -> str:
        notes = f",\n    notes={self.notes}" if self.notes else ""
        table = f"\n{self.comparison}" if self.comparison else ""
        return (
            f"Fit(model=<{self.model.emission.family} HMM with {self.model.state_count} states>, "
            f"log_likelihood={self.log_likelihood:.10g},\n"
            f"    aic={self.aic:.8g}, bic={self.bic:.8g}, iterations={self.iterations}, "
            f"converged={self.converged}, stop_reason={self.stop_reason!r}{notes}){table}"
        )
