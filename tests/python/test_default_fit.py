"""The default fit finds the best model known, on real and on simulated data."""

import numpy as np
import pytest

import markova as mk
from bench.known_fits import SEEDS, known_fits
from bench.run_hmmlearn import to_hmmlearn
from bench.simulated_fits import FAMILIES, reaches_the_truth, simulate


def test_best_fits_known(data_folder):
    for case in known_fits(data_folder):
        assert sum(case.is_hit_by(case.fit(seed)) for seed in SEEDS) >= 19, case.name


def test_simulated_models():
    cases = [simulate(family, states, 100) for family in FAMILIES for states in range(2, 13)]
    assert np.mean([reaches_the_truth(*case) for case in cases]) >= 0.9


def statsmodels_series(name):
    from statsmodels import datasets

    if name == "growth":
        table = datasets.macrodata.load_pandas().data
        return np.diff(np.log(table[["realgdp", "realcons", "realinv"]]), axis=0)
    source, column = name.split(".")
    return getattr(datasets, source).load_pandas().data[column].to_numpy(float)


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize(
    "name", ["nile.volume", "sunspots.SUNACTIVITY", "macrodata.infl", "macrodata.unemp", "growth"]
)
def test_no_climb_from_random_rows_does_better(name, states):
    x = statsmodels_series(name)
    x = x.reshape(len(x), -1)
    found = mk.fit(x, states=states, emission="gaussian")
    assert not found.notes
    assert to_hmmlearn(found.model).score(x) == pytest.approx(found.log_likelihood, rel=1e-9)

    random, spread = np.random.default_rng(0), np.atleast_2d(np.cov(x.T))
    for _ in range(100):
        emission = mk.Gaussian(x[random.choice(len(x), states)], np.array([spread] * states))
        chain = random.dirichlet(np.ones(states), states + 1)
        rival = mk.fit(x, init=mk.HMM(chain[0], chain[1:], emission))
        assert rival.notes or rival.log_likelihood < found.log_likelihood + 0.1
