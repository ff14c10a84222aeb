"""Semi-Markov models, against sums over paths and over stays that use SciPy's distributions."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import markova as mk

FAMILIES = ["poisson", "negative_binomial", "free"]
WAYS = np.array([[0, 0.7, 0.3], [0.4, 0, 0.6], [0.5, 0.5, 0]])
SWAP = [[0, 1], [1, 0]]
LEVELS = mk.Gaussian([0.0, 2.0, 4.0], [1.0, 1.0, 1.0])
PLAIN = mk.HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], mk.Gaussian([0.0, 2.0], [1.0, 1.0]))


def some_durations(family):
    if family == "poisson":
        return mk.PoissonDurations([3, 1.5, 6])
    if family == "negative_binomial":
        return mk.NegativeBinomialDurations([3, 1.5, 6], [4, 0.5, 1.7])
    return mk.FreeDurations([[0.1, 0.6, 0.3], [0.5, 0, 0.5], [0, 0.2, 0.8]], stay=[0, 0.4, 0.7])


def some_model(family, *, end=False):
    ending = np.array([0.1, 0.3, 0.2]) if end else None
    ways = WAYS * (1 - ending[:, None]) if end else WAYS
    return mk.HMM([0.2, 0.5, 0.3], ways, LEVELS, end=ending, durations=some_durations(family))


def log_lengths(durations, longest):
    """N x longest: log P(length = d) and log P(length >= d), for d from 1."""
    count = np.arange(longest + 4000)
    if durations.family == "free":
        head, stay = durations.probabilities, durations.stay[:, None]
        tail = head[:, -1:] * (1 - stay) * stay**count
        with np.errstate(divide="ignore"):
            mass = np.log(np.hstack([head[:, :-1], tail]))
    elif durations.family == "poisson":
        mass = stats.poisson.logpmf(count, durations.means[:, None] - 1)
    else:
        size, extra = durations.sizes[:, None], durations.means[:, None] - 1
        mass = stats.nbinom.logpmf(count, size, size / (size + extra))
    return mass[:, :longest], np.logaddexp.accumulate(mass[:, ::-1], axis=1)[:, ::-1][:, :longest]


def log_emissions(model, x):
    emission = model.emission
    table = stats.norm.logpdf(x[:, None], emission.means, np.sqrt(emission.covariances))
    return np.nan_to_num(table, nan=0)


def log_joints(model, x, paths, *, running=False):
    mass, reaching = log_lengths(model.durations, len(x))
    emitted = log_emissions(model, x)
    scores = []
    with np.errstate(divide="ignore"):
        for path in paths:
            stays = [(state, len(list(run)) - 1) for state, run in itertools.groupby(path)]
            score = np.log(model.start[path[0]]) + emitted[range(len(x)), path].sum()
            for (state, extra), (following, _) in itertools.pairwise(stays):
                score += mass[state, extra] + np.log(model.transitions[state, following])
            if model.end is None or running:
                scores.append(score + reaching[stays[-1]])
            else:
                scores.append(score + mass[stays[-1]] + np.log(model.end[path[-1]]))
    return np.array(scores)


def by_stays(model, x, combine=special.logsumexp):
    """T x N: log alpha, or with `np.max` its best path's, by the recursion over whole stays."""
    mass, reaching = log_lengths(model.durations, len(x))
    totals = np.vstack([np.zeros(model.state_count), log_emissions(model, x).cumsum(axis=0)])
    with np.errstate(divide="ignore"):
        entering, ways = [np.log(model.start)], np.log(model.transitions)
    rows = []
    for t in range(1, len(x) + 1):
        since = np.array(entering) + totals[t] - totals[:t]
        rows.append(combine(since + reaching[:, t - 1 :: -1].T, axis=0))
        leaving = combine(since + mass[:, t - 1 :: -1].T, axis=0)
        entering.append(combine(leaving[:, None] + ways, axis=0))
    return np.array(rows)


