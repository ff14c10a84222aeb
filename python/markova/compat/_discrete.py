"""The estimators whose states emit symbols or counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from markova._core import Error
from markova._parameters import as_array
from markova.compat import _priors
from markova.compat._attributes import Attribute, Numbers
from markova.compat._estimator import Estimator
from markova.compat._model import count_of
from markova.compat._priors import Prior, Shape, is_number, not_negative, spread

_MOST_CODES = 10_000_000


class CategoricalHMM(Estimator):
    """Each state emits one of the codes 0 to n_features - 1, in an X of one column. The module's
    docstring has the common arguments.

    Args:
        emissionprob_prior: Dirichlet concentrations, each at least 1.
        n_features: The number of codes. If None, 1 more than the largest that `fit` sees.

    Attributes:
        emissionprob_: (n_components, n_features).
    """

    _family = "categorical"
    _widest = "emissionprob_"
    emissionprob_ = Attribute("e", "probabilities")

    emissionprob_prior: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        *,
        emissionprob_prior: Any = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
    ) -> None:
        self._keep_arguments(locals())

    # The argument stays in self.__dict__, so that a clone does not inherit what a fit inferred.
    @property
    def n_features(self) -> Any:
        given = self.__dict__["n_features"]
        return (
            super().n_features if given is None and self._widest in self._arrays.values else given
        )

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        self.__dict__["n_features"] = count

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(super().get_params(deep), n_features=self.__dict__["n_features"])

    @property
    def n_features_in_(self) -> int:
        return min(1, super().n_features)

    def _shapes(self, width: int) -> dict[str, Shape]:
        return {"emissionprob_": (self.n_components, width)}

    def _as_rows(self, X: Any, lengths: Any, names: Numbers | None) -> tuple[Numbers, Any]:
        rows, lengths = super()._as_rows(X, lengths, names)
        return rows.T if len(rows) == 1 else rows, lengths

    def _width_of(self, rows: Numbers, given: Mapping[str, Numbers]) -> int:
        declared = self.__dict__["n_features"]
        if "emissionprob_" in given:
            return int(self.n_features)
        # fmin and fmax pass over gaps.
        least, most = (find.reduce(rows, None, initial=0) for find in (np.fmin, np.fmax))
        limit = _MOST_CODES if declared is None else count_of("n_features", declared)
        if least < 0 or most >= min(limit, _MOST_CODES):
            raise Error(
                f"X has {least if least < 0 else most}, but its codes must run from 0 to at most "
                f"{min(limit, _MOST_CODES) - 1}; scikit-learn's LabelEncoder makes such codes"
            )
        if declared is not None and limit > _MOST_CODES:
            raise Error(f"n_features is {limit}, which is past the limit of {_MOST_CODES}")
        return int(most) + 1 if declared is None else limit

    def _search_settings(self, width: int) -> dict[str, Any]:
        return {"symbols": [str(code) for code in range(width)]}

    def _emission_prior(self, width: int) -> Prior:
        shape = (self.n_components, width)
        return _priors.dirichlet(
            "emissionprob_prior", self.emissionprob_prior, "probabilities", shape
        )


class MultinomialHMM(Estimator):
    """Each state emits a row of counts, given their total. The module's docstring has the common
    arguments.

    Args:
        n_trials: The total of every row, or of each. `fit` checks it, and `sample` needs one
            number. If None, it is taken from the rows that `fit` sees.

    Attributes:
        emissionprob_: (n_components, n_features).
    """

    _family = "multinomial"
    _widest = "emissionprob_"
    emissionprob_ = Attribute("e", "probabilities")

    _common_total: int | None = None

    def __init__(
        self,
        n_components: int = 1,
        n_trials: Any = None,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
    ) -> None:
        self._keep_arguments(locals())

    # As CategoricalHMM.n_features.
    @property
    def n_trials(self) -> Any:
        given = self.__dict__["n_trials"]
        return self._common_total if given is None else given

    @n_trials.setter
    def n_trials(self, trials: Any) -> None:
        self.__dict__["n_trials"] = trials

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(super().get_params(deep), n_trials=self.__dict__["n_trials"])

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Numbers, Numbers]:
        """As for the other models, with `n_trials` in each row."""
        if not isinstance(self.n_trials, int) and not self._constants():
            raise Error("to sample, set n_trials to one number, which is the total of each row")
        return super().sample(n_samples, random_state, currstate)

    def _shapes(self, width: int) -> dict[str, Shape]:
        return {"emissionprob_": (self.n_components, width)}

    def _constants(self) -> dict[str, Any]:
        if self.n_trials is None:
            return {}
        trials = as_array("n_trials", self.n_trials).ravel()
        return {"trials": trials[:1]} if trials.size and (trials == trials[0]).all() else {}

    def _width_of(self, rows: Numbers, given: Mapping[str, Numbers]) -> int:
        if rows.shape[1] == 1:
            raise Error(
                "MultinomialHMM needs a column of counts for each outcome; for one column of "
                "codes, use CategoricalHMM"
            )
        # Several times faster than sum(axis=1) on short rows. A row with a gap has no total.
        totals = np.einsum("ij->i", rows, dtype=np.result_type(rows, np.int64))
        least, most = (find.reduce(totals) if totals.size else 0 for find in (np.fmin, np.fmax))
        self._common_total = int(most) if 0 < least == most < 2**53 else None
        declared = self.__dict__["n_trials"]
        if declared is not None and not (self._common_total and is_number(declared, most)):
            expected = spread("n_trials", declared, totals.shape)
            if (wrong := np.flatnonzero(abs(totals - expected) > 0)).size:
                row = wrong[0]
                raise Error(
                    f"row {row} adds up to {totals[row]:g}, but n_trials is {expected[row]:g}"
                )
        return int(rows.shape[1])


class PoissonHMM(Estimator):
    """Each state emits independent counts. The module's docstring has the common arguments.

    Args:
        lambdas_prior: Added to a state's sum of counts.
        lambdas_weight: Added to the number of steps that the sum is divided by.

    Attributes:
        lambdas_: (n_components, n_features), the mean counts.
    """

    _family = "poisson"
    _widest = "lambdas_"
    lambdas_ = Attribute("l", "rates")

    lambdas_prior: Any
    lambdas_weight: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        lambdas_prior: Any = 0.0,
        lambdas_weight: Any = 0.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: str = "log",
    ) -> None:
        self._keep_arguments(locals())

    def _shapes(self, width: int) -> dict[str, Shape]:
        return {"lambdas_": (self.n_components, width)}

    def _native_shape(self, name: str, shape: Shape, width: int) -> Shape:
        return shape if width > 1 else shape[:1]

    def _emission_prior(self, width: int) -> Prior:
        given = {"lambdas_prior": self.lambdas_prior, "lambdas_weight": self.lambdas_weight}
        if all(value is None or is_number(value, 0) for value in given.values()):
            return {}
        shape = (self.n_components, width)
        total, steps = (
            not_negative(name, spread(name, 0 if value is None else value, shape)).reshape(
                self._native_shape("lambdas_", shape, width)
            )
            for name, value in given.items()
        )
        return _priors.totals("rates", total, steps)
