"""How an estimator is fitted: the start, the options of the native fit, and the monitor."""

import copy
import warnings
from collections import deque
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, TypeVar

from sklearn.exceptions import ConvergenceWarning

from markova import _core, _data, _options
from markova._core import Error, Observations
from markova.compat import _inputs, _priors
from markova.compat._attributes import Arrays, Numbers
from markova.compat._model import ALGORITHMS, Model, choice, count_of
from markova.compat._priors import Prior
from markova.compat.base import ConvergenceMonitor

Self = TypeVar("Self", bound="Estimator")

_LETTERS = frozenset("stmcwel")
# What a monitor holds where the estimator has None.
_MONITOR_DEFAULTS = {"tol": 1e-2, "n_iter": 1000, "verbose": False}


class Estimator(Model):
    """A `Model` that can be fitted."""

    _monitor: ConvergenceMonitor | None = None

    startprob_prior: Any
    transmat_prior: Any
    n_iter: int | None
    tol: float | None
    verbose: bool
    params: str
    init_params: str
    implementation: str

    # What a subclass supplies.

    def _emission_prior(self, width: int) -> Prior:
        return {}

    def _step_settings(self) -> dict[str, Any]:
        """Options of the native fit that shape each update."""
        return {}

    def _search_settings(self, width: int) -> dict[str, Any]:
        """Those that describe the model, where no `init` does."""
        return {}

    def _width_of(self, rows: Numbers, given: Mapping[str, Numbers]) -> int:
        """That of the training data, after any checks of it."""
        return int(rows.shape[1])

    # Fitting.

    def fit(self: Self, X: Any, y: Any = None, *, lengths: Any = None) -> Self:
        """Learns the parameters in `params`, after finding a start for those in `init_params`.

        Args:
            X: (n_samples, n_features), or a list of such tables with one for each sequence.
            y: The lengths, where hmmlearn takes them. It is ignored if they are given by name, as
                they are after the targets in a Pipeline.
            lengths: Of the sequences that X holds end to end.
        """
        self._check_arguments()
        given = self._starting_values()
        # Emissions that are kept fix the order of the columns.
        known_names = self._names if given.keys() - self._chain_shapes().keys() else None
        rows, lengths = self._as_rows(X, y if lengths is None else lengths, known_names)
        x = _data.read(rows, lengths)[0]
        width = self._width_of(rows, given)
        monitor = self.monitor_
        has_own_rule = type(monitor) is not ConvergenceMonitor
        settings = self._plan(x, given, width, needs_init=has_own_rule)

        monitor.history, monitor.iter, monitor._verdict = deque(), 0, None
        sets_steps = self.n_iter is not None or self.tol is not None
        if has_own_rule or (sets_steps and len(given) == len(self._attributes)):
            model, notes = _take_textbook_steps(x, settings, monitor)
        else:
            model, notes = self._fit_natively(x, settings, monitor)
        self._adopt(model, width)
        names = _inputs.column_names(X)
        if known_names is None or (names is not None and set(names) != set(known_names)):
            self._names = names
        for note in notes:
            warnings.warn(note, stacklevel=2)
        if self.n_iter is None and monitor.iter >= monitor.n_iter and not monitor.converged:
            message = f"the fit had not converged after {monitor.iter} iterations; raise n_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _plan(
        self, x: Observations, given: dict[str, Numbers], width: int, needs_init: bool
    ) -> dict[str, Any]:
        """The options of the native fit, which has `init` unless it is to search freely."""
        settings = self._step_settings() | {"prior": self._prior(width)}
        frozen = [part.native for part in self._attributes if part.letter not in self.params]
        parameters = self._native_parameters(given, width)
        for name in ("probabilities", "weights"):
            if name in parameters and name in settings["prior"] and name not in frozen:
                parameters[name] = _priors.opened(parameters[name], settings["prior"][name])
        if len(given) == len(self._attributes):
            return settings | {"init": self._model_from(parameters), "freeze": frozen}
        search = settings | self._search_settings(width)
        search["states"], search["emission"] = [self.n_components], self._family
        search["seed"] = _inputs.seed_of(self.random_state)
        # Without init, a frozen chain is uniform, and emissions cannot be frozen.
        if not (given or needs_init or set(frozen) - {"start", "transitions"}):
            return search | {"freeze": frozen}
        init = _core.starting_model(x, parameters, search, *_options.as_watch(bool(self.verbose)))
        return settings | {"init": init, "freeze": frozen}

    def _fit_natively(
        self, x: Observations, settings: dict[str, Any], monitor: ConvergenceMonitor
    ) -> tuple[_core.HMM, list[str]]:
        settings["max_iterations"] = monitor.n_iter
        if self.tol is not None or monitor.tol != _MONITOR_DEFAULTS["tol"]:
            settings["tolerance"] = min(max(float(monitor.tol), 0.0), 1e300)
        fields, _, by_keyboard = _core.fit(x, settings, *_options.as_watch(bool(monitor.verbose)))
        if by_keyboard:
            # A search over many fits must not go on with this one as if it had finished.
            raise KeyboardInterrupt
        history = fields["history"].tolist()
        if len(history) == 1 and fields["converged"]:
            history *= 2  # The one iteration gained nothing, and so kept the start.
        # The start is left out, unless scripts that read the last gain would find no history[-2].
        count = min(max(len(history) - 1, 2), monitor.n_iter)
        for log_likelihood in deque(history, count):
            monitor.report(log_likelihood)
        monitor._verdict = fields["converged"]
        return fields["model"], fields["notes"]

    def _check_arguments(self) -> None:
        count_of("n_components", self.n_components)
        choice("algorithm", self.algorithm, ALGORITHMS)
        choice("implementation", self.implementation, {"log": None, "scaling": None})
        if self.n_iter is not None:
            count_of("n_iter", self.n_iter, least=0)
        if not (self.tol is None or (isinstance(self.tol, float | Real) and self.tol == self.tol)):
            raise Error(f"tol is {self.tol!r}; it must be a number")
        for name, letters in (("params", self.params), ("init_params", self.init_params)):
            if not (isinstance(letters, Collection) and _LETTERS.issuperset(letters)):
                meanings = ", ".join(f"{part.letter} for {part.name}" for part in self._attributes)
                raise Error(f"{name} is {letters!r}; its letters are {meanings}")

    def _starting_values(self) -> dict[str, Numbers]:
        given = {}
        for part in self._attributes:
            if part.letter in self.init_params and part.name in self._set_by_hand:
                warnings.warn(
                    f"{part.name} was set, but fit starts it afresh, because init_params has "
                    f"{part.letter!r}",
                    stacklevel=3,
                )
            elif part.letter not in self.init_params and part.name in self._arrays.values:
                given[part.name] = self._arrays.values[part.name]
        return given

    def _prior(self, width: int) -> Prior:
        prior, shapes = self._emission_prior(width), self._chain_shapes()
        for part in self._attributes:
            if part.name in shapes and part.letter in self.params:
                name = f"{part.name}prior"
                prior |= _priors.dirichlet(
                    name, getattr(self, name), part.native, shapes[part.name]
                )
        return prior

    def _adopt(self, model: _core.HMM, width: int) -> None:
        fitted: dict[str, Any] = model.emission.parameters()
        fitted.update(start=model.start, transitions=model.transitions)
        shapes = self._chain_shapes() | self._shapes(width)
        values = {
            part.name: fitted[part.native].reshape(shapes[part.name]).copy()
            for part in self._attributes
        }
        self.__dict__.update(_arrays=Arrays(values, model), _set_by_hand=frozenset())

    # The monitor.

    @property
    def monitor_(self) -> ConvergenceMonitor:
        """The record of the last fit. Set a subclass's instance here for a rule of your own."""
        if self._monitor is None:
            self._monitor = ConvergenceMonitor(*map(self._for_monitor, _MONITOR_DEFAULTS))
        return self._monitor

    @monitor_.setter
    def monitor_(self, monitor: ConvergenceMonitor) -> None:
        # One that derives from hmmlearn's class serves as well.
        if not hasattr(monitor, "report"):
            raise Error(f"monitor_ must be a ConvergenceMonitor, not {type(monitor).__name__}")
        self._monitor = monitor

    def _for_monitor(self, name: str) -> Any:
        value = getattr(self, name)
        return _MONITOR_DEFAULTS[name] if value is None else value

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in _MONITOR_DEFAULTS and self._monitor is not None:
            setattr(self._monitor, name, self._for_monitor(name))

    def __getstate__(self) -> dict[str, Any]:
        # Fitting a shallow copy must not change this one's record.
        return super().__getstate__() | {"_monitor": copy.copy(self._monitor)}


def _take_textbook_steps(
    x: Observations, settings: dict[str, Any], monitor: ConvergenceMonitor
) -> tuple[_core.HMM, list[str]]:
    stepwise = _core.Stepwise(x, settings)
    for _ in range(monitor.n_iter):
        monitor.report(stepwise.step())
        if monitor.converged:
            break
    return stepwise.model(), stepwise.notes()
