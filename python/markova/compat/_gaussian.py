"""The estimators whose states emit normal distributions."""

from typing import Any

import numpy as np

from markova._core import Error
from markova._options import as_real
from markova._parameters import as_array
from markova._types import Floats
from markova.compat import _priors
from markova.compat._attributes import Attribute, Numbers
from markova.compat._estimator import Estimator
from markova.compat._model import choice, count_of
from markova.compat._priors import Prior, Shape, is_number, not_negative, spread

_TYPES = {"spherical": "spherical", "diag": "diagonal", "full": "full", "tied": "tied"}


class _Normal(Estimator):
    _widest = "means_"

    covariance_type: str
    min_covar: float
    means_prior: Any
    means_weight: Any
    covars_prior: Any
    covars_weight: Any

    def _constants(self) -> dict[str, Any]:
        return {"covariance": choice("covariance_type", self.covariance_type, _TYPES)}

    def _step_settings(self) -> dict[str, Any]:
        floor = as_real("min_covar", self.min_covar)
        if not floor >= 0:
            raise Error(f"min_covar is {floor}, but it must be 0 or more")
        return {"min_variance": floor}

    def _search_settings(self, width: int) -> dict[str, Any]:
        return self._constants()

    def _normal_shapes(self, each: Shape, width: int) -> dict[str, Shape]:
        """`each` has an axis for the states, and one for any components."""
        covariances = {
            "spherical": each,
            "diag": (*each, width),
            "full": (*each, width, width),
            "tied": (*each[:-1], width, width),
        }
        shape = choice("covariance_type", self.covariance_type, covariances)
        return {"means_": (*each, width), "covars_": shape}

    def _has_matrices(self) -> bool:
        return self.covariance_type in ("full", "tied")

    def _native_shape(self, name: str, shape: Shape, width: int) -> Shape:
        if width > 1 or name == "weights_":
            return shape
        if name == "covars_" and self._has_matrices():
            return shape[:-2] or shape
        return shape if name == "covars_" and self.covariance_type == "spherical" else shape[:-1]

    def _means_belief(self, weights: Floats, axis: int, width: int) -> Prior:
        """`axis` is the one that a flat `means_prior` runs along if not the features."""
        shape = self._shapes(width)["means_"]
        values = spread("means_prior", self.means_prior, shape, axis)
        values = values.reshape(self._native_shape("means_", shape, width))
        if width == 1:
            weights = weights.reshape(values.shape)
        return _priors.belief("means", values, not_negative("means_weight", weights))

    def _covariances_belief(self, total: Floats, steps: Floats, width: int) -> Prior:
        """For the update (scatter + total) / (weight + steps)."""
        total = total.reshape(self._native_shape("covars_", total.shape, width))
        return _priors.totals(
            "covariances", total, steps.reshape(total.shape) if width == 1 else steps
        )


class _Matrices(Attribute):
    """Read as a full matrix for each state, whichever shape it was set in. It is then kept in that
    form, so that an edit in place counts."""

    def __get__(self, estimator: Any, owner: type | None = None) -> Any:
        if estimator is not None:
            array = estimator._arrays.values.get(self.name)
            if array is not None and array.ndim < 3:
                estimator._arrays.put(self.name, estimator._expand(array))
        return super().__get__(estimator, owner)

    def __set__(self, estimator: Any, value: Any) -> None:
        # hmmlearn copies this attribute alone, so scripts go on to reuse the array.
        super().__set__(estimator, np.array(as_array(self.name, value)))


