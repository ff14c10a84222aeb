"""Inference with covariates on the transitions, and the forms that they come in."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import markova as mk

from .logit_reference import Tables, all_paths, log_moves

EXACT = {"rtol": 1e-9, "atol": 1e-9}


def random_model(random, states, count, *, zeros=False, end=False, names=None, **options):
    table = random.dirichlet(np.ones(states), states) + 2 * np.eye(states)
    if zeros:
        table *= (random.random(table.shape) < 0.3) | np.roll(np.eye(states, dtype=bool), 1, 1)
    ends = random.uniform(0.01, 0.1, states) if end else np.zeros(states)
    table *= ((1 - ends) / table.sum(axis=1))[:, None]
    return mk.HMM(
        random.dirichlet(np.ones(states)),
        sparse.csr_array(table) if zeros and states > 4 else table,
        mk.Gaussian(1.5 * np.arange(states), np.ones(states)),
        end=ends if end else None,
        covariates=mk.Covariates(
            random.normal(size=(states, states, count)), random.normal(size=count), names
        ),
        **options,
    )


def evidence_of(model, x):
    means = model.emission.means
    return np.nan_to_num(stats.norm.logpdf(np.asarray(x)[:, None], means), nan=0.0)


def random_data(random, model, steps, *, extreme=False):
    x = random.uniform(-1, 1.5 * model.state_count, steps)
    x[random.random(steps) < 0.05] = np.nan
    z = random.normal(size=(steps, model.covariates.centre.size))
    if extreme:
        z[random.random(steps) < 0.1] *= 3000
    return x, z


@pytest.fixture
def driven():
    """A model of two named covariates, and a frame for it."""
    random = np.random.default_rng(5)
    model = random_model(random, 3, 2, names=["rain", "wind"], columns=["x"])
    x, z = random_data(random, model, 40)
    return model, pd.DataFrame({"wind": z[:, 1], "x": x, "rain": z[:, 0]}), x, z


@pytest.mark.parametrize("seed", range(12))
def test_every_method_equals_enumeration(seed):
    random = np.random.default_rng(seed)
    model = random_model(random, 1 + seed % 3, 1 + seed % 2, zeros=seed % 4 == 0, end=seed % 5 < 2)
    x, z = random_data(random, model, 1 + seed % 6)
    paths, joint = all_paths(model, evidence_of(model, x), z)
    total = np.logaddexp.reduce(joint)
    smoothed = np.einsum("p,ptj->tj", np.exp(joint - total), np.eye(model.state_count)[paths])

    assert_allclose(model.score(x, covariates=z), total, **EXACT)
    assert_allclose(model.posterior(x, covariates=z), smoothed, **EXACT)
    assert_allclose(model.enumerate_paths(x, covariates=z).log_probabilities, joint, **EXACT)
    assert_allclose(model.explain(x, covariates=z).gamma, smoothed, **EXACT)
    assert_array_equal(model.decode(x, covariates=z).states, paths[joint.argmax()])
    assert_allclose(model.joint(x, paths[-1], covariates=z), joint[-1], **EXACT)
    ranked = np.sort(joint[np.isfinite(joint)])[::-1][:20]
    assert_allclose(model.best_paths(x, 20, covariates=z).log_probabilities, ranked, **EXACT)

    drawn = model.sample_paths(x, 4000, covariates=z, seed=seed)
    places = drawn.states @ model.state_count ** np.arange(len(x))[::-1]
    assert_allclose(drawn.log_probabilities, joint[places], **EXACT)
    shares = np.bincount(places, minlength=len(paths)) / 4000
    assert_allclose(shares, np.exp(joint - total), atol=0.03)


@pytest.mark.parametrize(
    ("states", "count", "lengths", "options", "extreme"),
    [
        (2, 1, [6000], {}, False),
        (3, 2, [3000], {"zeros": True}, True),
        (4, 3, [1, 700, 2, 90, *[23] * 30], {"end": True}, False),
        (2, 1, [150] * 20, {}, True),
        (12, 2, [300, 40], {"zeros": True, "end": True}, True),
    ],
)
def test_the_engine_equals_numpy(states, count, lengths, options, extreme):
    random = np.random.default_rng(states)
    model = random_model(random, states, count, **options)
    x, z = random_data(random, model, sum(lengths), extreme=extreme)
    cuts = np.cumsum(lengths)
    z[cuts - 1] = np.nan
    parts = zip(np.split(evidence_of(model, x), cuts[:-1]), np.split(z, cuts[:-1]), strict=True)
    tables = [Tables(model, *part) for part in parts]

    def expected(name):
        return np.concatenate([np.atleast_1d(getattr(t, name)) for t in tables]).astype(float)

    given = {"lengths": lengths, "covariates": z}
    assert_allclose(model.score(x, per_sequence=True, **given), expected("score"), **EXACT)
    assert_allclose(model.forward(x, **given), expected("alpha"), **EXACT)
    assert_allclose(model.backward(x, **given), expected("beta"), **EXACT)
    assert_allclose(model.filter(x, **given), expected("filtered"), **EXACT)
    assert_allclose(model.posterior(x, **given), expected("smoothed"), **EXACT)
    moves = model.expected_transitions(x, **given)
    moves = moves.toarray() if sparse.issparse(moves) else moves
    assert_allclose(moves, expected("xi").sum(axis=0), **EXACT)
    best = model.decode(x, **given)
    assert_allclose(best.per_sequence, expected("best"), **EXACT)
    assert_allclose(model.joint(x, best.states, **given), best.log_probability, **EXACT)


def test_results_do_not_depend_on_the_threads():
    random = np.random.default_rng(0)
    model = random_model(random, 3, 2)
    x, z = random_data(random, model, 200_000)

    def results(threads):
        given = {"covariates": z, "threads": threads}
        fitted = mk.fit(x, init=model, max_iterations=2, **given).model
        posterior, path = model.posterior(x, **given), model.decode(x, **given).states
        return model.score(x, **given), posterior, path, fitted.covariates.coefficients

    for one, several in zip(results(1), results(5), strict=True):
        assert_array_equal(one, several)


def test_residuals_weigh_the_states_by_the_driven_chain(driven):
    model, _, x, z = driven
    tables, evidence = Tables(model, evidence_of(model, x), z), evidence_of(model, x)
    below = stats.norm.cdf(x[:, None], model.emission.means)
    for kind, logs in {"forecast": tables.alpha, "ordinary": tables.alpha + tables.beta}.items():
        weights = np.exp(logs - evidence).astype(float)
        expected = stats.norm.ppf((weights * below).sum(axis=1) / weights.sum(axis=1))
        assert_allclose(model.residuals(x, covariates=z, kind=kind), expected, atol=1e-8)


@pytest.mark.parametrize("end", [False, True])
def test_streams_and_forecasts(end):
    random = np.random.default_rng(1)
    model = random_model(random, 3, 2, end=end, zeros=end)
    x, z = random_data(random, model, 64, extreme=True)
    x, z, ahead = x[:60], z[:60], z[60:]
    stream = model.stream(lag=60, decode=True)
    filtered, path = [], []
    for step, (value, covariates) in enumerate(zip(x, z, strict=True)):
        filtered.append(stream.update(value, covariates if step % 2 else None))
        if step % 2 == 0:
            stream.drive(covariates)
        path += stream.settled
    assert_allclose(filtered, model.filter(x, covariates=z), **EXACT)

    states, expected = filtered[-1], []
    for move in np.exp(log_moves(model, np.vstack([z[-1:], ahead[:-1]]))):
        expected.append(states := states @ move / (states @ move).sum())
    assert_allclose(stream.forecast(4, ahead=ahead).states, expected, **EXACT)
    assert_allclose(model.forecast(x, 4, covariates=z, ahead=ahead[:3]).states, expected, **EXACT)
    assert_allclose(model.forecast(x, covariates=z).states, expected[:1], **EXACT)

    rest = stream.finish()
    assert_allclose(rest.smoothed, model.posterior(x, covariates=z), **EXACT)
    assert_array_equal([*path, *rest.states], model.decode(x, covariates=z).states)


def test_a_forecast_of_symbols_in_context_follows_the_covariates():
    random = np.random.default_rng(2)
    emission = mk.Bigram(random.dirichlet([1, 1], 2), random.dirichlet([1, 1], (2, 2)))
    effects = mk.Covariates([[0, 2], [-3, 0]])
    model = mk.HMM([0.5, 0.5], [[0.7, 0.3], [0.4, 0.6]], emission, covariates=effects)
    x, z = [0, 1, 1], [0.3, -1.0, 0.5, 1.2, 0.0]
    joint = [[model.score([*x, a, b], covariates=z) for b in (0, 1)] for a in (0, 1)]
    shares = np.exp(np.array(joint) - model.score(x, covariates=z[:3]))
    forecast = model.forecast(x, 2, covariates=z[:3], ahead=z[3:])
    assert_allclose(forecast.probabilities, [shares.sum(axis=1), shares.sum(axis=0)], **EXACT)


def test_samples_move_as_the_covariates_of_the_step_before_say():
    model = random_model(np.random.default_rng(3), 3, 1)
    z = np.random.default_rng(4).choice([-1.0, 1.5], 60_000)
    states = model.sample(covariates=z, seed=1).states
    for value in (-1.0, 1.5):
        counts = np.zeros((3, 3))
        np.add.at(counts, (states[:-1][z[:-1] == value], states[1:][z[:-1] == value]), 1)
        shares = counts / counts.sum(axis=1, keepdims=True)
        assert_allclose(shares, model.transitions_at(value), atol=0.025)
    assert [len(x) for x in model.sample(covariates=[z[:5], z[:9]]).observations] == [5, 9]
    assert [len(x) for x in model.sample(covariates=z[:5], sequences=3).observations] == [5] * 3


def test_the_model_at_some_covariates(driven):
    model, _, x, _ = driven
    expected = np.exp(log_moves(model, np.array([[0.5, -2.0]]))[0])
    for values in ([0.5, -2], {"wind": -2, "rain": 0.5}, pd.Series({"wind": -2, "rain": 0.5})):
        assert_allclose(model.transitions_at(values), expected, rtol=1e-12)
    held = model.at([0.5, -2])
    assert held.covariates is None
    assert held.score(x) == pytest.approx(model.score(x, covariates=[[0.5, -2]] * 40), rel=1e-12)


def test_every_form_of_covariates_gives_the_same(driven):
    model, frame, x, z = driven
    expected = model.score(x, covariates=z)
    renamed = frame.rename(columns={"rain": "a", "wind": "b"})
    for score in (
        model.score(frame),
        model.score(renamed, covariates=["a", "b"]),
        model.score(frame["x"], covariates=frame[["wind", "rain"]].iloc[::-1]),
        model.score(x, covariates=z.tolist()),
        model.score(x, covariates=np.asfortranarray(z)),
        model.score(x[None, :, None], covariates=z[None]),
        pickle.loads(pickle.dumps(model)).score(frame),
    ):
        assert score == expected
    halves = model.score(x, [25, 15], covariates=z)
    assert model.score([frame[:25], frame[25:]]) == halves
    assert model.score([x[:25], x[25:]], covariates=[z[:25], z[25:]]) == halves
    assert model.score([x[:25], x[25:]], covariates=z) == halves

    stream = model.stream()
    for row in frame.to_dict("records"):
        stream.update(row)
    assert stream.log_likelihood == pytest.approx(expected, rel=1e-12)


def test_covariates_stay_with_their_rows(tmp_path):
    random = np.random.default_rng(6)
    roles = {"columns": ["x"], "time": "day", "group": "who", "transform": "difference"}
    model = random_model(random, 2, 1, names="z", **roles)
    levels, z = random.normal(size=(2, 30)).cumsum(axis=1), random.normal(size=(2, 30))
    plain = mk.HMM(model.start, model.transitions, model.emission, covariates=model.covariates)
    steps = {"x": list(np.diff(levels)), "covariates": list(z[:, 1:])}
    expected = plain.score(**steps)

    frame = pd.DataFrame(
        {"day": np.arange(60) // 2, "who": ["a", "b"] * 30, "x": levels.T.ravel(), "z": z.T.ravel()}
    ).iloc[::-1]
    frame.to_csv(tmp_path / "data.csv", index=False)
    assert model.score(frame) == pytest.approx(expected, rel=1e-12)
    assert model.score(frame, covariates=frame["z"].to_numpy()) == model.score(frame)
    data = mk.read_data(tmp_path / "data.csv", model=model)
    assert model.score(data) == pytest.approx(expected, rel=1e-12)
    assert_allclose(np.ravel(data.covariates[0]), z[1, 1:])

    ahead = pd.DataFrame({"who": ["a", "a", "b", "b"], "z": [1.0, 2.0, -1.0, -2.0]})
    forecasts = plain.forecast(steps=3, ahead=[np.array([1, 2]), np.array([-1, -2])], **steps)
    for group, forecast in zip("ab", forecasts, strict=True):
        assert_allclose(model.forecast(frame, 3, ahead=ahead)[group].states, forecast.states)

    stream, one = model.stream(), frame[frame["who"] == "a"]
    stream.extend(one.iloc[20:])
    stream.update(one.iloc[19])
    stream.extend(one.iloc[:19])
    assert stream.log_likelihood == pytest.approx(model.score(one), rel=1e-12)


def test_labelled_effects_are_matched_by_their_labels(counts):
    slopes = pd.DataFrame([[0, 1], [5, 0]], index=["high", "low"], columns=["high", "low"])
    parts = counts.start, counts.transitions, counts.emission, counts.states
    effects = mk.HMM(*parts, covariates=mk.Covariates(slopes)).covariates
    assert_array_equal(effects.coefficients[..., 0], [[0, 5], [1, 0]])
    centre = pd.Series({"b": 2, "a": 1})
    assert_array_equal(mk.Covariates(np.zeros((2, 2, 2)), centre, ["a", "b"]).centre, [1, 2])


def test_a_pictured_forecast_follows_the_covariates(driven):
    from matplotlib.figure import Figure

    from markova import plot

    model, frame, x, z = driven
    ax = plot.forecast(model, x, 4, covariates=z, ahead=z[:3], ax=Figure().subplots())
    median = model.forecast(frame, 4, ahead=z[:3]).median
    assert any(np.array_equal(line.get_ydata()[1:-1], median) for line in ax.lines)


def test_words_may_have_covariates(boxes):
    effects = mk.Covariates(np.arange(9.0).reshape(3, 3) % 4)
    model = mk.HMM(boxes.start, boxes.transitions, boxes.emission, covariates=effects)
    words = ["red", "white", "red"]
    assert model.score(words, covariates=[0, 0, 9]) == pytest.approx(np.log(0.130218), rel=1e-12)
    assert model.score(words, covariates=[1, 1, 9]) == pytest.approx(model.at(1).score(words))


@pytest.mark.parametrize(("value", "words"), [(np.nan, "is missing"), (np.inf, "is inf")])
def test_a_bad_covariate_is_named_unless_it_drives_nothing(driven, value, words):
    model, frame, x, z = driven
    frame.loc[[24, 39], "wind"] = value
    assert model.score(frame, [25, 15]) == model.score(x, [25, 15], covariates=z)
    calls = [model.score, model.decode, model.posterior, model.backward, model.residuals]
    calls += [model.explain, model.stream().extend, lambda x: model.joint(x, [0] * 40)]
    calls += [lambda x: mk.fit(x, states=2, covariates=["rain", "wind"])]
    for call in calls:
        with pytest.raises(mk.Error, match=f"step 24: covariate 'wind' {words}"):
            call(frame)
    with pytest.raises(mk.Error, match=f"step 24: covariate 'wind' {words}"):
        model.forecast(frame[:25])


def test_nothing_falls_back_on_the_centre(driven):
    model, frame, x, z = driven
    undriven = model.stream()
    undriven.update(0.5)
    for call, words in [
        (lambda: model.score(x), r"depend on 2 covariates \('rain' and 'wind'\), but none was"),
        (lambda: model.decode(x, covariates=z[:, 0]), "but 1 was given"),
        (lambda: model.score(x, covariates=z[1:]), "39 rows, but the observations have 40"),
        (lambda: model.score(frame[["x", "rain"]]), "no column 'wind'"),
        (lambda: model.score(x, covariates="rain"), "need a DataFrame"),
        (lambda: model.score(frame.assign(rain="wet")), "covariates"),
        (lambda: model.score(frame.assign(rain=pd.Categorical([1, 2] * 20))), "0 and 1"),
        (lambda: model.score(frame, covariates=[]), "none was given"),
        (lambda: model.at([0, 0]).score(x, covariates=z), "the model has none"),
        (lambda: model.sample(10), "none was given"),
        (lambda: model.sample(10, covariates=z), "40 rows, but there are 10 steps"),
        (lambda: model.forecast(frame, 3), "needs those of the steps ahead"),
        (lambda: model.forecast(frame, 3, ahead=z[:1]), "1 rows, but there are 3 steps"),
        (lambda: undriven.update(0.5, [1, 2]), "step 0: no covariates were given"),
        (undriven.forecast, "step 0: no covariates were given"),
        (model.stationary_distribution, "depends on the covariates"),
        (model.expected_durations, "depends on the covariates"),
        (lambda: model.duration_probabilities(3), "depends on the covariates"),
        (lambda: mk.fit(x, init=model), "none was given"),
        (lambda: mk.fit(x, states=2, covariates=z, order=2), "order 1"),
        (lambda: mk.fit(x, states=2, covariates=z, stationary=True), "stationary"),
        (lambda: mk.fit(x, states=2, covariates=z, durations="poisson"), "durations"),
    ]:
        with pytest.raises(mk.Error, match=words):
            call()


@pytest.mark.parametrize(
    ("effects", "words"),
    [
        (mk.Covariates(np.zeros((2, 3, 1))), r"shape \(2, 3, 1\), but 2 states need"),
        (mk.Covariates(np.zeros((2, 2, 2)), [1]), "centre has shape"),
        (mk.Covariates(np.zeros((2, 2)), names=["a", "b"]), "2 names"),
        (mk.Covariates([[0, np.nan], [0, 0]]), "coefficients holds nan"),
        ([1, 2], "must be Covariates"),
    ],
)
def test_bad_effects_are_refused(counts, effects, words):
    with pytest.raises(mk.Error, match=words):
        mk.HMM(counts.start, counts.transitions, counts.emission, covariates=effects)