@pytest.mark.parametrize("end", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_results_equal_enumeration(family, end):
    model = some_model(family, end=end)
    x = np.array([0.3, -0.5, np.nan, 2.2, 4.1, 3.0])
    paths = np.array(list(itertools.product(range(3), repeat=len(x))))
    joints = log_joints(model, x, paths)
    weights = special.softmax(joints)
    assert model.score(x) == pytest.approx(special.logsumexp(joints), rel=1e-12)
    np.testing.assert_allclose(model.enumerate_paths(x).log_probabilities, joints, rtol=1e-12)
    np.testing.assert_allclose(
        model.posterior(x), np.einsum("p,ptj->tj", weights, np.eye(3)[paths]), atol=1e-12
    )
    best = model.decode(x)
    assert best.states.tolist() == paths[joints.argmax()].tolist()
    assert best.log_probability == pytest.approx(joints.max(), rel=1e-10)
    assert model.joint(x, best.states) == pytest.approx(joints.max(), rel=1e-12)
    np.testing.assert_allclose(model.best_paths(x, 5).log_probabilities, np.sort(joints)[:-6:-1])

    moves = np.zeros((3, 3))
    np.add.at(moves, (paths[:, :-1], paths[:, 1:]), weights[:, None])
    np.testing.assert_allclose(model.expected_transitions(x), moves, atol=1e-12)
    running = special.softmax(log_joints(model, x, paths, running=True))
    np.testing.assert_allclose(model.filter(x)[-1], running @ np.eye(3)[paths[:, -1]], atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES[:2])
def test_a_stay_far_longer_than_the_model_expects_is_exact(family):
    sharp = mk.Gaussian([0.0, 9.0, 18.0], [1.0, 1.0, 1.0])
    model = mk.HMM([0.2, 0.5, 0.3], WAYS, sharp, durations=some_durations(family))
    path = np.repeat([0, 1, 2, 0, 2], [4, 2, 5, 260, 3])
    x = 9.0 * path + np.random.default_rng(0).normal(size=len(path))
    alpha = by_stays(model, x)
    assert model.score(x) == pytest.approx(special.logsumexp(alpha[-1]), rel=1e-12)
    np.testing.assert_allclose(model.forward(x), alpha, rtol=1e-10)
    np.testing.assert_allclose(model.filter(x), special.softmax(alpha, axis=1), atol=1e-10)
    assert model.decode(x).log_probability == pytest.approx(by_stays(model, x, np.max)[-1].max())
    one_stay = np.zeros(len(x), int)
    assert model.joint(x, one_stay) == pytest.approx(log_joints(model, x, [one_stay])[0], rel=1e-12)
    unmoved = mk.fit(x, init=model, max_iterations=1, accelerate=False)
    assert unmoved.history[0] == pytest.approx(model.score(x), rel=1e-12)

    gaps = np.concatenate([x[:200], np.full(5, np.nan)])
    ahead = special.softmax(by_stays(model, gaps)[200:], axis=1)
    np.testing.assert_allclose(model.forecast(x[:200], steps=5).states, ahead, atol=1e-10)


LAWS = {
    "poisson": mk.PoissonDurations([3, 1.5, 4]),
    "regular": mk.NegativeBinomialDurations([3, 1.5, 3], [6, 3, 9]),
    # The chance of leaving falls with age.
    "irregular": mk.NegativeBinomialDurations([1.3, 1.1, 1.2], [0.3, 0.1, 0.5]),
}
each_law = pytest.mark.parametrize("durations", LAWS.values(), ids=LAWS)


def with_a_long_stay(durations, gap=9.0, steps=150):
    levels = mk.Gaussian(gap * np.arange(3), np.ones(3))
    path = np.repeat([0, 1, 2, 0, 2], [4, 2, 5, steps, 3])
    x = gap * path + np.random.default_rng(0).normal(size=len(path))
    return mk.HMM([0.2, 0.5, 0.3], WAYS, levels, durations=durations), x


@each_law
@pytest.mark.parametrize("gap", [2.0, 4.0, 9.0])
def test_every_path_found_is_scored_by_the_law(durations, gap):
    model, x = with_a_long_stay(durations, gap)
    best = model.best_paths(x, 8)
    assert best.log_probabilities[0] == pytest.approx(by_stays(model, x, np.max)[-1].max())
    assert model.score(x) == pytest.approx(special.logsumexp(by_stays(model, x)[-1]), rel=1e-12)
    for found in (best, model.sample_paths(x, 3)):
        np.testing.assert_allclose(found.log_probabilities, log_joints(model, x, found.states))
        assert found.log_likelihood == pytest.approx(model.score(x), rel=1e-12)


def test_the_likeliest_states_may_make_a_stay_that_no_likely_path_has():
    model = mk.HMM([1, 0, 0], WAYS, LEVELS, durations=mk.PoissonDurations([5, 1.5, 1.5]))
    x = np.full(200, np.nan)
    found = model.decode(x, method="posterior")
    assert not found.states[50:].any()
    assert found.log_probability == pytest.approx(log_joints(model, x, [found.states])[0])


def test_a_given_path_may_stay_past_the_limit():
    model = mk.HMM([1, 0, 0], WAYS, LEVELS, durations=LAWS["poisson"])
    path = np.repeat([0, 1], [70_000, 1])
    expected = stats.poisson.logpmf(69_999, 2) + np.log(0.7)
    assert model.joint(np.full(len(path), np.nan), path) == pytest.approx(expected, rel=1e-12)


def test_the_runners_up_may_be_longer_than_the_best_path():
    emission = mk.Categorical([[1, 0], [1e-30, 1]])
    model = mk.HMM([1, 0], SWAP, emission, durations=mk.PoissonDurations([2, 2]))
    # The best path breaks its stay once, and the one that does not is far down the list.
    x = np.zeros(90, int)
    found = model.best_paths(x, 120)
    mass, reaching = (table[0] for table in log_lengths(model.durations, 90))
    stays = [[len(list(run)) - 1 for _, run in itertools.groupby(path)] for path in found.states]
    expected = [mass[each[:-1]].sum() + reaching[each[-1]] for each in stays]
    expected += np.log(1e-30) * found.states.sum(axis=1)
    np.testing.assert_allclose(found.log_probabilities, expected)
    assert np.diff(expected).max() < 1e-9


@pytest.mark.parametrize("size", [0.05, 0.4])
def test_the_best_path_is_found_where_old_stays_seldom_end(size):
    durations = mk.NegativeBinomialDurations([1 + size, 1.02], [size, 0.05])
    for cost in np.linspace(1, 9, 9):
        emission = mk.Gaussian([0.0, np.sqrt(2 * cost)], [1.0, 1.0])
        model = mk.HMM([1, 0], SWAP, emission, durations=durations)
        x = np.concatenate([np.zeros(130), [9.0]])
        best = model.decode(x)
        assert best.log_probability == pytest.approx(by_stays(model, x, np.max)[-1].max(), 1e-10)


def test_one_state_has_one_path():
    emission, durations = mk.Gaussian([0.0], [1.0]), mk.PoissonDurations([3])
    model = mk.HMM([1], [[0]], emission, end=[1], durations=durations)
    paths = model.enumerate_paths(np.full(100, np.nan))
    assert paths.log_likelihood == pytest.approx(stats.poisson.logpmf(99, 2))


@pytest.mark.parametrize("kind", ["forecast", "ordinary"])
def test_a_residual_weighs_the_stay_that_its_own_step_breaks(kind):
    emission = mk.Gaussian([0.0, 30.0], [1.0, 1.0])
    model = mk.HMM([1, 0], SWAP, emission, durations=mk.PoissonDurations([3, 40]))
    x = np.repeat([0.0, 29.0, 0.5, 30.0], [20, 1, 20, 1])
    scores = []
    for state in range(2):
        probe = x[: 21 if kind == "forecast" else None].copy()
        probe[20] = emission.means[state]
        scores.append(special.logsumexp(by_stays(model, probe)[-1]))
    above = special.softmax(scores) @ stats.norm.sf(x[20] - emission.means)
    assert model.residuals(x, kind=kind)[20] == pytest.approx(stats.norm.isf(above), rel=1e-9)


def test_later_data_can_revive_a_stay_that_the_filter_had_written_off():
    # Only the first two states lead to the last two, after stays that were all but impossible.
    ways = [[0, 0, 0.5, 0.5, 0], [0, 0, 0.5, 0, 0.5], *np.eye(5)[2:]]
    emission = mk.Categorical([[1, 0]] * 3 + [[0, 1]] * 2)
    durations = mk.PoissonDurations([3, 3.02, 1, 1, 1])
    model = mk.HMM([0.5, 0.5, 0, 0, 0], ways, emission, durations=durations)
    x = np.repeat([0, 1], [120, 1])
    mass = stats.poisson.logpmf(119, [2, 2.02])
    np.testing.assert_allclose(model.filter(x)[-1, 3:], special.softmax(mass))
    np.testing.assert_allclose(model.stream().extend(x).filtered[-1, 3:], special.softmax(mass))
    np.testing.assert_allclose(model.forecast(x).states[0, 3:], special.softmax(mass))
    assert model.score(x) == pytest.approx(special.logsumexp(mass) + np.log(0.25))


@each_law
@pytest.mark.parametrize("gap", [3.0, 9.0])
def test_a_stream_is_exact_through_a_long_stay(durations, gap):
    model, x = with_a_long_stay(durations, gap)
    alpha = by_stays(model, np.concatenate([x[:140], np.full(4, np.nan)]))
    stream = model.stream(lag=30, decode=True)
    for _ in range(2):
        early = stream.extend(x[:140])
        np.testing.assert_allclose(early.filtered, special.softmax(alpha[:140], axis=1), atol=1e-11)
        assert stream.log_likelihood == pytest.approx(special.logsumexp(alpha[139]), rel=1e-12)
        ahead = stream.forecast(steps=4).states
        np.testing.assert_allclose(ahead, special.softmax(alpha[140:], axis=1), atol=1e-11)
        for t in range(0, 110, 9):
            expected = model.posterior(x[: t + 31])[t]
            np.testing.assert_allclose(early.smoothed[t], expected, atol=1e-10)
        path = np.concatenate([early.states, stream.extend(x[140:]).states, stream.finish().states])
        assert log_joints(model, x, [path])[0] == pytest.approx(model.decode(x).log_probability)


def test_a_forecast_that_must_go_on_follows_the_stays_that_far():
    durations = mk.PoissonDurations([3, 3.02])
    emission = mk.Autoregressive([0.0, 1.0], [[0.0], [0.0]], [1.0, 1.0])
    model = mk.HMM([0.5, 0.5], np.zeros((2, 2)), emission, end=[1, 1], durations=durations)
    lasting = stats.poisson.logsf(118, [2, 2.02])
    stream = model.stream()
    stream.update(0.5)
    for forecast in (model.forecast([0.5], steps=119), stream.forecast(steps=119)):
        np.testing.assert_allclose(forecast.states[-1], special.softmax(lasting))
        assert forecast.mean[-1] == pytest.approx(special.softmax(lasting)[1])


def test_an_impossible_sequence_leaves_the_scores_of_others_exact():
    model = mk.HMM([1, 0], SWAP, mk.Categorical(np.eye(2)), durations=mk.PoissonDurations([2, 2]))
    scores = model.score([np.array([1]), np.zeros(90, int)], per_sequence=True)
    assert scores.tolist() == [-np.inf, pytest.approx(stats.poisson.logsf(88, 1))]


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_geometric_durations_give_the_plain_model(family):
    stay = np.array([0.9, 0.5, 0.75])
    plain = mk.HMM([0.2, 0.5, 0.3], np.diag(stay) + (1 - stay)[:, None] * WAYS, LEVELS)
    durations = (
        mk.FreeDurations(np.ones((3, 1)), stay)
        if family == "free"
        else mk.NegativeBinomialDurations(1 / (1 - stay), np.ones(3))
    )
    model = mk.HMM(plain.start, WAYS, LEVELS, durations=durations)
    x = plain.sample(3000, seed=1).observations
    assert model.score(x) == pytest.approx(plain.score(x), rel=1e-12)
    for method in ("posterior", "filter", "residuals", "expected_transitions"):
        np.testing.assert_allclose(getattr(model, method)(x), getattr(plain, method)(x), atol=1e-9)
    np.testing.assert_array_equal(model.decode(x).states, plain.decode(x).states)
    np.testing.assert_allclose(model.stationary_distribution(), plain.stationary_distribution())
    np.testing.assert_allclose(model.expected_durations(), plain.expected_durations())
    np.testing.assert_allclose(model.duration_probabilities(9), plain.duration_probabilities(9))


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_have_the_stated_lengths(family):
    model = some_model(family)
    expected = np.exp(log_lengths(model.durations, 12)[0])
    np.testing.assert_allclose(model.duration_probabilities(12), expected, rtol=1e-12)
    counts = np.zeros((3, 1000))
    for state, run in itertools.groupby(model.sample(60_000, seed=2).states.tolist()):
        counts[state, len(list(run)) - 1] += 1
    shares = counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares[:, :12], expected, atol=0.025)
    np.testing.assert_allclose(shares @ np.arange(1, 1001), model.expected_durations(), rtol=0.04)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stream_follows_the_filter(family):
    model = some_model(family)
    x = model.sample(100, seed=3).observations
    stream = model.stream()
    np.testing.assert_allclose([stream.update(value) for value in x], model.filter(x), atol=1e-10)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_fit_recovers_the_model(family):
    truth = some_model(family)
    x = truth.sample(3000, seed=4).observations
    fit = mk.fit(x, states=3, durations=family, longest_duration=3 if family == "free" else None)
    assert fit.converged
    assert np.diff(fit.history).min() > -1e-9
    assert fit.log_likelihood == pytest.approx(fit.model.score(x), rel=1e-11)
    assert fit.log_likelihood > mk.fit(x, init=truth).log_likelihood - 2
    assert fit.free_parameters == fit.model.free_parameters
    assert fit.free_parameters == 2 + 3 + 6 + 3 * (FAMILIES.index(family) + 1)
    np.testing.assert_allclose(fit.model.expected_durations(), truth.expected_durations(), rtol=0.2)
    np.testing.assert_allclose(fit.model.transitions, WAYS, atol=0.12)


