"""Learning a model from data."""

import inspect
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from types import SimpleNamespace
from typing import Any, Literal

from numpy.typing import ArrayLike

from markova import _core, _options
from markova._batches import Batches, BatchReader, Passes, request_without_data
from markova._core import Error
from markova._data import is_made_of_frames
from markova._emission import Covariance
from markova._fit_results import Candidate, Comparison, Fit
from markova._hmm import HMM, wrap_model
from markova._series import Transform
from markova._states import by_sequence_name
from markova._training import read_training
from markova._types import Data, FilePath, Lengths


def fit(
    x: Data,
    lengths: Lengths | None = None,
    *,
    time: str | None = None,
    columns: str | Sequence[str] | None = None,
    group: str | None = None,
    transform: Transform | None = None,
    covariates: Data | None = None,
    states: int | Iterable[int] | None = None,
    emission: str | Mapping[str, str] | None = None,
    covariance: Covariance | None = None,
    min_variance: float = 0.0,
    components: int | None = None,
    lags: int | None = None,
    init: HMM | None = None,
    labels: Data | None = None,
    smoothing: float | None = None,
    unseen: bool | None = None,
    order: int | None = None,
    durations: Literal["poisson", "negative_binomial", "free"] | None = None,
    longest_duration: int | None = None,
    end: bool = False,
    topology: Literal["full", "left_to_right", "banded"] = "full",
    band: int = 1,
    stationary: bool = False,
    freeze: str | Iterable[str] = (),
    prior: Mapping[str, ArrayLike] | None = None,
    weights: ArrayLike | Mapping[Any, float] | None = None,
    method: Literal["baum_welch", "viterbi"] = "baum_welch",
    criterion: Literal["bic", "aic", "held_out"] | None = None,
    held_out: Data | None = None,
    max_iterations: int = 1000,
    tolerance: float | None = None,
    parameter_tolerance: float = 0.0,
    accelerate: bool = True,
    seed: int = 0,
    threads: int | None = None,
    progress: _options.Progress = None,
    checkpoint: FilePath | None = None,
) -> Fit:
    """Learns a hidden Markov model. Give `states`, `init` or `labels`.

    Ctrl-C ends the fit with a warning, and returns the best model so far.

    Args:
        x: Data, in any form that `HMM` takes; or `Batches` of it.
        lengths: Cuts `x` into sequences.
        time: The column or index level that orders the rows. The model remembers this option and
            the next three.
        columns: The observed columns of a DataFrame.
        group: Each value of this column or index level is a sequence.
        transform: Model this in place of the numbers.
        covariates: Numbers that drive the transitions, as names of a DataFrame's columns or as
            values in the form of `x`. Those of step t drive the move from t to t + 1.
        states: Search for the best model with this many states, or choose among several numbers,
            such as `range(1, 7)`. States come out in order of their mean (for symbols, of their
            probability of the first symbol, highest first).
        emission: A family's name. If None, text and booleans are categorical, fractions are
            Gaussian, and whole numbers are an error that asks for it. Or a family for each column,
            as `{"step": "gamma", "angle": "von_mises"}`, which picks those columns of a DataFrame.
        covariance: For Gaussian emissions and mixtures; "full" if None.
        min_variance: No fitted variance is smaller. The floor that follows from the data's own
            scale applies too.
        components: In each state of a "gaussian_mixture"; 2 if None.
        lags: The earlier values that an "autoregressive" one depends on; 1 if None.
        init: Start from this model, and keep its zeros and its order of states.
        labels: A state's name or number for each step; None or NaN where it is not known. States
            come out in the labels' sorted order. A Series is matched to pandas data by its index.
            Or the name of a DataFrame's column of them.
        smoothing: Added to every count when fitting from labels. If None it is 0.1, except that
            words, pairs of symbols and moves of order 2 back off to coarser counts instead.
        unseen: Whether a model fitted to labelled text takes symbols that `x` lacks, by their
            spelling. If None, it does unless `smoothing` is 0 or they look like a closed alphabet.
        order: 2 makes each move depend on the last two states. If None, 1, or that of `init`.
        durations: The family of the lengths of stay, for a semi-Markov model. A model from `init`
            keeps its own.
        longest_duration: For "free" durations, the length from which they fall off geometrically.
            If None, three times the longest mean stay of a plain model, and at most 256.
        end: Learn end probabilities too. A model from `init` keeps its own choice.
        topology: Which moves are allowed: all, only forward from state 0, or only nearby.
        band: The longest move of those last two.
        stationary: The start is the stationary distribution of the transitions.
        freeze: Keep "start", "transitions", "end", "durations", "covariates", "emission" or one of
            its parts, as in `init`.
        prior: Dirichlet concentrations for "start", "transitions", "end" and "probabilities", with
            "stay" added on the diagonal; or a value for "means", "covariances" or "rates", with
            the number of steps that it is worth as "means_weight" and so on.
        weights: One for each sequence, or a dict or Series by group: 2 counts it twice.
        method: "viterbi" counts along the best path instead of over all paths.
        criterion: How to choose among several `states`; BIC if None.
        held_out: Data by whose likelihood to choose. Without it, that criterion uses part of `x`.
        max_iterations: Stop after this many iterations.
        tolerance: Stop when an iteration gains less log-likelihood than this; 0 never does. If
            None, 1e-6 or 1e-10 a step, whichever is larger; or 0 with `parameter_tolerance`.
        parameter_tolerance: Stop when no parameter changes by more than this; 0 never does.
        accelerate: Extrapolate along the EM steps where that helps. False gives textbook steps.
        seed: Chooses the starts.
        threads: Every core that the process may use, if None. It never changes the result.
        progress: Whether a fit that takes over a second shows a bar; if None, on a terminal or in a
            notebook. Or a function of the iteration and the log-likelihood, which can return False
            to end the fit with the best model so far.
        checkpoint: A file in which the fit keeps its progress. If it exists, the fit resumes.
    """
    if isinstance(x, Batches):
        return _fit_batches(x, locals())
    request = FitRequest(locals())
    return request.finish(*_core.fit(request.data.observations, request.settings, *request.watch))