class GaussianHMM(_Normal):
    """Each state emits a normal distribution. The module's docstring has the common arguments.

    Args:
        covariance_type: "spherical", "diag", "full", or "tied" for one matrix that all share.
        min_covar: No fitted variance is smaller. One that follows the data's scale always applies.
        means_prior: A mean is pulled toward this, as by `means_weight` more steps.
        covars_prior: Added to each entry of a state's sum of squares.
        covars_weight: What it has above 1, or for matrices above n_features, is added to the
            number of steps that the sum is divided by.

    Attributes:
        means_: (n_components, n_features).
        covars_: Read as (n_components, n_features, n_features). Set that way, or as
            (n_components,) if spherical, (n_components, n_features) if diag, and
            (n_features, n_features) if tied.
    """

    _family = "gaussian"
    means_ = Attribute("m", "means")
    covars_ = _Matrices("c", "covariances")

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float = 0.0,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        means_prior: Any = 0,
        means_weight: Any = 0,
        covars_prior: Any = 0,
        covars_weight: Any = 1,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
    ) -> None:
        self._keep_arguments(locals())

    @property
    def _covars_(self) -> Numbers:
        """In the shape of its type. Many scripts for hmmlearn use this name."""
        matrices: Numbers = self.covars_
        if self.covariance_type == "full":
            return matrices
        if self.covariance_type == "diag":
            return np.asarray(np.einsum("jdd->jd", matrices))  # a view that can be written to
        # Each of these numbers stands in several places of covars_, so no view can edit it.
        array = self._compact("covars_", matrices, matrices.shape[-1]).copy()
        array.flags.writeable = False
        return array

    @_covars_.setter
    def _covars_(self, value: Any) -> None:
        self.covars_ = value

    def _shapes(self, width: int) -> dict[str, Shape]:
        return self._normal_shapes((self.n_components,), width)

    def _expand(self, array: Numbers) -> Numbers:
        if self.covariance_type == "tied":
            return np.tile(array, (self.n_components, 1, 1)).astype(np.float64)
        if self.covariance_type == "full":
            return array
        width = array.shape[-1] if self.covariance_type == "diag" else self.n_features
        return np.asarray(array.reshape(len(array), -1, 1) * np.eye(width))

    def _compact(self, name: str, array: Numbers, width: int) -> Numbers:
        kind = self.covariance_type
        if name != "covars_" or kind == "full":
            return array
        if kind == "spherical" and array.shape == (self.n_components, 1):
            return array[:, 0]
        if kind == "spherical" and array.shape == (self.n_components, width):
            array = self._expand(array)
        if array.shape != (self.n_components, width, width):
            return array
        compact: dict[str, Numbers] = {
            "tied": array[0],
            "diag": array.diagonal(0, 1, 2),
            "spherical": array[:, 0, 0],
        }
        if np.isfinite(array).all() and not np.array_equal(self._expand(compact[kind]), array):
            raise Error(f"covars_ has matrices that covariance_type {kind!r} does not allow")
        return compact[kind]

    def _emission_prior(self, width: int) -> Prior:
        count, prior = self.n_components, {}
        if not is_number(self.means_weight, 0):
            weights = spread("means_weight", self.means_weight, (count, width))
            if self._has_matrices() and (weights != weights[:, :1]).any():
                raise Error(
                    "with covariance matrices, means_weight must be the same for each feature"
                )
            prior = self._means_belief(weights[:, 0] if self._has_matrices() else weights, 0, width)
        if is_number(self.covars_prior, 0) and is_number(self.covars_weight, 1):
            return prior

        shape = self._shapes(width)["covars_"] if self._has_matrices() else (count, width)
        total = spread("covars_prior", self.covars_prior, shape)
        each = shape[:-2] if self._has_matrices() else (count, 1)
        weight = spread("covars_weight", self.covars_weight, each)
        steps = np.maximum(weight - (width if self._has_matrices() else 1), 0)
        if self.covariance_type == "spherical":
            total, steps = total.sum(axis=1), steps[:, 0] * width
        elif self.covariance_type == "diag":
            steps = np.broadcast_to(steps, shape)
        return prior | self._covariances_belief(total, np.asarray(steps), width)


class GMMHMM(_Normal):
    """Each state emits a mixture of normal distributions. The module's docstring has the common
    arguments.

    Args:
        n_mix: The components of each state.
        min_covar: As for `GaussianHMM`, as are `means_prior` and `means_weight`.
        weights_prior: Dirichlet concentrations, each at least 1.
        covars_prior: With `covars_weight`, the shape and scale of an inverse gamma prior for
            "diag" and "spherical"; otherwise the scale matrix and degrees of freedom of an
            inverse Wishart. None leaves that part of the prior out.
        covariance_type: As for `GaussianHMM`, but "tied" shares a matrix within each state.

    Attributes:
        weights_: (n_components, n_mix).
        means_: (n_components, n_mix, n_features).
        covars_: (n_components, n_mix) if spherical, with one more axis of n_features if diag and
            two if full; (n_components, n_features, n_features) if tied.
    """

    _family = "gaussian_mixture"
    weights_ = Attribute("w", "weights")
    means_ = Attribute("m", "means")
    covars_ = Attribute("c", "covariances")

    n_mix: int
    weights_prior: Any

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float = 0.0,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        weights_prior: Any = 1.0,
        means_prior: Any = 0.0,
        means_weight: Any = 0.0,
        covars_prior: Any = None,
        covars_weight: Any = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: Any = None,
        n_iter: int | None = None,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str = "stmcw",
        implementation: str = "log",
    ) -> None:
        self._keep_arguments(locals())

    def _shapes(self, width: int) -> dict[str, Shape]:
        each = (self.n_components, count_of("n_mix", self.n_mix))
        return self._normal_shapes(each, width) | {"weights_": each}

    def _constants(self) -> dict[str, Any]:
        is_tied = self.covariance_type == "tied"
        return {"covariance": "tied_by_state"} if is_tied else super()._constants()

    def _search_settings(self, width: int) -> dict[str, Any]:
        return self._constants() | {"components": self.n_mix}

    def _emission_prior(self, width: int) -> Prior:
        shapes = self._shapes(width)
        each, shape = shapes["weights_"], shapes["covars_"]
        prior = _priors.dirichlet("weights_prior", self.weights_prior, "weights", each)
        if not is_number(self.means_weight, 0):
            prior |= self._means_belief(spread("means_weight", self.means_weight, each), 1, width)
        if self.covars_prior is None and self.covars_weight is None:
            return prior

        # Each is the mode of the posterior, whose denominator also counts the normal priors of the
        # means that the covariance belongs to.
        axis = 0 if self.covariance_type == "tied" else 1
        if self._has_matrices():
            means = self.n_mix if self.covariance_type == "tied" else 1
            total = self._part("covars_prior", shape, axis, None)
            steps = self._part("covars_weight", shape[:-2], axis, -(width + 1 + means))
        else:
            columns = width if self.covariance_type == "spherical" else 1
            total = 2 * self._part("covars_weight", shape, axis, 0)
            steps = 2 * self._part("covars_prior", shape, axis, -(columns + 2) / 2)
        return prior | self._covariances_belief(total, steps, width)

    def _part(self, name: str, shape: Shape, axis: int, flat: float | None) -> Floats:
        """How far an argument is above the value at which its prior is `flat`."""
        if getattr(self, name) is None:
            return np.zeros(shape)
        values = spread(name, getattr(self, name), shape, axis)
        return values if flat is None else not_negative(name, values, flat)
