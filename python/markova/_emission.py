"""What states emit. The engine describes each family by named parameters, so the subclasses here
add only a signature and types; a family without one is a plain `Emission`."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markova import _core
from markova._core import Error
from markova._labels import Axis, align, first_labels, is_labelled, labels_of, names_of
from markova._parameters import as_parameter, describe, for_user
from markova._types import Floats, Matrix, RawParameter

Covariance = Literal["full", "diagonal", "spherical", "tied", "tied_by_state"]
Symbols = Iterable[str] | Iterable[int]


class _Labels(NamedTuple):
    """What pandas parameters called the states, and the columns of an observation."""

    states: list[str] | None = None
    columns: list[str] | None = None


class Emission:
    """Any family by name, such as `Emission("poisson", rates=[3, 9])`. Immutable.

    Each parameter is an attribute, under the name that it has in the model file.
    """

    _subclasses: ClassVar[dict[str, type["Emission"]]] = {}
    _core: _core.Emission
    _labels = _Labels()

    def __init__(self, family: str, **parameters: Any) -> None:
        if any(map(is_labelled, parameters.values())):
            parameters, vars(self)["_labels"] = _align_parameters(family, parameters)
        given = {
            name: as_parameter(name, value)
            for name, value in parameters.items()
            if value is not None
        }
        vars(self)["_core"] = _core.Emission(family, given)

    def __init_subclass__(cls, family: str | None = None) -> None:
        if family is not None:
            cls._subclasses[family] = cls

    @staticmethod
    def families() -> list[str]:
        """The name of every family."""
        return _core.families()

    @property
    def family(self) -> str:
        return self._core.family

    @property
    def states(self) -> int:
        """How many states it describes."""
        return self._core.states

    @property
    def dimensions(self) -> int:
        """Columns in one observation."""
        return self._core.dimensions

    @property
    def free_parameters(self) -> int:
        return self._core.free_parameters

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter by name: `Emission(e.family, **e.parameters)` is `e` again."""
        return {name: getattr(self, name) for name in self._raw}

    @cached_property
    def _raw(self) -> dict[str, RawParameter]:
        return self._core.parameters()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._raw:
            raise AttributeError(
                f"a {self.family} emission has no {name!r}; it has {', '.join(self._raw)}"
            )
        return for_user(self._raw[name])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"an emission cannot be changed; make a new one to set {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._raw]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.family, self._raw), {"_labels": self._labels}

    def __repr__(self) -> str:
        family = [repr(self.family)] if type(self) is Emission else []
        parameters = [f"{name}={describe(value)}" for name, value in self._raw.items()]
        return f"{type(self).__name__}({', '.join(family + parameters)})"


class _Symbolic(Emission):
    """What the families of symbols have in common."""

    if TYPE_CHECKING:

        @property
        def probabilities(self) -> Matrix: ...

    def __init__(self, family: str, symbols: Symbols | None, **parameters: Any) -> None:
        if not isinstance(symbols, Iterable | None):
            raise Error(f"symbols is {symbols!r}; it must be a list of words or whole numbers")
        super().__init__(family, symbols=None if symbols is None else list(symbols), **parameters)

    @property
    def symbols(self) -> list[str] | list[int]:
        """The symbol of each column of `probabilities`."""
        symbols = self._raw.get("symbols")
        if isinstance(symbols, list):
            return list(symbols)
        if isinstance(symbols, np.ndarray):
            return [int(symbol) for symbol in symbols]
        table: Any = self._raw["probabilities"]
        _, count = table[0] if isinstance(table, tuple) else table.shape
        return list(range(count))


class Categorical(_Symbolic, family="categorical"):
    """Each state emits one of M symbols.

    Args:
        probabilities: N x M, dense or sparse.
        symbols: Words, whole numbers, or a string of characters. If None, the codes 0 to M - 1.
        unseen: For each state, the probability of a word that is not among `symbols`. Which state
            suits such a word is judged by the words that are spelt like it. None refuses it.
        spread: For each state, the share of its other steps that goes evenly to all M words.
    """

    def __init__(
        self,
        probabilities: Matrix,
        symbols: Symbols | None = None,
        *,
        unseen: ArrayLike | None = None,
        spread: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            "categorical", symbols, probabilities=probabilities, unseen=unseen, spread=spread
        )


class Bigram(_Symbolic, family="bigram"):
    """Each symbol depends on the state and on the symbol before it.

    Args:
        probabilities: As for `Categorical`, as are `symbols`, `unseen` and `spread`. They give the
            first symbol, one after a gap, and one whose row of `given_previous` is all 0.
        given_previous: N x M x M, by state, previous symbol and symbol; or N * M x M, dense or
            sparse.
        backoff: N x M, by state and previous symbol: the probability of drawing from
            `probabilities` instead. All 0 if None.
    """

    if TYPE_CHECKING:

        @property
        def given_previous(self) -> Matrix: ...

    def __init__(
        self,
        probabilities: Matrix,
        given_previous: Matrix,
        symbols: Symbols | None = None,
        *,
        backoff: Matrix | None = None,
        unseen: ArrayLike | None = None,
        spread: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            "bigram",
            symbols,
            probabilities=probabilities,
            unseen=unseen,
            spread=spread,
            given_previous=given_previous,
            backoff=backoff,
        )


