"""The record of a fit, under the name that hmmlearn gives it."""

import math
import sys
from collections import deque

__all__ = ["ConvergenceMonitor"]


class ConvergenceMonitor:
    """Keeps the log-likelihood of each iteration, and says when a fit has converged.

    For a rule of your own, override `converged` and set an estimator's `monitor_` before `fit`.

    Attributes:
        history: The log-likelihood at each iteration.
        iter: How many iterations there were.
    """

    def __init__(self, tol: float, n_iter: int, verbose: bool) -> None:
        self.tol = tol
        self.n_iter = n_iter
        self.verbose = verbose
        self.history: deque[float] = deque()
        self.iter = 0
        # Set by a fit that judged its own convergence.
        self._verdict: bool | None = None

    def report(self, log_prob: float) -> None:
        """Records an iteration. If verbose, prints its number, log-likelihood and gain."""
        self.iter += 1
        if self.verbose:
            gain = log_prob - self.history[-1] if self.history else math.nan
            print(f"{self.iter:10} {log_prob:16.8f} {gain:+16.8f}", file=sys.stderr)
        self.history.append(log_prob)

    @property
    def converged(self) -> bool:
        """Whether the last iteration gained less than `tol`. Reaching `n_iter` does not count."""
        if self._verdict is not None:
            return self._verdict
        history = self.history
        return len(history) > 1 and history[-1] - history[-2] < self.tol

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(history={list(self.history)}, iter={self.iter}, "
            f"n_iter={self.n_iter}, tol={self.tol}, verbose={self.verbose})"
        )
