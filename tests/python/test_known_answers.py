import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

import markova as mk

TEXTBOOK_STEPS = {"tolerance": 0, "accelerate": False}


@pytest.mark.parametrize(
    ("words", "probability", "path", "path_probability"),
    [
        ("red white red", 0.130218, [2, 2, 2], 0.0147),
        ("red white red white", 0.0600908, [2, 1, 1, 1], 0.003024),
    ],
)
def test_li_hang_boxes(boxes, words, probability, path, path_probability):
    x = words.split()
    assert np.exp(boxes.score(x)) == pytest.approx(probability, abs=5e-8)
    decoding = boxes.decode(x)
    assert decoding.states.tolist() == path
    assert decoding.labels == [f"box {state + 1}" for state in path]
    assert np.exp(decoding.log_probability) == pytest.approx(path_probability)


def test_li_hang_posterior(boxes):
    transitions = [[0.5, 0.1, 0.4], [0.3, 0.5, 0.2], [0.2, 0.2, 0.6]]
    model = mk.HMM([0.2, 0.3, 0.5], transitions, boxes.emission)
    x = ["red", "white", "red", "red", "white", "red", "white", "white"]
    assert model.posterior(x)[3, 2] == pytest.approx(0.536952, abs=5e-7)


def test_eisner_ice_creams():
    """Eisner (2002), An interactive spreadsheet for teaching the forward-backward algorithm."""
    emission = mk.Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]], symbols=[1, 2, 3])
    model = mk.HMM([0.5, 0.5], [[0.8, 0.1], [0.1, 0.8]], emission, ["C", "H"], end=[0.1, 0.1])
    x = [int(digit) for digit in "233232322313311121113121112332322"]
    fit = mk.fit(x, init=model, max_iterations=10, **TEXTBOOK_STEPS)
    published = [-41.537818, -36.742293, -35.957688, -35.334272]
    assert_allclose(fit.history[[0, 1, 2, 10]], published, rtol=0, atol=5e-7)
    published = [[0.640704, 0.148087, 0.211209], [0.000158, 0.534132, 0.465711]]
    assert_allclose(fit.model.emission.probabilities, published, rtol=0, atol=5e-7)
    assert fit.model.states == ["C", "H"]


def test_earthquake_trace(earthquakes):
    """Zucchini and MacDonald (2009), Hidden Markov Models for Time Series."""
    model = mk.HMM(np.full(3, 1 / 3), 0.1 + 0.7 * np.eye(3), mk.Poisson([10, 20, 30]))
    fit = mk.fit(earthquakes, init=model, max_iterations=2, **TEXTBOOK_STEPS)
    assert_allclose(-fit.history, [342.90781, 332.12143, 330.63689], rtol=0, atol=5e-6)


def test_earthquake_best_fit(earthquakes):
    fit = mk.fit(earthquakes, states=3, emission="poisson")
    assert fit.log_likelihood == pytest.approx(-328.5275, abs=1e-4)
    assert (fit.aic, fit.bic) == pytest.approx((679.06, 708.46), abs=0.01)
    assert_allclose(fit.model.emission.rates, [13.134, 19.713, 29.710], rtol=0, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "log_likelihood", "viterbi", "tolerance", "segments"),
    [
        ("lambda.fa", -66925.277634, -66982.730095, 1e-6, 11),
        ("ecoli.fna.gz", -6440669.6997, -6454698.8442, 1e-3, 2739),
    ],
)
def test_genome(data_folder, name, log_likelihood, viterbi, tolerance, segments):
    with (gzip.open if name.endswith(".gz") else open)(data_folder / "dna" / name, "rt") as lines:
        genome = "".join(line.strip() for line in lines if not line.startswith(">"))
    emission = mk.Categorical([[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]], symbols="ACGT")
    model = mk.HMM([0.5, 0.5], [[0.999, 0.001], [0.001, 0.999]], emission)
    assert model.score(genome) == pytest.approx(log_likelihood, abs=tolerance)
    decoding = model.decode(genome)
    assert decoding.log_probability == pytest.approx(viterbi, abs=tolerance)
    assert 1 + np.count_nonzero(np.diff(decoding.states)) == segments