def test_the_default_fit_tells_states_apart_by_their_durations():
    emission = mk.Gaussian([0.0, 0.0, 4.0], [1.0, 1.0, 1.0])
    ways = [[0, 0, 1], [0, 0, 1], [0.5, 0.5, 0]]
    truth = mk.HMM([1, 0, 0], ways, emission, durations=mk.PoissonDurations([2, 12, 2]))
    x = truth.sample(250, seed=5).observations
    fit = mk.fit(x, states=3, durations="poisson")
    assert fit.log_likelihood > mk.fit(x, init=truth).log_likelihood - 0.1


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("options", [{}, {"method": "viterbi"}, {"freeze": "durations"}])
def test_textbook_steps_never_fall(family, options):
    model = some_model(family, end=True)
    x = model.sample(60, seed=5, sequences=30).observations
    fit = mk.fit(x, init=model, max_iterations=15, tolerance=0, accelerate=False, **options)
    assert np.diff(fit.history).min() > -1e-9
    assert fit.history[-1] > fit.history[0]
    assert (repr(fit.model.durations) == repr(model.durations)) == ("freeze" in options)


@pytest.mark.parametrize("family", FAMILIES[:2])
def test_labels_give_the_maximum_with_the_last_stays_cut_off(family):
    from scipy import optimize

    sample = some_model(family).sample(15, seed=6, sequences=150)
    fitted = mk.fit(sample.observations, labels=sample.states, durations=family, smoothing=0).model
    runs = [[(s, len(list(run))) for s, run in itertools.groupby(path)] for path in sample.states]
    whole = np.array([length for stays in runs for s, length in stays[:-1] if s == 2])
    cut = np.array([stays[-1][1] for stays in runs if stays[-1][0] == 2])

    def loss(point):
        extra, size = np.exp(point)
        is_poisson = family == "poisson"
        law = stats.poisson(extra) if is_poisson else stats.nbinom(size, size / (size + extra))
        return -law.logpmf(whole - 1).sum() - law.logsf(cut - 2).sum()

    extra, size = np.exp(optimize.minimize(loss, [1.0, 1.0]).x)
    assert fitted.durations.means[2] == pytest.approx(1 + extra, rel=1e-4)
    assert family == "poisson" or fitted.durations.sizes[2] == pytest.approx(size, rel=1e-4)


