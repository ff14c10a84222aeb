"""The hidden Markov model."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from markova import _core, _data, _pandas, _results, _series
from markova._core import Error, Observations
from markova._covariates import (
    Covariates,
    as_values,
    count_of,
    raw_covariates,
    read_ahead,
    read_with_covariates,
)
from markova._durations import Durations, raw_durations, wrap_durations
from markova._emission import Emission, wrap_emission
from markova._forecast import split_forecast
from markova._hmm_parameters import in_state_order
from markova._hmm_repr import constructor_call
from markova._layout import Layout, by_group, by_sequence
from markova._options import as_choice, as_real
from markova._parameters import as_array, as_table, for_user
from markova._results import Decoding, Enumeration, Explanation, Sample
from markova._states import read_known, read_states
from markova._stream import Stream
from markova._types import Data, Floats, Lengths, Matrix, PerSequence, PerStep


class HMM:
    """A hidden Markov model with N states. Immutable, and safe to use from many threads.

    Methods take data `x` in any of these forms, and give results for each step in the same form.
    A flat list, a string, an array, a Series or a DataFrame is one sequence, which `lengths=` cuts
    into many. A list of arrays, a list of lists of words, or an array with three axes is many.
    NaN, None and masked values are missing. `threads=` defaults to every core that the process may
    use, and never changes a result.

    `known=` keeps to the paths that agree with it. It has a state's name or index for each step, in
    the form of the data, and None or NaN where the state is open. Or it is a dict of states by
    position; for pandas data, a dict or Series of them by index or by time.

    `covariates=` is for a model that has them: values in the form of the data, or names of a
    DataFrame's columns. If it is None, the columns that the model remembers are taken.

    Args:
        start: The probability of starting in each state.
        transitions: N x N, dense or sparse; row i holds the probabilities of moving from state i.
        emission: What each state emits.
        states: Distinct names. If None, the labels of pandas parameters, or "0", "1", ...
        end: The probability of stopping after each state. Each row of `transitions` plus its end
            then sums to 1.
        columns: The names by which to take columns from a DataFrame or a CSV file.
        time: The column that orders the rows of a table, if it has one of that name.
        group: Likewise the column each of whose values is a sequence.
        transform: What every method does to the numbers first.
        characters: Whether the `markova` program reads each character of a file as a symbol.
        order: With 2, a move depends on the last two states. `transitions` and `end` then have
            N + N * N rows: row j is for a sequence that began in j, and row N + i * N + j for one
            that came to j from i.
        durations: How long a stay in each state lasts, for a semi-Markov model.
        covariates: How covariates change the transitions, which are then those at their centre.
    """

    __slots__ = ("__weakref__", "_columns", "_core", "_emission", "_roles", "_states")

    def __init__(
        self,
        start: ArrayLike,
        transitions: Matrix,
        emission: Emission,
        states: Iterable[object] | None = None,
        end: ArrayLike | None = None,
        *,
        columns: Iterable[str] | None = None,
        time: str | None = None,
        group: str | None = None,
        transform: _series.Transform | None = None,
        characters: bool = False,
        order: int = 1,
        durations: Durations | None = None,
        covariates: Covariates | None = None,
    ) -> None:
        start, transitions, end, emission, names, observed = in_state_order(
            start, transitions, end, emission, states, columns, order
        )
        core = _core.HMM(
            as_array("start", start),
            as_table("transitions", transitions),
            emission._core,
            names,
            None if end is None else as_array("end", end),
            _series.input_format(
                observed,
                time=time,
                group=group,
                transform=transform,
                characters=characters,
            ),
            order,
            raw_durations(durations, names, emission.states),
            raw_covariates(covariates, names, emission.states),
        )
        self._hold(core)

    def _hold(self, core: _core.HMM) -> None:
        self._core = core
        self._states = core.states
        self._columns = core.columns
        self._roles = _series.roles_of(core)
        self._emission = wrap_emission(core.emission)

    @property
    def state_count(self) -> int:
        return self._core.state_count

    @property
    def states(self) -> list[str]:
        """The name of each state."""
        return list(self._states)

    @property
    def order(self) -> int:
        """How many of the last states a move depends on."""
        return self._core.order

    @property
    def start(self) -> Floats:
        return self._core.start

    @property
    def transitions(self) -> Matrix:
        """A NumPy array, or a SciPy CSR array if the model is sparse."""
        return for_user(self._core.transitions)

    @property
    def end(self) -> Floats | None:
        return self._core.end

    @property
    def durations(self) -> Durations | None:
        return wrap_durations(self._core.durations)

    @property
    def covariates(self) -> Covariates | None:
        effects = self._core.covariates
        return None if effects is None else Covariates(*effects)

    def transitions_at(self, covariates: Any) -> Matrix:
        """The transitions out of a step with these covariates: a number, a row or a dict."""
        return for_user(self._core.transitions_at(as_values(covariates, self._roles.covariates)))

    def at(self, covariates: Any) -> "HMM":
        """The model without covariates that this one is while they stay at these values."""
        return wrap_model(self._core.held_at(as_values(covariates, self._roles.covariates)))

    @property
    def emission(self) -> Emission:
        return self._emission

    @property
    def columns(self) -> list[str]:
        """The names of the data's columns, if the model remembers any."""
        return list(self._columns)

    @property
    def time(self) -> str | None:
        """The column that orders the rows, if the model remembers one."""
        return self._roles.time or None

    @property
    def group(self) -> str | None:
        """The column that cuts the rows into sequences, if the model remembers one."""
        return self._roles.group or None

    @property
    def transform(self) -> str | None:
        """What every method does to the numbers first: "log", "difference" or "log-return"."""
        return None if self._roles.transform == "none" else self._roles.transform

    @property
    def characters(self) -> bool:
        """Whether each character of a text is a symbol."""
        return self._core.characters

    @property
    def free_parameters(self) -> int:
        """Parameters that can vary. Zero transitions of a sparse table do not count."""
        return self._core.free_parameters

    @overload
    def score(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        per_sequence: Literal[False] = False,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> float: ...

    @overload
    def score(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        per_sequence: Literal[True],
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerSequence: ...

    def score(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        per_sequence: bool = False,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> float | PerSequence:
        """log P(x), summed over the sequences or for each; -inf if the model cannot produce it."""
        observations, layout = self._read(x, lengths, covariates)
        states = None if known is None else read_known(known, x, observations, layout)
        if not per_sequence:
            return self._core.score(observations, threads, states)
        scores = self._core.score_per_sequence(observations, threads, states)
        return by_group(scores, layout, "log_likelihood")

    def decode(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        method: Literal["viterbi", "posterior"] = "viterbi",
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> Decoding:
        """The most probable path, or with "posterior" the most probable state at each step.

        Ties go to the lowest state.
        """
        observations, layout = self._read(x, lengths, covariates)
        chosen = as_choice("method", method, _core.DecodeMethod)
        states = None if known is None else read_known(known, x, observations, layout)
        found = self._core.decode(observations, chosen, threads, states)
        return Decoding(*found, self._states, layout)

    def best_paths(
        self,
        x: Data,
        count: int,
        *,
        lengths: Lengths | None = None,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerSequence:
        """The `count` most probable paths, best first, as `Paths`; fewer if there are no more."""
        observations, layout = self._read(x, lengths, covariates)
        states = None if known is None else read_known(known, x, observations, layout)
        found = self._core.best_paths(observations, count, threads, states)
        return _results.paths_by_sequence(found, self._states, observations, layout, lengths)

    def sample_paths(
        self,
        x: Data,
        count: int = 1,
        *,
        lengths: Lengths | None = None,
        covariates: Data | None = None,
        known: Data | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> PerSequence:
        """`count` independent draws from P(path | x), as `Paths`."""
        observations, layout = self._read(x, lengths, covariates)
        states = None if known is None else read_known(known, x, observations, layout)
        found = self._core.sample_paths(observations, count, seed, threads, states)
        return _results.paths_by_sequence(found, self._states, observations, layout, lengths)

    def forecast(
        self,
        x: Data,
        steps: int = 1,
        *,
        lengths: Lengths | None = None,
        covariates: Data | None = None,
        ahead: Data | None = None,
        regressors: Data | None = None,
        level: float = 0.95,
        threads: int | None = None,
    ) -> PerSequence:
        """A `Forecast` of the states and observations after `x`, taking it as still running.

        `level` is the probability that each interval holds. `ahead` has the covariates of the steps
        ahead, for all sequences or for each; those of the last step may be left out. `regressors`
        has those of a regression in the same way, without which only its states are forecast.
        """
        observations, layout = self._read(x, lengths, covariates)
        rows, _ = read_ahead(ahead, self._roles, count_of(self._core), layout.groups)
        terms, _ = self._read_regressors(regressors, layout.groups)
        fields = _core.forecast(
            self._core, observations, steps, as_real("level", level), threads, rows, terms
        )
        as_pandas = _pandas.is_series_or_frame(x[0] if isinstance(x, list) else x)
        each = split_forecast(self, fields, steps, level, as_pandas=as_pandas)
        return by_sequence(each, layout, lengths)

    def stream(self, *, lag: int = 0, decode: bool = False, max_delay: int | None = None) -> Stream:
        """Inference on one observation at a time, in constant memory.

        Args:
            lag: How many steps `Stream.smoothed` looks back.
            decode: Also find the most probable path, and give out its states once they are certain.
            max_delay: Settle a state that is still open this many steps later, at some risk of
                leaving the most probable path.
        """
        return Stream(self, lag, decode, max_delay)

    def posterior(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerStep:
        """T x N: P(state at t | the whole sequence)."""
        return self._tabulate(self._core.posterior, x, lengths, covariates, known, threads)

    def filter(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerStep:
        """T x N: P(state at t | x_0..x_t), taking the sequence as still running."""
        return self._tabulate(self._core.filter, x, lengths, covariates, known, threads)

    def forward(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerStep:
        """T x N: log alpha, where alpha(t, i) = P(x_0..x_t, state i at t)."""
        return self._tabulate(self._core.forward, x, lengths, covariates, known, threads)

    def backward(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> PerStep:
        """T x N: log beta, where beta(t, i) = P(x_t+1..x_T-1 | state i at t)."""
        return self._tabulate(self._core.backward, x, lengths, covariates, known, threads)

    def expected_transitions(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        known: Data | None = None,
        threads: int | None = None,
    ) -> Matrix:
        """N x N: the expected moves from i to j, over all sequences. Sparse if the model is."""
        observations, layout = self._read(x, lengths, covariates)
        states = None if known is None else read_known(known, x, observations, layout)
        return for_user(self._core.expected_transitions(observations, threads, states))

    def joint(
        self,
        x: Data,
        states: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
    ) -> float:
        """log P(x, states), where `states` has a state's name or index for each step."""
        observations, layout = self._read(x, lengths, covariates)
        return self._core.joint(observations, read_states("states", states, x, layout))

    def stationary_distribution(self) -> Floats:
        """The share of time spent in each state in the long run.

        Where that depends on the start, it is from this model's. With end probabilities, a new
        sequence begins whenever one ends.
        """
        return self._core.stationary_distribution()

    def expected_durations(self) -> Floats:
        """The mean number of steps that a stay in each state lasts; inf if it is never left."""
        return self._core.expected_durations()

    def duration_probabilities(self, longest: int) -> Floats:
        """N x `longest`: the probability that a stay in each state lasts 1, 2, ... steps."""
        return self._core.duration_probabilities(longest)

    def residuals(
        self,
        x: Data,
        lengths: Lengths | None = None,
        *,
        covariates: Data | None = None,
        kind: Literal["forecast", "ordinary"] = "forecast",
        threads: int | None = None,
    ) -> PerStep:
        """Pseudo-residuals in the shape of `x`: standard normal if the model is right.

        A "forecast" residual is of a step given those before it, and an "ordinary" one given all
        the others. Each column is taken alone, and a count at the middle of its step.
        """
        observations, layout = self._read(x, lengths, covariates)
        chosen = as_choice("kind", kind, _core.ResidualKind)
        table = self._core.residuals(observations, chosen, threads)
        return _results.residuals_of(table, observations, layout)

    def explain(
        self, x: Data, lengths: Lengths | None = None, *, covariates: Data | None = None
    ) -> Explanation:
        """The alpha, beta, gamma, xi, delta and psi tables of one short sequence."""
        observations, layout = self._read(x, lengths, covariates)
        fields = self._core.explain(observations)
        return _results.explanation_of(fields, self._states, observations, layout)

    def enumerate_paths(
        self, x: Data, lengths: Lengths | None = None, *, covariates: Data | None = None
    ) -> Enumeration:
        """Every path of one sequence with its joint probability; at most a million of them."""
        observations, layout = self._read(x, lengths, covariates)
        return _results.enumeration_of(
            self._core.enumerate_paths(observations), observations, layout
        )

    def sample(
        self,
        steps: int | None = None,
        *,
        covariates: Data | None = None,
        regressors: Data | None = None,
        seed: int = 0,
        sequences: int | None = None,
    ) -> Sample:
        """Draws a sequence of `steps` steps, or a list of `sequences` of them.

        A model with end probabilities may stop sooner. One with a transform gives levels, which its
        methods can take: for returns or differences, one more than the steps, starting at 1 or 0.

        `covariates` have a row for each step, for all sequences or for each, and then give `steps`.
        So have the `regressors` that a regression needs.
        """
        rows, is_many = read_ahead(covariates, self._roles, count_of(self._core))
        terms, are_many = self._read_regressors(regressors)
        observations, states = self._core.sample(
            0 if steps is None and (rows or terms) else steps,
            seed,
            1 if sequences is None else sequences,
            rows,
            terms,
        )
        return _results.sample_of(
            observations,
            states,
            self._roles.transform,
            many=is_many or are_many or sequences is not None,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON model file atomically."""
        self._core.save(path)

    def _read_regressors(
        self, values: Data | None, groups: Sequence[Any] | None = None
    ) -> tuple[Observations | None, bool]:
        if values is None:
            return None, False
        roles = replace(self._roles, covariates=tuple(self._columns[1:]))
        return read_ahead(values, roles, self._emission.dimensions - 1, groups)

    def _read(
        self, x: Data, lengths: Lengths | None, covariates: Data | None = None
    ) -> tuple[Observations, Layout]:
        observations, layout = read_with_covariates(
            x, lengths, self._columns, self._roles, covariates
        )
        if _data.looks_unsplit(x, observations):
            symbols = getattr(self._emission, "symbols", ())
            if set(symbols).isdisjoint(x):
                raise Error(_data.UNSPLIT_ADVICE)
        return observations, layout

    def _tabulate(
        self,
        run: Callable[[Observations, int | None, Observations | None], Floats],
        x: Data,
        lengths: Lengths | None,
        covariates: Data | None,
        known: Data | None,
        threads: int | None,
    ) -> PerStep:
        observations, layout = self._read(x, lengths, covariates)
        states = None if known is None else read_known(known, x, observations, layout)
        return layout.arrange(run(observations, threads, states), self._states)

    def __getstate__(self) -> str:
        return _core.to_json(self._core)

    def __setstate__(self, text: str) -> None:
        self._hold(_core.from_json(text))

    def __repr__(self) -> str:
        return constructor_call(self)


def wrap_model(core: _core.HMM) -> HMM:
    model = object.__new__(HMM)
    model._hold(core)
    return model
