"""A family of your own: the inverse Gaussian, which is the time that a drifting random walk takes
to reach a level, and a usual model of response times."""

import numpy as np
from scipy import special

import markova as mk


class InverseGaussian(
    mk.CustomFamily,
    family="inverse_gaussian",
    parameters={"means": "positive", "shapes": "positive"},
    support="positive",
):
    @staticmethod
    def log_density(x: np.ndarray, mean: float, shape: float) -> np.ndarray:
        return (np.log(shape / (2 * np.pi)) - 3 * np.log(x) - shape * (x / mean - 1) ** 2 / x) / 2

    @staticmethod
    def statistics(x: np.ndarray, mean: float, shape: float) -> tuple[np.ndarray, ...]:
        return x, 1 / x

    @staticmethod
    def update(means: np.ndarray, mean: float, shape: float) -> tuple[float, float]:
        value, inverse = means
        spread = value * inverse - 1
        # On equal values this is only rounding. An infinite shape tells the fit of the collapse.
        return value, value / spread if spread > 1e-9 else np.inf

    @staticmethod
    def start(x: np.ndarray) -> tuple[float, float]:
        return x.mean(), x.mean()

    @staticmethod
    def sample(random: np.random.Generator, rows: int, mean: float, shape: float) -> np.ndarray:
        return random.wald(mean, shape, rows)

    @staticmethod
    def cdf(value: float, mean: float, shape: float) -> float:
        root = np.sqrt(shape) / np.sqrt(value)
        late = 2 * shape / mean + special.log_ndtr(-root * (value / mean + 1))
        return special.ndtr(root * (value / mean - 1)) + np.exp(late)

    @staticmethod
    def moments(mean: float, shape: float) -> tuple[float, float]:
        return mean, mean**3 / shape


if __name__ == "__main__":
    truth = mk.HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], InverseGaussian([0.4, 1.2], [3, 5]))
    times = truth.sample(2000).observations
    print(mk.fit(times, states=2, emission="inverse_gaussian").model.emission)
