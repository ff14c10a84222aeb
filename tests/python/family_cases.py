"""The families of numbers. A case is a model and SciPy's account of its states."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import markova as mk

EXAMPLE = Path(__file__).parents[2] / "examples/inverse_gaussian.py"
InverseGaussian = runpy.run_path(str(EXAMPLE))["InverseGaussian"]
PLAIN = {"max_iterations": 8, "tolerance": 0, "accelerate": False}


def chain(emission):
    return mk.HMM([0.6, 0.4], [[0.95, 0.05], [0.1, 0.9]], emission)


def log_density(law, x):
    return law.logpmf(x) if hasattr(law, "logpmf") else law.logpdf(x)


class Blend:
    """A mixture of SciPy's distributions."""

    def __init__(self, weights, *laws):
        self.parts = list(zip(weights, laws, strict=True))

    def logpdf(self, x):
        return special.logsumexp([np.log(w) + log_density(law, x) for w, law in self.parts], axis=0)

    def cdf(self, x):
        return sum(weight * law.cdf(x) for weight, law in self.parts)


class Inflated(Blend):
    def __init__(self, zero, law):
        super().__init__([zero, 1 - zero], stats.randint(0, 1), law)

    def logpdf(self, x):
        (zero, _), (_, law) = self.parts
        return np.where((x == 0) & (not hasattr(law, "pmf")), np.log(zero), super().logpdf(x))


class Columns:
    def __init__(self, *laws):
        self.laws = laws

    def logpdf(self, x):
        columns = zip(self.laws, x.T, strict=True)
        return sum(np.where(np.isnan(own), 0, log_density(law, own)) for law, own in columns)


class Line:
    """`split` gives the response and the regressors."""

    def __init__(self, split, intercept, slopes, variance):
        self.split, self.slopes, self.noise = split, slopes, stats.norm(intercept, variance**0.5)

    def errors(self, x):
        response, regressors = self.split(x)
        return response - regressors @ self.slopes

    def logpdf(self, x):
        return np.nan_to_num(self.noise.logpdf(self.errors(x)))


class Vector:
    """An autoregression of several columns."""

    def __init__(self, intercepts, matrices, covariance):
        self.matrices, self.noise = matrices, stats.multivariate_normal(intercepts, covariance)

    def errors(self, x):
        earlier = (pd.DataFrame(x).shift(lag + 1).to_numpy() for lag in range(len(self.matrices)))
        return x - sum(z @ np.transpose(a) for z, a in zip(earlier, self.matrices, strict=True))

    def logpdf(self, x):
        return np.nan_to_num(self.noise.logpdf(self.errors(x)))


def two_lags(x):
    return x, np.column_stack([pd.Series(x).shift(1), pd.Series(x).shift(2)])


def first_column(x):
    return x[:, 0], x[:, 1:]


def negative_binomial(mean, size):
    return stats.nbinom(size, size / (size + mean))


def gamma(shape, scale):
    return stats.gamma(shape, scale=scale)


def inverse_gaussian(mean, shape):
    return stats.invgauss(mean / shape, scale=shape)


def log_normal(mean, variance):
    return stats.lognorm(variance**0.5, scale=np.exp(mean))


@dataclass
class Case:
    emission: mk.Emission
    laws: list
    outside: tuple[float, str] = (np.inf, "not a finite number")
    options: dict | None = None
    draw: Callable | None = None
    has_units: bool = False
    freezes_singly: bool = True

    @property
    def model(self):
        return chain(self.emission)

    def sample(self, steps, seed=0):
        if self.draw:
            return self.draw(self, steps, seed)
        return np.array(self.model.sample(steps, seed=seed).observations, float)

    def fit(self, *data, **options):
        own = {"emission": self.emission.family} | (self.options or {})
        return mk.fit(*data, **own, **options)


def draw_regression(case, steps, seed):
    regressors = np.random.default_rng(seed).normal([5, -1], [1, 2], (steps, 2))
    return np.array(case.model.sample(steps, regressors=regressors, seed=seed).observations)


COUNT, POSITIVE = (1.5, "is not a count"), (0, "is not positive.*zero_inflated_")
NOT_NEGATIVE = (-1, "is not 0 or more")
PLANES = [[[1, 0.5], [0.5, 1]], [[0.6, -0.2], [-0.2, 0.8]]]
CENTRES = [[[-9, 1], [-4, 4]], [[2, 2], [7, -2]]]
SHARES = [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]
BITS = [[0.1, 0.3, 0.8, 0.9], [0.8, 0.7, 0.2, 0.3]]
VECTORS = (
    [[-1, 0], [2, 1]],
    [[[[0.5, 0.3], [0, 0.2]], [[0.1, 0], [-0.3, 0.2]]], [[[-0.4, 0.2], [0.3, 0.1]], np.eye(2) / 4]],
    PLANES,
)
STEPS = mk.ZeroInflated(mk.Gamma([2, 6], [0.5, 2]), [0.3, 0.1])
STEP_LAWS = [Inflated(0.3, gamma(2, 0.5)), Inflated(0.1, gamma(6, 2))]