class Gaussian(Emission, family="gaussian"):
    """Each state emits a normally distributed number, or a row of D of them.

    Args:
        means: (N,) or (N, D).
        covariances: (N, D, D) if full, (N, D) if diagonal, (N,) if spherical, (D, D) if tied.
            With one column, (N,) serves for all but tied, which takes one number.
        covariance: The type. If None, it follows from the shapes.
    """

    if TYPE_CHECKING:

        @property
        def means(self) -> Floats: ...
        @property
        def covariances(self) -> Floats: ...
        @property
        def covariance(self) -> Covariance: ...

    def __init__(
        self, means: ArrayLike, covariances: ArrayLike, covariance: Covariance | None = None
    ) -> None:
        super().__init__("gaussian", covariance=covariance, means=means, covariances=covariances)


class Poisson(Emission, family="poisson"):
    """Each state emits a count, or D independent counts.

    Args:
        rates: (N,) or (N, D).
    """

    if TYPE_CHECKING:

        @property
        def rates(self) -> Floats: ...

    def __init__(self, rates: ArrayLike) -> None:
        super().__init__("poisson", rates=rates)


def wrap_emission(core: _core.Emission) -> Emission:
    emission = object.__new__(Emission._subclasses.get(core.family, Emission))
    vars(emission)["_core"] = core
    return emission


def in_order(emission: Emission, states: list[str]) -> Emission:
    """The emission with its states in this order, if its parameters were labelled."""
    labels = emission._labels.states
    if labels is None or labels == states:
        return emission
    import pandas

    places = pandas.Series(range(len(labels)), labels)
    rows = align("the emission", places, [Axis("", states)]).astype(np.int64)
    parameters = emission.parameters
    for name in _by_state(parameters):
        # A state may have a block of rows.
        blocks = np.arange(parameters[name].shape[0]).reshape(len(rows), -1)
        parameters[name] = parameters[name][blocks[rows].ravel()]
    return Emission(emission.family, **parameters)


def in_one_order(parts: Iterable[Emission]) -> tuple[list[Emission], _Labels]:
    """The parts of a larger emission, with their states as in the first that was labelled."""
    parts = list(parts)
    states = next(filter(None, (part._labels.states for part in parts)), None)
    return [in_order(part, states) if states else part for part in parts], _Labels(states)


def _by_state(parameters: dict[str, Any]) -> list[str]:
    """The parameters whose first axis runs over the states."""
    shared = {"symbols", "covariance", "trials", "columns", "column_families"}
    return [
        name
        for name, value in parameters.items()
        if value is not None
        and name.rpartition(".")[2] not in shared
        and not (name.endswith("covariances") and parameters.get(name[:-1]) == "tied")
    ]


def _align_parameters(family: str, given: dict[str, Any]) -> tuple[dict[str, Any], _Labels]:
    """Puts the rows and columns of all parameters in the order of the first that has labels."""
    tables = {
        name: value for name, value in given.items() if name != "symbols" and is_labelled(value)
    }
    columns = first_labels(*tables.values(), axes=(1,))
    covariances = given.get("covariances")
    is_tied = given.get("covariance") == "tied" or (
        columns is not None and set(labels_of(covariances) or ()) == set(columns)
    )
    if is_tied:
        given = given | {"covariance": given.get("covariance") or "tied"}
    plain = (tables[n] for n in _by_state(given) if n in tables and tables[n].index.nlevels == 1)
    states = first_labels(*plain)
    has_symbols = family in ("categorical", "bigram")
    if has_symbols and given.get("symbols") is None:
        given = given | {"symbols": columns}
    elif has_symbols:
        columns = list(given["symbols"])

    aligned = {}
    for name, table in tables.items():
        state = Axis("state", names_of(states or range(len(table))))
        column = Axis("symbol", names_of(columns or range(table.shape[-1])))
        inner = 2 if name == "given_previous" else table.index.nlevels + table.ndim - 2
        axes = [state, *[column] * inner] if name in _by_state(given) else [column] * table.ndim
        aligned[name] = align(name, table, axes)
    # In these, the second axis is not that of the data's columns.
    is_other = has_symbols or family in ("gaussian_mixture", "autoregressive", "regression")
    observed = None if is_other or len(columns or ()) < 2 else names_of(columns or ())
    return given | aligned, _Labels(states and names_of(states), observed)


def _restore(family: str, parameters: dict[str, RawParameter]) -> Emission:
    return wrap_emission(_core.Emission(family, parameters))