def test_an_update_that_would_pass_the_limit_stops_at_it():
    lengths = np.array([1] * 12 + [800])
    path = np.concatenate([np.repeat([0, 1], [length, 1]) for length in lengths])
    emission = mk.Categorical(np.eye(2))
    start = mk.HMM([1, 0], SWAP, emission, durations=mk.NegativeBinomialDurations([2, 1], [1, 1]))
    fit = mk.fit(path, init=start, labels=path, smoothing=0)
    extra, size = fit.model.durations.means[0] - 1, fit.model.durations.sizes[0]

    def law(extra, size):
        return stats.nbinom(size, size / (size + extra))

    assert law(extra, size).sf(65_535) == pytest.approx(1e-12, rel=0.05)
    assert any("near the limit" in note for note in fit.notes)
    others = law(np.geomspace(10, 200, 60)[:, None, None], np.geomspace(0.01, 0.2, 60)[:, None])
    allowed = others.logpmf(lengths - 1).sum(axis=2)[others.sf(65_535)[..., 0] < 0.9e-12]
    assert law(extra, size).logpmf(lengths - 1).sum() > allowed.max()


@pytest.mark.parametrize("family", FAMILIES[:2])
def test_a_fit_starts_within_the_limit(family):
    slow = mk.HMM([0.5, 0.5], [[1 - 1e-7, 1e-7], [0.1, 0.9]], mk.Gaussian([0.0, 4.0], [1.0, 1.0]))
    fit = mk.fit([4.1, 3.5, 0.3, -0.2], init=slow, durations=family, max_iterations=0)
    assert 10_000 < fit.model.durations.means[0] < 65_536


