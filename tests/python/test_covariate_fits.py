"""Fits with covariates on the transitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import markova as mk

from .logit_reference import log_ends, log_moves, score

TRUTH = mk.HMM(
    [1, 0, 0],
    [[0.8, 0.15, 0.05], [0.1, 0.8, 0.1], [0.1, 0.2, 0.7]],
    mk.Gaussian([0, 3, 6], [1, 1, 1]),
    covariates=mk.Covariates(
        [[[0, 0], [1, 0.5], [-1, 0]], [[0.5, -1], [0, 0], [0, 1]], [[1, 1], [-0.5, 0], [0, 0]]]
    ),
)


def simulated(steps, seed=0):
    z = np.random.default_rng(seed).normal(size=(steps, 2))
    sample = TRUTH.sample(covariates=z, seed=seed)
    return sample.observations, z, sample.states


def never_falls(fit):
    return np.all(np.diff(fit.history) >= -1e-9 * np.abs(fit.history[-1]))


def test_the_speed_models_of_depmixs4(data_folder):
    """Visser and Speekenbrink (2010), whose covariate at t drives the move from t to t + 1."""
    speed = pd.read_csv(data_folder / "series/speed.csv")
    speed["Pacc"] = (speed["Pacc"] - speed["Pacc"].mean()) / speed["Pacc"].std()
    speed["corr"] = (speed["corr"] == "cor").astype(int)
    alone = mk.fit(speed, columns="rt", states=2)
    driven = mk.fit(speed, columns="rt", states=2, covariates="Pacc")
    both = mk.fit(
        speed, emission={"rt": "gaussian", "corr": "bernoulli"}, states=2, covariates="Pacc"
    )
    assert alone.log_likelihood == pytest.approx(-88.73, abs=0.005)
    assert driven.log_likelihood == pytest.approx(-44.2, abs=0.05)
    assert both.log_likelihood == pytest.approx(-255.5, abs=0.05)
    assert [fit.free_parameters for fit in (alone, driven, both)] == [7, 9, 11]
    assert driven.model.score(speed) == pytest.approx(driven.log_likelihood, rel=1e-12)
    assert driven.converged
    assert not driven.notes


ELK_FAMILIES = {"step": "zero_inflated_gamma", "angle": "von_mises"}


@pytest.fixture
def elk(data_folder):
    """Morales et al. (2004): each step's length in km, and the turn before it."""
    places = pd.read_csv(data_folder / "series/elk.csv")
    east, north = (-places.groupby("ID")[axis].diff(-1) / 1000 for axis in ("Easting", "Northing"))
    step = np.hypot(east, north)
    turn = np.arctan2(north, east).where(step > 0).groupby(places["ID"]).diff()
    angle = (turn + np.pi) % (2 * np.pi) - np.pi
    return places.assign(step=step, angle=angle)[["ID", "step", "angle", "dist_water"]]


def fit_elk(tracks):
    return mk.fit(tracks, group="ID", states=2, emission=ELK_FAMILIES, covariates="dist_water")


def elk_parameters(model):
    """On scales without bounds."""
    step, angle = model.emission["step"], model.emission["angle"]
    moves, slopes = model.transitions, model.covariates.coefficients[..., 0]
    return np.concatenate(
        [
            np.log(step.shapes),
            np.log(step.shapes * step.scales),
            angle.concentrations * np.cos(angle.means),
            angle.concentrations * np.sin(angle.means),
            special.logit([moves[0, 1], moves[1, 0]]),
            1000 * np.array([slopes[0, 1], slopes[1, 0]]),
        ]
    )