CASES = {
    "mixture": Case(
        mk.GaussianMixture([[0.3, 0.7], [0.6, 0.4]], [[-9, -4], [2, 7]], [[1, 2], [0.5, 1]]),
        [
            Blend([0.3, 0.7], stats.norm(-9, 1), stats.norm(-4, 2**0.5)),
            Blend([0.6, 0.4], stats.norm(2, 0.5**0.5), stats.norm(7, 1)),
        ],
        has_units=True,
    ),
    "mixture-full": Case(
        mk.GaussianMixture([[0.3, 0.7], [0.6, 0.4]], CENTRES, [PLANES, PLANES]),
        [
            Blend(weights, *map(stats.multivariate_normal, centres, PLANES))
            for weights, centres in zip([[0.3, 0.7], [0.6, 0.4]], CENTRES, strict=True)
        ],
    ),
    "multinomial": Case(
        mk.Multinomial(SHARES, 12), [stats.multinomial(12, row) for row in SHARES], COUNT
    ),
    "bernoulli": Case(
        mk.Bernoulli(BITS), [Columns(*map(stats.bernoulli, row)) for row in BITS], (2, "0 or 1")
    ),
    "negative-binomial": Case(
        mk.NegativeBinomial([3, 400], [2, 5]),
        [negative_binomial(3, 2), negative_binomial(400, 5)],
        COUNT,
    ),
    "gamma": Case(
        mk.Gamma([0.7, 6], [1, 2]), [gamma(0.7, 1), gamma(6, 2)], POSITIVE, has_units=True
    ),
    "log-normal": Case(
        mk.LogNormal([-1, 2], [1, 0.4]),
        [log_normal(-1, 1), log_normal(2, 0.4)],
        POSITIVE,
        has_units=True,
    ),
    "student-t": Case(
        mk.StudentT([-2, 5], [1, 2], [1.5, 3]),
        [stats.t(1.5, -2, 1), stats.t(3, 5, 2)],
        has_units=True,
    ),
    "von-mises": Case(
        mk.VonMises([-1, 2.8], [3, 900]),
        [stats.vonmises(3, -1), stats.vonmises(900, 2.8)],
        (90, "radians"),
    ),
    "zero-poisson": Case(
        mk.ZeroInflated(mk.Poisson([2, 12]), [0.3, 0.2]),
        [Inflated(0.3, stats.poisson(2)), Inflated(0.2, stats.poisson(12))],
        COUNT,
    ),
    "zero-negative-binomial": Case(
        mk.ZeroInflated(mk.NegativeBinomial([6, 60], [3, 5]), [0.3, 0.2]),
        [Inflated(0.3, negative_binomial(6, 3)), Inflated(0.2, negative_binomial(60, 5))],
        COUNT,
    ),
    "zero-gamma": Case(STEPS, STEP_LAWS, NOT_NEGATIVE, has_units=True),
    "zero-log-normal": Case(
        mk.ZeroInflated(mk.LogNormal([-1, 2], [1, 0.4]), [0.3, 0.1]),
        [Inflated(0.3, log_normal(-1, 1)), Inflated(0.1, log_normal(2, 0.4))],
        NOT_NEGATIVE,
    ),
    "mixed": Case(
        mk.Mixed(
            {
                "level": mk.Gaussian([0, 2], [1, 2]),
                "kind": mk.Categorical([[0.8, 0.2], [0.3, 0.7]]),
                "count": mk.Poisson([1, 3]),
                "step": STEPS,
            }
        ),
        [
            Columns(stats.norm(0, 1), stats.bernoulli(0.2), stats.poisson(1), STEP_LAWS[0]),
            Columns(stats.norm(2, 2**0.5), stats.bernoulli(0.7), stats.poisson(3), STEP_LAWS[1]),
        ],
        (-1, "column 3: -1 is not 0 or more"),
        {
            "emission": {
                "level": "gaussian",
                "kind": "categorical",
                "count": "poisson",
                "step": "zero_inflated_gamma",
            }
        },
    ),
    "autoregressive": Case(
        mk.Autoregressive([-1, 2], [[0.5, 0.3], [-0.4, 0.2]], [0.5, 2]),
        [Line(two_lags, -1, [0.5, 0.3], 0.5), Line(two_lags, 2, [-0.4, 0.2], 2)],
        options={"lags": 2},
        has_units=True,
    ),
    "vector-autoregressive": Case(
        mk.Autoregressive(*VECTORS),
        list(map(Vector, *VECTORS)),
        options={"lags": 2},
        has_units=True,
    ),
    "custom": Case(
        InverseGaussian([1, 4], [6, 20]),
        [inverse_gaussian(1, 6), inverse_gaussian(4, 20)],
        (0, "is not positive"),
        has_units=True,
        freezes_singly=False,
    ),
    "regression": Case(
        mk.Regression([-3, 4], [[2, 0.5], [-1, 1]], [0.5, 2]),
        [Line(first_column, -3, [2, 0.5], 0.5), Line(first_column, 4, [-1, 1], 2)],
        draw=draw_regression,
    ),
}


def evidence(case, x):
    with np.errstate(all="ignore"):
        return np.column_stack([log_density(law, x) for law in case.laws])


def assert_scored_as(case, x, expected):
    """Through the same chain, on a table of SciPy's log-likelihoods."""
    oracle = chain(mk.Precomputed(2))
    assert case.model.score(x) == pytest.approx(oracle.score(expected), rel=1e-11)
    assert_allclose(case.model.posterior(x), oracle.posterior(expected), atol=1e-9)


def assert_never_falls(fit):
    assert np.diff(fit.history).min() > -1e-10 * abs(fit.history[-1])


def only_state(case, state):
    return mk.HMM(np.eye(2)[state], np.eye(2), case.emission)