def test_zeros_of_free_durations_are_not_fitted_or_counted():
    model = some_model("free")
    fit = mk.fit(model.sample(200).observations, init=model, max_iterations=2)
    assert fit.model.durations.probabilities[1, 1] == fit.model.durations.stay[0] == 0
    assert fit.free_parameters == 2 + 3 + 6 + 2 * 3


def test_the_long_run_allows_for_stays_that_never_end():
    durations = mk.FreeDurations([[0.5, 0.5], [0.8, 0.2]], stay=[1, 1])
    model = mk.HMM([1, 0], SWAP, mk.Gaussian([0.0, 1.0], [1.0, 1.0]), durations=durations)
    np.testing.assert_allclose(model.stationary_distribution(), [5 / 6, 1 / 6])


def test_the_long_run_weighs_each_visit_by_its_mean():
    means = np.array([900.0, 2, 400])
    model = mk.HMM([1, 0, 0], WAYS, LEVELS, durations=mk.NegativeBinomialDurations(means, [1] * 3))
    shares = np.linalg.matrix_power(WAYS, 200)[0] * means
    np.testing.assert_allclose(model.stationary_distribution(), shares / shares.sum())


def test_the_last_state_from_left_to_right_is_never_left():
    ways = [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    truth = mk.HMM([1, 0, 0], ways, LEVELS, durations=mk.PoissonDurations([10, 20, 1e9]))
    x = truth.sample(60, seed=7, sequences=40).observations
    fit = mk.fit(x, states=3, topology="left_to_right", durations="poisson")
    np.testing.assert_allclose(fit.model.expected_durations(), [10, 20, np.inf], rtol=0.1)
    assert fit.free_parameters == 2 + 6


@pytest.mark.parametrize("criterion", ["bic", "held_out"])
def test_the_number_of_states_is_chosen(criterion):
    emission = mk.Gaussian([0.0, 3.0], [1.0, 1.0])
    truth = mk.HMM([0.5, 0.5], SWAP, emission, durations=mk.PoissonDurations([6, 12]))
    x = truth.sample(600, seed=8).observations
    assert mk.fit(x, states=[1, 2], durations="poisson", criterion=criterion).model.state_count == 2


def test_the_bootstrap_covers_the_durations():
    emission = mk.Gaussian([0.0, 5.0], [1.0, 1.0])
    truth = mk.HMM([0.5, 0.5], SWAP, emission, durations=mk.PoissonDurations([6, 12]))
    x = truth.sample(900, seed=9).observations
    errors = mk.bootstrap(truth, x, replicates=60)["duration_means"].standard_error
    np.testing.assert_allclose(errors, np.sqrt(np.array([5, 11]) / 50), rtol=0.3)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_model_survives_a_file_and_a_pickle(family, tmp_path):
    model = some_model(family, end=True)
    model.save(tmp_path / "model.json")
    x = np.array([0.1, 2.0, 2.5, 4.0, 4.4])
    for copy in (mk.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.score(x) == model.score(x)
        assert repr(copy) == repr(model)
    assert f"{family} durations" in model._repr_html_()


def test_labelled_durations_are_matched_to_the_states():
    means = pd.Series({"c": 7.0, "a": 2.0, "b": 4.0})
    model = mk.HMM([1, 0, 0], WAYS, LEVELS, "abc", durations=mk.PoissonDurations(means))
    assert model.durations.means.tolist() == [2, 4, 7]
    table = pd.DataFrame([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], index=means.index)
    model = mk.HMM([1, 0, 0], WAYS, LEVELS, "abc", durations=mk.FreeDurations(table))
    assert model.durations.probabilities[:, 0].tolist() == [0.2, 0.3, 0.1]


@pytest.mark.parametrize(
    ("ways", "durations", "message"),
    [
        (np.full((3, 3), 1 / 3), some_durations("poisson"), r"transitions\[0\]\[0\].*must be 0"),
        (WAYS, mk.PoissonDurations([3, 0.5, 2]), r"means\[1\] is 0.5"),
        (WAYS, mk.PoissonDurations([3, 2]), "each of 3 states"),
        (WAYS, mk.PoissonDurations([3, 2, 1e12]), r"means\[2\].*65536"),
        (WAYS, mk.NegativeBinomialDurations([3, 2, 9000], [1, 1, 1]), "state 2 .* limit"),
        (WAYS, mk.NegativeBinomialDurations([3, 2, 2], [1, np.nan, 1]), r"sizes\[1\] is nan"),
        (WAYS, mk.FreeDurations(np.ones((3, 2))), r"probabilities\[0\]"),
        (WAYS, [3, 2, 2], "durations must be"),
        (WAYS, mk.Durations(), "durations must be.*not Durations"),
        (WAYS, mk.PoissonDurations, "not the class PoissonDurations"),
    ],
)
def test_bad_durations_are_refused(ways, durations, message):
    with pytest.raises(mk.Error, match=message):
        mk.HMM([1, 0, 0], ways, LEVELS, durations=durations)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"durations": "gamma"}, "poisson, negative_binomial or free"),
        ({"durations": "poisson", "order": 2}, "order 1"),
        ({"durations": "poisson", "stationary": True}, "stationary"),
        ({"durations": "poisson", "prior": {"stay": 3}}, "without durations"),
        ({"durations": "poisson", "longest_duration": 4}, "free durations"),
        ({"durations": "free", "longest_duration": 10**12}, "limit"),
        ({"durations": "poisson", "freeze": "durations"}, "in init"),
        ({"durations": "poisson", "freeze": "durations", "init": PLAIN}, "init, which has none"),
    ],
)
def test_options_that_do_not_suit_are_refused(options, message):
    with pytest.raises(mk.Error, match=message):
        mk.fit([0.5, 1.5, 0.2, 3.3], states=2, **options)