def elk_score(model, parameters, tracks):
    """From SciPy's densities, with the model's start and zeros."""
    shapes, means, across, up, odds, slopes = parameters.reshape(6, 2)
    zeros = model.emission["step"].zeros
    step, angle = (tracks[name].to_numpy()[:, None] for name in ("step", "angle"))
    lengths = stats.gamma.logpdf(step, np.exp(shapes), scale=np.exp(means - shapes))
    with np.errstate(divide="ignore"):
        lengths = np.where(step == 0, np.log(zeros), np.log1p(-zeros) + lengths)
    turns = stats.vonmises.logpdf(angle, np.hypot(across, up), np.arctan2(up, across))
    evidence = np.where(np.isnan(step), 0, lengths) + np.where(np.isnan(angle), 0, turns)
    water = (tracks["dist_water"].to_numpy()[:, None] - model.covariates.centre) / 1000
    leave, stay = (special.log_expit(sign * (odds + slopes * water)) for sign in (1, -1))
    moves = np.where(np.eye(2, dtype=bool), stay[:, :, None], leave[:, :, None])
    rows = tracks.groupby("ID").indices.values()
    return sum(score(log_ends(model)[0], moves[own], evidence[own]) for own in rows)


def test_the_elk_tracks_fit_without_starting_values(elk):
    fit = fit_elk(elk)
    model, found = fit.model, elk_parameters(fit.model)
    assert fit.converged
    assert elk_score(model, found, elk) == pytest.approx(fit.log_likelihood, rel=1e-9)
    for nudge in 0.02 * np.vstack([np.eye(12), -np.eye(12)]):
        assert elk_score(model, found + nudge, elk) < fit.log_likelihood
    plain = mk.fit(elk, group="ID", states=2, emission=ELK_FAMILIES)
    assert fit.aic < plain.aic
    # One state is encamped, with short steps and reversals, and the other travels.
    means = np.exp(found[2:4])
    assert means.min() < 0.5 < 3 < means.max()
    assert found[4:6][means.argmin()] < 0 < found[4:6][means.argmax()]


def test_the_elk_model_is_recovered_from_its_own_tracks(elk):
    model = fit_elk(elk).model
    water = [track["dist_water"].to_numpy() for _, track in elk.groupby("ID")] * 50
    drawn = np.concatenate(model.sample(covariates=water, seed=1).observations)
    tracks = pd.DataFrame(drawn, columns=["step", "angle"]).assign(
        ID=np.repeat(range(len(water)), list(map(len, water))), dist_water=np.concatenate(water)
    )
    again = fit_elk(tracks)
    assert again.log_likelihood >= model.score(tracks)
    assert_allclose(elk_parameters(again.model), elk_parameters(model), rtol=0.1, atol=0.06)
    assert_allclose(again.model.emission["step"].zeros, model.emission["step"].zeros, atol=1e-3)


def test_coefficients_are_recovered_against_staying_at_the_mean():
    x, z, _ = simulated(30_000)
    fit = mk.fit(x, states=3, covariates=z)
    effects = fit.model.covariates
    assert_allclose(effects.centre, z[:-1].mean(axis=0), atol=1e-12)
    assert_array_equal(np.diagonal(effects.coefficients), 0)
    assert_allclose(effects.coefficients, TRUTH.covariates.coefficients, atol=0.12)
    assert_allclose(fit.model.transitions, TRUTH.transitions, atol=0.015)
    assert fit.free_parameters == fit.model.free_parameters == 2 + 6 + 12 + 6
    assert not fit.notes


def test_labels_give_a_multinomial_regression_for_each_state():
    from statsmodels.api import MNLogit, add_constant

    x, z, states = simulated(3000)
    model = mk.fit(x, labels=states, covariates=z, smoothing=0).model
    for state in range(3):
        rows = np.flatnonzero(states[:-1] == state)
        peer = MNLogit(states[rows + 1], add_constant(z[rows])).fit(disp=False, tol=1e-12)
        ours = np.exp(log_moves(model, z[rows])[:, state])
        assert_allclose(ours, peer.predict(), atol=1e-7)


