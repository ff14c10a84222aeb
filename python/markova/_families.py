"""The richer emission families. Where a parameter is (N,) or (N, D), the D columns are independent
given the state."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from markova import _core
from markova._core import Error
from markova._emission import Covariance, Emission, in_one_order, wrap_emission
from markova._labels import is_labelled
from markova._parameters import describe


class GaussianMixture(Emission, family="gaussian_mixture"):
    """Each state is a mixture of K normal distributions.

    Args:
        weights: (N, K), with rows that sum to 1.
        means: (N, K) or (N, K, D).
        covariances: As for `Gaussian`, with (N, K) in place of N. A "tied" one is shared by every
            component of every state, and a "tied_by_state" one, (N, D, D), by those of each.
        covariance: The type. If None, it follows from the shapes.
    """

    def __init__(
        self,
        weights: ArrayLike,
        means: ArrayLike,
        covariances: ArrayLike,
        covariance: Covariance | None = None,
    ) -> None:
        super().__init__(
            "gaussian_mixture",
            covariance=covariance,
            weights=weights,
            means=means,
            covariances=covariances,
        )


class Multinomial(Emission, family="multinomial"):
    """Each state emits a row of M counts, given their total.

    Args:
        probabilities: (N, M), with rows that sum to 1.
        trials: The total of a row that is sampled or forecast. Data may have any totals.
    """

    def __init__(self, probabilities: ArrayLike, trials: ArrayLike | None = None) -> None:
        super().__init__("multinomial", probabilities=probabilities, trials=trials)


class Bernoulli(Emission, family="bernoulli"):
    """Each state emits 1 with its probability, and otherwise 0. (N,) or (N, D)."""

    def __init__(self, probabilities: ArrayLike) -> None:
        super().__init__("bernoulli", probabilities=probabilities)


class NegativeBinomial(Emission, family="negative_binomial"):
    """Counts whose variance is mean + mean^2 / size. Each is (N,) or (N, D)."""

    def __init__(self, means: ArrayLike, sizes: ArrayLike) -> None:
        super().__init__("negative_binomial", means=means, sizes=sizes)


class Gamma(Emission, family="gamma"):
    """Positive numbers whose mean is shape * scale. Each is (N,) or (N, D)."""

    def __init__(self, shapes: ArrayLike, scales: ArrayLike) -> None:
        super().__init__("gamma", shapes=shapes, scales=scales)


class LogNormal(Emission, family="log_normal"):
    """Positive numbers whose natural logarithm is normal. Each is (N,) or (N, D)."""

    def __init__(self, log_means: ArrayLike, log_variances: ArrayLike) -> None:
        super().__init__("log_normal", log_means=log_means, log_variances=log_variances)


class StudentT(Emission, family="student_t"):
    """Numbers with heavy tails, the more so the fewer the degrees. Each is (N,) or (N, D)."""

    def __init__(self, locations: ArrayLike, scales: ArrayLike, degrees: ArrayLike) -> None:
        super().__init__("student_t", locations=locations, scales=scales, degrees=degrees)


class VonMises(Emission, family="von_mises"):
    """Angles in radians; a concentration of 0 is uniform. Each is (N,) or (N, D)."""

    def __init__(self, means: ArrayLike, concentrations: ArrayLike) -> None:
        super().__init__("von_mises", means=means, concentrations=concentrations)


class ZeroInflated(Emission):
    """Each state emits 0 with its probability in `zeros`, and otherwise draws from `base`.

    Args:
        base: A Poisson, negative binomial, gamma or log-normal emission.
        zeros: In the shape of its parameters.
    """

    def __init__(self, base: Emission, zeros: ArrayLike) -> None:
        _require_emission("base", base)
        states, columns = base._labels
        parameters = base.parameters
        if is_labelled(zeros) and (states or columns):
            import pandas

            parameters = {
                name: pandas.DataFrame(values, states, columns)
                if values.ndim == 2
                else pandas.Series(values, states)
                for name, values in parameters.items()
            }
        super().__init__(f"zero_inflated_{base.family}", **parameters, zeros=zeros)
        if not is_labelled(zeros):
            vars(self)["_labels"] = base._labels

    @property
    def base(self) -> Emission:
        own = {name: value for name, value in self._raw.items() if name != "zeros"}
        return wrap_emission(_core.Emission(self.family.removeprefix("zero_inflated_"), own))

    def __repr__(self) -> str:
        return f"ZeroInflated({self.base!r}, zeros={describe(self._raw['zeros'])})"


Emission._subclasses |= {
    family: ZeroInflated for family in Emission.families() if family.startswith("zero_inflated_")
}


class Autoregressive(Emission, family="autoregressive"):
    """x(t) is normal about intercept + the sum over k of coefficient(k) * x(t - 1 - k).

    Args:
        intercepts: (N,), or (N, D) for D columns.
        coefficients: (N, lags), or (N, lags, D, D), in which a row gives one column of x(t). With
            one lag, that axis may be left out.
        variances: (N,), or covariance matrices (N, D, D).
    """

    def __init__(
        self, intercepts: ArrayLike, coefficients: ArrayLike, variances: ArrayLike
    ) -> None:
        super().__init__(
            "autoregressive", intercepts=intercepts, coefficients=coefficients, variances=variances
        )


class Regression(Emission, family="regression"):
    """The first column is normal about a linear function of the P columns after it.

    Args:
        intercepts: (N,), as are `variances`.
        coefficients: (N, P), or (N,) for one regressor.
    """

    def __init__(
        self, intercepts: ArrayLike, coefficients: ArrayLike, variances: ArrayLike
    ) -> None:
        super().__init__(
            "regression", intercepts=intercepts, coefficients=coefficients, variances=variances
        )


class Mixed(Emission, family="mixed"):
    """A family for each column: `Mixed({"step": Gamma(...), "angle": VonMises(...)})`.

    The columns are in the order of the data's. `emission["step"]` is one of them again.
    """

    def __init__(self, columns: Mapping[str, Emission]) -> None:
        if not isinstance(columns, Mapping):
            raise Error("columns must be a dict of an emission for each column's name")
        for column, emission in columns.items():
            _require_emission(f"the column {column!r}", emission)
        parts, labels = in_one_order(columns.values())
        parameters: dict[str, Any] = {}
        for column, emission in zip(columns, parts, strict=True):
            parameters |= {f"{column}.{name}": value for name, value in emission.parameters.items()}
        super().__init__(
            "mixed",
            columns=[str(column) for column in columns],
            column_families=[emission.family for emission in columns.values()],
            **parameters,
        )
        vars(self)["_labels"] = labels

    def __getitem__(self, column: str) -> Emission:
        family = dict(zip(self.columns, self.column_families, strict=True))[column]
        own = {
            key.rpartition(".")[2]: value
            for key, value in self._raw.items()
            if "." in key and key.rpartition(".")[0] == column
        }
        return wrap_emission(_core.Emission(family, own))

    def __repr__(self) -> str:
        return f"Mixed({ {column: self[column] for column in self.columns} })"


def _require_emission(name: str, value: object) -> None:
    if not isinstance(value, Emission):
        raise Error(f"{name} must be an emission, not {type(value).__name__}")
