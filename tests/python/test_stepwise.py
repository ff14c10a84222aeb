"""Starts that are partly given, steps one at a time, and the priors and floors that shape them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import markova as mk


def test_steps_are_those_of_a_plain_fit(counts, earthquakes):
    options = {"init": counts, "freeze": "start", "prior": {"transitions": 3}}
    stepwise = mk.Stepwise(earthquakes, **options)
    for count in (1, 2, 3):
        before = stepwise.model.score(earthquakes)
        assert stepwise.step() == pytest.approx(before, rel=1e-12)
        fit = mk.fit(earthquakes, max_iterations=count, tolerance=0, accelerate=False, **options)
        assert mk.to_json(stepwise.model) == mk.to_json(fit.model)
    assert stepwise.notes == []


def test_emissions_are_matched_to_the_states_of_a_ring():
    means = np.array([10, 0, 25, 5, 20, 15, 30])
    ring = 0.7 * np.eye(7) + 0.3 * np.roll(np.eye(7), 1, axis=1)
    chain = {"start": np.eye(7)[0], "transitions": ring}
    x = mk.HMM(**chain, emission=mk.Gaussian(means, np.ones(7))).sample(400).observations
    start = mk.starting_model(x, states=7, given=chain)
    assert_array_equal(start.transitions, ring)
    assert_allclose(mk.fit(x, init=start).model.emission.means, means, atol=0.5)


def test_a_chain_that_never_moves_sorts_whole_sequences():
    chain = {"start": [0.8, 0.2], "transitions": np.eye(2)}
    x = mk.HMM(**chain, emission=mk.Poisson([9, 2])).sample(20, sequences=30).observations
    start = mk.starting_model(x, states=2, emission="poisson", given=chain)
    assert_allclose(start.emission.rates, [9, 2], atol=0.5)


def test_given_means_place_the_states(plane):
    x = plane.sample(300).observations
    start = mk.starting_model(x, states=2, covariance="diagonal", given={"means": [[3, 7], [0, 1]]})
    assert start.emission.means.tolist() == [[3, 7], [0, 1]]
    assert_allclose(mk.fit(x, init=start).model.emission.means, [[3, 7], [0, 1]], atol=0.4)


def test_zeros_of_the_free_fit_do_not_rule_the_data_out():
    chain = {"start": [1, 0], "transitions": [[0, 1], [1, 0]]}
    x = list("aaaaaaaaaabbbbbbbbbb" * 3)
    assert np.isfinite(mk.starting_model(x, states=2, given=chain).score(x))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": [2, 3], "given": {}}, "one number of states"),
        ({"states": 2, "end": True, "given": {}}, "plain chain"),
        ({"states": 2, "given": {"rates": [1, 2]}}, "rates"),
        ({"states": 2, "given": {"transitions": [1, 0]}}, "transitions must be a matrix"),
        ({"states": 2, "given": {"start": [1, 0, 0]}}, "start"),
    ],
)
def test_a_bad_start_is_named(options, message):
    with pytest.raises(mk.Error, match=message):
        mk.starting_model([0.5, 1.5, 4.5, 5.5], **options)


def test_a_priors_weight_may_differ_by_state():
    x, labels = [1.0, 3.0, 10.0, 14.0], [0, 0, 1, 1]
    prior = {"means": 0, "means_weight": [0, 2]}
    fit = mk.fit(x, labels=labels, emission="gaussian", prior=prior)
    assert_allclose(fit.model.emission.means, [2, 6])
    with pytest.raises(mk.Error, match=r"'means_weight' has shape \(3\).*one for each state"):
        mk.fit(x, labels=labels, emission="gaussian", prior=prior | {"means_weight": [1, 2, 3]})


def test_min_variance_floors_only_what_is_below_it():
    fit = mk.fit([0.9, 1.1, 10, 14], labels=[0, 0, 1, 1], min_variance=0.25)
    assert_allclose(fit.model.emission.covariances, [0.25, 4])


def test_a_mixture_tied_by_state_is_a_full_one_with_repeated_matrices():
    matrices = np.array([[[2, 1], [1, 2]], [[1, -0.5], [-0.5, 3]]])
    weights, means = [[0.3, 0.7], [0.5, 0.5]], [[[20, 0], [26, 1]], [[0, 0], [6, 6]]]
    tied, full = (
        mk.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], mk.GaussianMixture(weights, means, *rest))
        for rest in ((matrices, "tied_by_state"), (np.stack([matrices] * 2, axis=1), "full"))
    )
    x = tied.sample(2000).observations
    assert_array_equal(x, full.sample(2000).observations)
    x[::7, 0] = np.nan
    assert tied.score(x) == pytest.approx(full.score(x), rel=1e-12)
    assert tied.free_parameters == full.free_parameters - 6
    found = mk.fit(x, states=2, components=2, covariance="tied_by_state").model
    assert_allclose(found.emission.covariances, matrices[::-1], atol=0.4)
    assert mk.from_json(mk.to_json(found)).score(x) == found.score(x)
    with pytest.raises(mk.Error, match="for a mixture tied_by_state"):
        mk.fit(x, states=2, covariance="tied_by_state")
