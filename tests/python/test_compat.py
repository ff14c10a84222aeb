"""The estimators' own behaviour: defaults, starts, attributes, data and bad input."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import markova as mk
from markova.compat import hmm
from markova.compat.base import ConvergenceMonitor

from .compat_cases import CASES, ONE_OF_EACH, STATES, TYPES, blank, by_hand, parameters


def draw(case, steps=300):
    return by_hand(hmm, case).sample(steps, random_state=0)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES)
def test_the_default_fit_is_at_least_as_likely_as_the_truth(case):
    x = draw(case, 200)
    fitted = blank(hmm, case, random_state=0).fit(x)
    assert fitted.monitor_.converged
    assert fitted.monitor_.history[-1] == pytest.approx(fitted.score(x), rel=1e-9)
    assert fitted.score(x) > by_hand(hmm, case).score(x)
    for name in parameters(case, 0):
        assert getattr(fitted, name).shape == getattr(by_hand(hmm, case), name).shape


def test_the_default_fit_is_the_native_one(earthquakes):
    fitted = hmm.PoissonHMM(3, random_state=5).fit(earthquakes[:, None])
    native = mk.fit(earthquakes, states=3, emission="poisson", seed=5)
    assert_array_equal(fitted.lambdas_[:, 0], native.model.emission.rates)
    assert fitted.score(earthquakes) == pytest.approx(-328.5275, abs=1e-4)  # Zucchini et al.
    assert (fitted.aic(earthquakes), fitted.bic(earthquakes)) == pytest.approx(
        (native.aic, native.bic)
    )


def test_the_default_fit_does_not_depend_on_the_units():
    x = draw("GaussianHMM-diag-1")
    plain, small = (hmm.GaussianHMM(2, random_state=0).fit(unit * x) for unit in (1, 1e-6))
    assert_allclose(small.covars_, 1e-12 * plain.covars_, rtol=1e-3)


def test_min_covar_is_a_floor():
    x = 0.01 * draw("GaussianHMM-diag-1")
    with pytest.warns(UserWarning, match="raised to a floor"):
        assert hmm.GaussianHMM(1, min_covar=0.5).fit(x).covars_.item() == 0.5


def test_reaching_n_iter_is_not_convergence():
    x = draw("PoissonHMM--2")
    for model in (by_hand(hmm, "PoissonHMM--2", 5, n_iter=2), hmm.PoissonHMM(4, n_iter=2)):
        monitor = model.fit(x).monitor_
        assert (monitor.converged, monitor.iter, len(monitor.history)) == (False, 2, 2)


def test_the_monitor_follows_the_arguments_and_may_be_replaced(capsys):
    x, model = draw("PoissonHMM--2"), by_hand(hmm, "PoissonHMM--2", 5, n_iter=2)
    model.fit(x).set_params(n_iter=3, tol=-np.inf, verbose=True).fit(x)
    lines = [line.split() for line in capsys.readouterr().err.splitlines()]
    assert [line[0] for line in lines] == ["1", "2", "3"] and lines[0][2] == "+nan"
    assert_allclose([float(line[1]) for line in lines], model.monitor_.history)

    class AfterFour(ConvergenceMonitor):
        @property
        def converged(self):
            return self.iter == 4

    for model in (by_hand(hmm, "PoissonHMM--2"), hmm.PoissonHMM(2)):
        model.monitor_ = AfterFour(model.monitor_.tol, model.monitor_.n_iter, False)
        assert model.fit(x).monitor_.iter == 4


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", ONE_OF_EACH)
def test_any_one_parameter_can_be_given_and_kept(case):
    x, truth = draw(case, 150), by_hand(hmm, case)
    for name, value in parameters(case, 1).items():
        others = blank(hmm, case).params.replace(name[0], "")
        model = blank(hmm, case, params=others, init_params=others, random_state=0)
        setattr(model, name, value)
        assert_allclose(getattr(model.fit(x), name), getattr(truth, name), rtol=1e-12)
        assert model.score(x) > truth.score(x), name


def test_a_left_to_right_chain_keeps_its_zeros_and_finds_its_states():
    moves = np.array([[0.9, 0.1, 0, 0], [0, 0.9, 0.1, 0], [0, 0, 0.9, 0.1], [0, 0, 0, 1]])
    truth = mk.HMM([1, 0, 0, 0], moves, mk.Gaussian([4, -3, 4, 0], np.ones(4)))
    x = truth.sample(50, sequences=20).observations
    model = hmm.GaussianHMM(4, init_params="mc", random_state=0)
    model.startprob_, model.transmat_ = [1, 0, 0, 0], moves
    model.fit(np.concatenate(x)[:, None], [50] * 20)
    assert_array_equal(model.transmat_ == 0, moves == 0)
    assert_allclose(model.means_[:, 0], [4, -3, 4, 0], atol=0.3)


def test_a_parameter_that_is_set_and_then_started_afresh_gets_a_warning():
    x, model = draw("PoissonHMM--1"), hmm.PoissonHMM(2)
    model.lambdas_ = [[1], [9]]
    with pytest.warns(UserWarning, match="lambdas_ was set.*init_params has 'l'"):
        model.fit(x)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.fit(x)


def test_a_fit_leaves_the_starting_arrays_alone():
    model, rates = by_hand(hmm, "PoissonHMM--1", n_iter=2), np.array([[1.0], [5], [9]])
    model.lambdas_ = rates
    model.fit(draw("PoissonHMM--1"))
    assert rates.ravel().tolist() == [1, 5, 9]


@pytest.mark.parametrize("case", CASES)
def test_an_edit_in_place_counts(case):
    x = draw(case, 60)
    other = by_hand(hmm, case, seed=2)
    for model in (by_hand(hmm, case), by_hand(hmm, case, n_iter=0).fit(x)):
        expected = by_hand(hmm, case)
        for name in parameters(case, 0):
            model.score(x), model.score(x)
            getattr(model, name)[...] = getattr(other, name)
            setattr(expected, name, getattr(other, name))
            assert model.score(x) == pytest.approx(expected.score(x), rel=1e-12), name
        assert model.score(x) == pytest.approx(other.score(x), rel=1e-12)


@pytest.mark.parametrize("width", [1, 100])
def test_an_edit_through_an_old_reference_or_view_counts(width):
    case = f"PoissonHMM--{width}"
    x, model = draw(case, 50), by_hand(hmm, case, n_iter=1)
    whole = np.ones((STATES, width + 1))
    model.fit(x)
    for hold in (lambda: model.lambdas_, lambda: model.lambdas_[1], lambda: whole):
        held = hold()
        if held is whole:
            model.lambdas_ = whole[:, 1:]
        scores = [model.score(x) for _ in range(3)]
        held += 1
        del held
        assert model.score(x) != scores[-1]
        rebuilt = mk.HMM(model.startprob_, model.transmat_, mk.Poisson(model.lambdas_))
        assert model.score(x) == pytest.approx(rebuilt.score(x), rel=1e-12)


def test_the_native_model_is_kept_while_nothing_changes():
    model = by_hand(hmm, "GaussianHMM-full-4")
    first = model.to_markova()._core
    assert model.transmat_.sum() == pytest.approx(STATES)
    assert model.to_markova()._core is first


def test_an_edit_that_the_type_forbids_is_refused():
    x, model = draw("GaussianHMM-diag-4"), by_hand(hmm, "GaussianHMM-diag-4")
    assert_array_equal(model._covars_, parameters("GaussianHMM-diag-4", 1)["covars_"])
    model.covars_[0, 0, 1] = model.covars_[0, 1, 0] = 0.1
    with pytest.raises(mk.Error, match="covariance_type 'diag' does not allow"):
        model.score(x)
    model.covariance_type = "full"
    assert np.isfinite(model.score(x))


@pytest.mark.parametrize("kind", TYPES)
def test_covars_is_copied_when_it_is_set(kind):
    case = f"GaussianHMM-{kind}-4"
    x, model, array = draw(case, 20), by_hand(hmm, case), parameters(case, 1)["covars_"]
    model.covars_ = array
    array *= 2
    assert model.score(x) == by_hand(hmm, case).score(x)


@pytest.mark.parametrize("kind", ["diag", "full"])
def test_an_edit_of_the_private_covars_counts(kind):
    case = f"GaussianHMM-{kind}-4"
    x, model, expected = draw(case, 20), by_hand(hmm, case), by_hand(hmm, case)
    model._covars_ *= 2
    model.score(x)
    model._covars_[:] *= 2
    expected.covars_ = 4 * expected.covars_
    assert model.score(x) == expected.score(x)


def test_n_features_serves_until_the_means_are_set():
    model = hmm.GaussianHMM(2, "spherical")
    model.n_features, model.covars_ = 3, [1, 2]
    assert_array_equal(model.covars_, [np.eye(3), 2 * np.eye(3)])


def test_a_subclass_may_set_attributes_first_but_not_override_hooks():
    class Pair(hmm.PoissonHMM):
        def __init__(self):
            self.n_components, self.lambdas_ = 2, [[1], [9]]
            super().__init__(2, params="st", init_params="st")

    assert Pair().fit(draw("PoissonHMM--1", 50)).lambdas_.tolist() == [[1], [9]]
    for hook in ("_compute_log_likelihood", "_init", "_do_mstep"):
        with pytest.raises(mk.Error, match=f"Own overrides {hook}, which Markova would never call"):
            type("Own", (hmm.GaussianHMM,), {hook: print})


def test_the_last_gain_can_be_read_after_a_fit_that_converges_at_once():
    monitor = hmm.GaussianHMM(1).fit(draw("GaussianHMM-diag-1")).monitor_
    assert monitor.converged and monitor.history[-1] == pytest.approx(monitor.history[-2])


def test_a_refit_keeps_the_column_names_only_with_the_emissions():
    frame = pd.DataFrame(draw("PoissonHMM--2", 40), columns=["a", "b"])
    model = hmm.PoissonHMM(1).fit(frame)
    model.set_params(init_params="").fit(frame[["b", "a"]])
    assert_allclose(model.lambdas_[0], frame.mean())
    model.set_params(init_params="l").fit(frame[["b", "a"]])
    assert_allclose(model.lambdas_[0], frame.mean()[::-1])
    model.set_params(init_params="").fit(frame.set_axis(["c", "d"], axis=1))
    assert list(model.feature_names_in_) == ["c", "d"]


def test_sampling():
    model = by_hand(hmm, "PoissonHMM--2", random_state=3)
    assert_array_equal(model.sample(20)[0], model.sample(20, random_state=3)[0])
    for generator in (np.random.RandomState(0), np.random.default_rng(0), None):
        model.random_state = generator
        assert (model.sample(20)[0] != model.sample(20)[0]).any()
    assert [model.sample(2, currstate=state)[1][0] for state in range(3)] == [0, 1, 2]
    x, states = model.sample(20_000, random_state=0)
    assert_allclose([x[states == j].mean(axis=0) for j in range(3)], model.lambdas_, rtol=0.05)


def test_codes_that_the_data_lacks_keep_their_columns():
    x = np.array([0, 3, 3, 0, 5, 5, 5, 0] * 8)[:, None]
    model = hmm.CategoricalHMM(2, random_state=0).fit(x)
    assert (model.n_features, model.get_params()["n_features"]) == (6, None)
    assert not model.emissionprob_[:, [1, 2, 4]].any() and model.score([[1]]) == -np.inf
    assert model.score(x.T) == model.score(x)
    smooth = hmm.CategoricalHMM(1, n_features=8, emissionprob_prior=1.5).fit(x)
    assert_allclose(smooth.emissionprob_[0], (np.bincount(x[:, 0], minlength=8) + 0.5) / 68)


def test_trials_are_inferred_and_checked():
    x = draw("MultinomialHMM--4")
    model = hmm.MultinomialHMM(2).fit(x)
    assert (model.sample(5)[0].sum(axis=1) == 9).all() and model.get_params()["n_trials"] is None
    x[7] *= 2
    with pytest.raises(mk.Error, match="row 7 adds up to 18, but n_trials is 9"):
        hmm.MultinomialHMM(2, n_trials=9).fit(x)
    model = hmm.MultinomialHMM(2, n_trials=x.sum(axis=1)).fit(x)
    with pytest.raises(mk.Error, match="set n_trials to one number"):
        model.sample(5)
    model.n_trials = 4
    assert (model.sample(5)[0].sum(axis=1) == 4).all()


def test_every_form_of_data_gives_the_same_result():
    x, model = draw("PoissonHMM--2", 40), by_hand(hmm, "PoissonHMM--2", n_iter=1)
    frame = pd.DataFrame(x, columns=["a", "b"])
    whole = model.fit(frame).score(x)
    assert list(model.feature_names_in_) == ["a", "b"]
    for form in (x.tolist(), list(x), frame, frame[["b", "a"]], x.astype(object), x.astype(">f2")):
        assert model.score(form) == whole
    assert model.score(x, 40) == whole
    halves = model.score(x, [20, 20])
    assert model.score(x, lengths=np.array([20, 20])) == halves
    for form in ([x[:20], x[20:]], x.reshape(2, 20, 2), x.reshape(2, 20, 2).tolist()):
        assert model.score(form) == halves
        assert model.predict(form).shape == (40,)
    assert type(model.predict_proba(frame)) is np.ndarray
    gappy = np.where(x == 3, np.nan, x)
    assert model.score(gappy) == model.score(np.ma.masked_equal(x, 3)) > whole


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (hmm.GaussianHMM(0), "n_components is 0"),
        (hmm.GaussianHMM(2, "diagonal"), "covariance_type is 'diagonal'; it must be one of"),
        (hmm.GaussianHMM(2, algorithm="best"), "algorithm is 'best'"),
        (hmm.GaussianHMM(2, implementation="fast"), "implementation is 'fast'"),
        (hmm.GaussianHMM(2, params="stx"), "params is 'stx'; its letters are s for startprob_"),
        (hmm.GaussianHMM(2, init_params=None), "init_params is None"),
        (hmm.GaussianHMM(2, n_iter=1.5), "n_iter is 1.5"),
        (hmm.GaussianHMM(2, tol="small"), "tol is 'small'"),
        (hmm.GaussianHMM(2, min_covar=-1), "min_covar"),
        (hmm.GaussianHMM(2, random_state=-1), "random_state is -1"),
        (
            hmm.GaussianHMM(2, transmat_prior=0.5),
            "transmat_prior has 0.5.*set transmat_ and leave 't'",
        ),
        (hmm.GaussianHMM(2, startprob_prior=[2, 2, 2]), r"startprob_prior has shape \(3,\)"),
        (hmm.GaussianHMM(2, means_weight=-1), "means_weight has -1"),
        (hmm.GaussianHMM(2, covars_prior=-1), "positive semidefinite"),
        (hmm.GMMHMM(2, n_mix=0), "n_mix is 0"),
        (hmm.GMMHMM(2, covars_prior=-2), "covars_prior has -2, but it must be at least -1.5"),
        (
            hmm.CategoricalHMM(2, n_features=3),
            "X has 4, but its codes must run from 0 to at most 2",
        ),
        (hmm.MultinomialHMM(2), "use CategoricalHMM"),
        (hmm.PoissonHMM(2, lambdas_prior=np.nan), "lambdas_prior must be finite"),
    ],
)
def test_a_bad_argument_is_named(model, message):
    with pytest.raises(mk.Error, match=message):
        model.fit(np.arange(20)[:, None] % 5)


def test_bad_data_and_attributes_are_named():
    with pytest.raises(NotFittedError, match="no startprob_, transmat_, lambdas_ yet"):
        hmm.PoissonHMM().score([[1]])
    assert not hasattr(hmm.PoissonHMM(), "lambdas_")
    model = by_hand(hmm, "PoissonHMM--1")
    for x, message in [
        ([["a"]], "real numbers"),
        ([[1], [2, 3]], "dense table"),
        ([[1, 2]], "2 columns"),
        ([[1], [-2]], "step 1.*not a count"),
    ]:
        with pytest.raises(mk.Error, match=message):
            model.score(x)
    with pytest.raises(mk.Error, match="lengths"):
        model.score([[1], [2]], [3])
    with pytest.raises(mk.Error, match="currstate is 3"):
        model.sample(currstate=3)
    with pytest.raises(mk.Error, match="n_samples is 0"):
        model.sample(0)
    with pytest.raises(mk.Error, match="X has -1"):
        hmm.CategoricalHMM().fit([[0], [-1]])
    model.transmat_[1] *= 2
    with pytest.raises(mk.Error, match=r"transitions.*1.*sum"):
        model.score([[1]])
    model.transmat_ = np.eye(2)
    with pytest.raises(
        mk.Error, match=r"transmat_ has shape \(2, 2\), but this model needs \(3, 3"
    ):
        model.score([[1]])
