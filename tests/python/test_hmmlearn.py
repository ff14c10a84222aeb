"""From the same parameters, with priors off, Markova and hmmlearn agree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import markova as mk
from bench.contender import EM_ITERATIONS
from bench.run_hmmlearn import to_hmmlearn

STATES, COLUMNS = 3, 2
FAMILIES = ["categorical", "poisson", "full", "diagonal", "spherical", "tied"]


def random_model(family, seed):
    random = np.random.default_rng(seed)
    if family == "categorical":
        emission = mk.Categorical(random.dirichlet(np.ones(5), STATES))
    elif family == "poisson":
        emission = mk.Poisson(random.uniform(1, 12, (STATES, COLUMNS)))
    else:
        factors = random.normal(size=(STATES, COLUMNS, COLUMNS))
        full = np.eye(COLUMNS) + factors @ factors.transpose(0, 2, 1)
        covariances = {
            "full": full,
            "diagonal": full.diagonal(axis1=1, axis2=2),
            "spherical": full[:, 0, 0],
            "tied": full[0],
        }
        emission = mk.Gaussian(random.normal(0, 2, (STATES, COLUMNS)), covariances[family], family)
    rows = random.dirichlet(np.full(STATES, 2), STATES + 1)
    return mk.HMM(rows[0], rows[1:], emission)


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(params=[[600], [150, 1, 37, 300, 112]], ids=["one", "many"])
def lengths(request):
    return request.param


@pytest.fixture
def model(family):
    return random_model(family, seed=1)


@pytest.fixture
def x(family, lengths):
    """From another model than the one under test, so that EM has far to go."""
    return random_model(family, seed=2).sample(sum(lengths)).observations.reshape(sum(lengths), -1)


def test_inference(model, x, lengths):
    peer = to_hmmlearn(model)
    assert model.score(x, lengths) == pytest.approx(peer.score(x, lengths), rel=1e-9)
    best = model.decode(x, lengths).log_probability
    assert best == pytest.approx(peer.decode(x, lengths)[0], rel=1e-9)
    assert_allclose(model.posterior(x, lengths), peer.predict_proba(x, lengths), rtol=0, atol=1e-9)


def test_five_em_steps(family, model, x, lengths):
    peer = to_hmmlearn(model).fit(x, lengths)
    fit = mk.fit(
        x, lengths, init=model, max_iterations=EM_ITERATIONS, tolerance=0, accelerate=False
    )
    assert_allclose(fit.history, [*peer.monitor_.history, peer.score(x, lengths)], rtol=1e-9)
    emission = fit.model.emission
    pairs = [(fit.model.start, peer.startprob_), (fit.model.transitions, peer.transmat_)]
    if family == "categorical":
        pairs.append((emission.probabilities, peer.emissionprob_))
    elif family == "poisson":
        pairs.append((emission.rates, peer.lambdas_))
    else:
        # The public covars_ is spread into full matrices; this is what EM computed.
        covariances = peer._covars_[:, 0] if family == "spherical" else peer._covars_
        pairs += [(emission.means, peer.means_), (emission.covariances, covariances)]
    for ours, theirs in pairs:
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)