@pytest.mark.parametrize(("scale", "offset"), [(1e3, 1.7e9), (1e-9, 0), (1e40, 0), (1e-40, 1e-38)])
def test_the_units_of_a_covariate_do_not_matter(scale, offset):
    x, z, _ = simulated(1000)
    usual = mk.fit(x, states=3, covariates=z)
    moved = z * [scale, 1] + [offset, 0]
    zeros = mk.Covariates(np.zeros((3, 3, 2)))
    init = mk.HMM(TRUTH.start, TRUTH.transitions, TRUTH.emission, covariates=zeros)
    for fit in (mk.fit(x, states=3, covariates=moved), mk.fit(x, init=init, covariates=moved)):
        assert fit.log_likelihood == pytest.approx(usual.log_likelihood, abs=1e-4)
        coefficients = fit.model.covariates.coefficients * [scale, 1]
        assert_allclose(coefficients, usual.model.covariates.coefficients, atol=5e-3)


@pytest.mark.parametrize("seed", range(8))
def test_no_plain_step_loses(seed):
    """From wild starts, with heavy tails, zeros, ends, weights and priors."""
    random = np.random.default_rng(seed)
    x, _, _ = simulated(400, seed)
    z = random.standard_t(1.5, (400, 2))
    table = random.dirichlet(np.ones(4), 3) * [1, seed % 2, 1, seed % 3 == 0] + np.eye(3, 4)
    table /= table.sum(axis=1, keepdims=True)
    init = mk.HMM(
        [0.3, 0.3, 0.4],
        table[:, :3],
        TRUTH.emission,
        end=table[:, 3] if seed % 3 == 0 else None,
        covariates=mk.Covariates(random.normal(0, 3, (3, 3, 2))),
    )
    options = [{}, {"weights": [1e-3, 5, 1]}, {"prior": {"transitions": 3}}, {"method": "viterbi"}]
    plain = {"accelerate": False, "tolerance": 0, "max_iterations": 40}
    fit = mk.fit(x, [100, 50, 250], init=init, covariates=z, **plain, **options[seed // 2])
    assert never_falls(fit)
    assert fit.history[-1] > fit.history[0] + 10
    assert_array_equal(fit.model.transitions == 0, init.transitions == 0)


@pytest.mark.parametrize("quantile", [0.5, 0.97])
def test_separation_ends_in_a_finite_model_and_a_note(quantile):
    random = np.random.default_rng(0)
    z = random.normal(size=600)
    states = np.append(0, z[:-1] > np.quantile(z, quantile)).astype(int)
    frame = pd.DataFrame({"x": random.normal(8.0 * states), "dose": z})
    fit = mk.fit(frame, states=2, covariates="dose")
    assert never_falls(fit)
    assert_array_equal(fit.model.decode(frame).states, states)
    assert np.all(fit.model.transitions > 0)
    assert any("'dose' all but decides whether state '0' moves to '1'" in n for n in fit.notes)
    known = stats.norm.logpdf(frame["x"], 8.0 * states).sum()
    assert fit.log_likelihood > known


def test_constant_and_collinear_covariates_are_set_aside():
    x, z, _ = simulated(1000)
    frame = pd.DataFrame({"x": x, "one": 0.1, "a": z[:, 0], "b": z[:, 1], "sum": z @ [2, 3] + 7})
    fit = mk.fit(frame, states=3, covariates=["one", "a", "b", "sum"])
    lean = mk.fit(x, states=3, covariates=z)
    assert fit.log_likelihood == pytest.approx(lean.log_likelihood, abs=1e-4)
    assert fit.free_parameters == lean.free_parameters
    assert_array_equal(fit.model.covariates.coefficients[..., [0, 3]], 0)
    assert [note.split(" is constant")[0] for note in fit.notes] == [
        "covariate 'one'",
        "covariate 'sum'",
    ]


def test_an_outlying_covariate_does_not_stall_the_fit():
    x, z, states = simulated(2000)
    usual = mk.fit(x, states=3, covariates=z)
    # The move that this step makes is the one that a large first covariate favours.
    row = np.flatnonzero((states[:-1] == 0) & (states[1:] == 1))[0]
    z[row, 0] = 99_999
    fit = mk.fit(x, states=3, covariates=z)
    assert fit.iterations < 200
    assert fit.log_likelihood >= usual.model.score(x, covariates=z)
    assert [note.split(",")[0] for note in fit.notes] == ["covariate 0 reaches 99999"]


def two_driven_states(gap, slopes, stay, seed):
    z = np.random.default_rng(seed).normal(size=500)
    moves = [[stay, 1 - stay], [1 - stay, stay]]
    effects = mk.Covariates([[0, slopes[0]], [slopes[1], 0]])
    truth = mk.HMM([0.5, 0.5], moves, mk.Gaussian([0, gap], [1, 1]), covariates=effects)
    return truth, truth.sample(covariates=z, seed=seed).observations, z


@pytest.mark.parametrize(("code", "seed"), [(999, 2), (-9999, 0), (1e9, 1)])
def test_an_outlying_covariate_does_not_hide_the_effect(code, seed):
    truth, x, z = two_driven_states(2.5, (1.5, -1.5), 0.8, seed)
    z[200] = code
    assert mk.fit(x, states=2, covariates=z).log_likelihood > truth.score(x, covariates=z)


@pytest.mark.parametrize("seed", [1, 6])
def test_states_that_only_the_covariates_show_are_found(seed):
    truth, x, z = two_driven_states(1, (4, 4), 0.5, seed)
    assert mk.fit(x, states=2, covariates=z).log_likelihood > truth.score(x, covariates=z)


def test_classes_may_differ_only_in_their_coefficients():
    z = np.random.default_rng(0).normal(size=(40, 100, 2))
    drawn = np.array(TRUTH.sample(covariates=z).observations)
    classes = np.arange(40) % 2
    z[classes == 1] *= -1
    frames = [
        pd.DataFrame({"x": x, "a": a, "b": b})
        for x, (a, b) in zip(drawn, z.swapaxes(1, 2), strict=True)
    ]
    fit = mk.fit_classifier(frames[:30], classes[:30], states=3, covariates=["a", "b"])
    assert_array_equal(fit.model.predict(frames[30:]), classes[30:])


def test_the_controls_of_a_fit_apply():
    x, z, _ = simulated(600)
    held = mk.fit(x, init=TRUTH, covariates=z, freeze="covariates").model
    assert_array_equal(held.covariates.coefficients, TRUTH.covariates.coefficients)
    assert not np.array_equal(held.transitions, TRUTH.transitions)
    held = mk.fit(x, init=TRUTH, covariates=z, freeze="transitions").model
    assert_array_equal(held.transitions, TRUTH.transitions)
    assert not np.array_equal(held.covariates.coefficients, TRUTH.covariates.coefficients)

    best = mk.fit(x, init=TRUTH, covariates=z).log_likelihood
    from_plain = mk.fit(x, init=TRUTH.at([0, 0]), covariates=z)
    assert from_plain.log_likelihood == pytest.approx(best, abs=1e-4)
    twice = mk.fit([x, x[:200], x[:200]], init=TRUTH, covariates=[z, z[:200], z[:200]])
    weighted = mk.fit([x, x[:200]], init=TRUTH, covariates=[z, z[:200]], weights=[1, 2])
    assert weighted.log_likelihood == pytest.approx(twice.log_likelihood, abs=1e-4)
    for criterion in ("bic", "held_out"):
        chosen = mk.fit(x, states=[1, 2, 3], covariates=z, criterion=criterion)
        assert chosen.log_likelihood == pytest.approx(best, abs=1e-4)


def test_the_bootstrap_gives_intervals_for_the_coefficients():
    x, z, _ = simulated(1500)
    fit = mk.fit(x, init=TRUTH, covariates=z)
    interval = mk.bootstrap(fit, x, covariates=z, replicates=40).intervals["coefficients"]
    truth = TRUTH.covariates.coefficients
    assert np.mean((interval.lower <= truth) & (truth <= interval.upper)) > 0.85
    assert np.all(interval.upper - interval.lower < 1.5)