def _fit_batches(batches: Batches, arguments: Mapping[str, Any]) -> Fit:
    reader = BatchReader(arguments)
    passes = Passes(batches, reader)
    request: FitRequest = request_without_data(arguments, passes.holds_categories)
    if arguments["held_out"] is not None:
        request.settings["held_out"] = reader.read_held_out(arguments["held_out"])
    found = _core.fit_batches(passes, request.settings, *request.watch)
    return request.finish(*found, used_labels=passes.has_labels)


class FitRequest:
    """The arguments of `fit`, all by name, in the forms that the extension takes."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        given = SimpleNamespace(**arguments)
        self.watch = _options.as_watch(given.progress)
        if not isinstance(given.init, HMM | None):
            raise Error(f"init must be an HMM, such as fit.model, not {type(given.init).__name__}")
        families = None
        if isinstance(given.emission, Mapping):
            families = [
                (str(column), _options.as_word(f"the emission of {column!r}", family) or "")
                for column, family in _in_order_of_columns(given.emission, given.x)
            ]
            if given.columns is None and is_made_of_frames(given.x):
                given.columns = list(given.emission)
            given.emission = "mixed"
        self.data = read_training(
            given.x,
            given.lengths,
            None if given.init is None else given.init._core,
            given.labels,
            finds_states=given.states is not None or given.init is not None,
            time=given.time,
            columns=given.columns,
            group=given.group,
            transform=given.transform,
            covariates=getattr(given, "covariates", None),
        )
        if given.init is None and given.emission is None and self.data.holds_categories:
            given.emission = "categorical"
        weights = by_sequence_name("weights", given.weights, given.x, self.data.layout)
        self._controls: dict[str, object] = {
            "smoothing": _options.as_number("smoothing", given.smoothing),
            "min_variance": _options.as_number("min_variance", given.min_variance),
            "stationary": bool(given.stationary),
            "freeze": _options.as_frozen(given.freeze),
            "prior": _options.as_prior(given.prior),
            "weights": _options.as_weights(weights),
            "method": _options.as_choice("method", given.method, _core.FitMethod),
            "max_iterations": given.max_iterations,
            "tolerance": _options.as_number("tolerance", given.tolerance),
            "parameter_tolerance": _options.as_number(
                "parameter_tolerance", given.parameter_tolerance
            ),
            "accelerate": bool(given.accelerate),
        }
        self.settings = self._controls | {
            "states": _options.as_state_counts(given.states),
            "emission": _options.as_word("emission", given.emission),
            "covariance": _options.as_word("covariance", given.covariance),
            "families": families,
            "components": given.components,
            "lags": given.lags,
            "init": None if given.init is None else given.init._core,
            "labels": self.data.labels,
            "unseen": None if given.unseen is None else bool(given.unseen),
            "order": given.order,
            "durations": _options.as_word("durations", given.durations),
            "longest_duration": given.longest_duration,
            "end": bool(given.end),
            "topology": _options.as_choice("topology", given.topology, _core.Topology),
            "band": given.band,
            "seed": given.seed,
            "threads": given.threads,
            "checkpoint": _options.as_path("checkpoint", given.checkpoint),
        }
        if given.criterion is not None:
            self.settings["criterion"] = _options.as_choice(
                "criterion", given.criterion, _core.Criterion
            )
        if given.held_out is not None:
            self.settings["held_out"] = self.data.read_alike(given.held_out)

    def finish(
        self,
        fields: dict[str, Any],
        rows: list[dict[str, Any]],
        by_keyboard: bool,
        used_labels: bool = False,
    ) -> Fit:
        if by_keyboard:
            warnings.warn("the fit was interrupted; this is the best model so far", stacklevel=3)
        return self.result(fields, rows, used_labels)

    def result(
        self, fields: dict[str, Any], rows: list[dict[str, Any]], used_labels: bool = False
    ) -> Fit:
        for result in (fields, *rows):
            result["model"] = wrap_model(result["model"])
        comparison = Comparison(Candidate(states=row["model"].state_count, **row) for row in rows)
        used_labels |= self.data.labels is not None
        return Fit(
            **fields, comparison=comparison, _controls=self._controls, _used_labels=used_labels
        )


def _in_order_of_columns(families: Mapping[Any, str], x: Data) -> list[tuple[Any, str]]:
    """Numbers stand for a DataFrame's own, or else for positions. Other names are kept in order."""
    if not all(isinstance(column, Integral) for column in families):
        return list(families.items())
    first = x[0] if isinstance(x, list | tuple) and x else x
    columns = list(first.columns if is_made_of_frames(first) else range(len(families)))
    if set(columns) != set(families):
        raise Error(f"emission is for the columns {list(families)}, but it must be for {columns}")
    return [(column, families[column]) for column in columns]


def request_of(x: Data, lengths: Lengths | None, options: dict[str, Any]) -> FitRequest:
    """For a function that passes its other options on to `fit`."""
    arguments = inspect.signature(fit).bind(x, lengths, **options)
    arguments.apply_defaults()
    return FitRequest(arguments.arguments)
