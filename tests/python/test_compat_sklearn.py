"""The estimators with scikit-learn, pickle, joblib and fork."""

import copy
import multiprocessing
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

import markova as mk
from markova.compat import SequenceClassifier, hmm

from .compat_cases import ONE_OF_EACH, by_hand


def machine(stay):
    return mk.HMM([0.5, 0.5], [[stay, 1 - stay], [1 - stay, stay]], mk.Gaussian([0, 5], [1, 1]))


@pytest.fixture
def sequences():
    return [x[:, None] for x in machine(0.9).sample(40, sequences=6).observations]


@pytest.mark.parametrize("case", ONE_OF_EACH)
def test_clones_copies_and_pickles(case, tmp_path):
    x = by_hand(hmm, case, seed=2).sample(100, random_state=0)[0]
    model = by_hand(hmm, case, n_iter=2)
    arguments = model.get_params()
    score = model.fit(x).score(x)
    check_is_fitted(model)
    assert clone(model).get_params() == arguments
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(model))

    joblib.dump(model, tmp_path / "model")
    twins = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)]
    for twin in (*twins, joblib.load(tmp_path / "model", mmap_mode="r")):
        assert twin.score(x) == score and twin.monitor_.history == model.monitor_.history
        assert twin.fit(x).score(x) > score == model.score(x)
    # A shallow copy shares the arrays.
    twin = copy.copy(model)
    twin.transmat_[:] = 1 / 3
    assert model.score(x) == twin.score(x) != score


def test_a_pipeline_takes_lengths_in_each_way(sequences):
    x, lengths = np.concatenate(sequences), [40] * 6
    scaled = StandardScaler().fit_transform(x)
    alone = hmm.GaussianHMM(2, random_state=0).fit(scaled, lengths)
    steps = make_pipeline(StandardScaler(), clone(alone))
    assert steps.fit(x, lengths).score(x, lengths) == alone.score(scaled, lengths)
    assert_array_equal(steps.fit(x, gaussianhmm__lengths=lengths)[-1].means_, alone.means_)
    assert_array_equal(steps.predict(x, lengths=lengths), alone.predict(scaled, lengths))
    with sklearn.config_context(enable_metadata_routing=True):
        steps[-1].set_fit_request(lengths=True)
        assert_array_equal(steps.fit(x, lengths=lengths)[-1].means_, alone.means_)


def test_a_grid_search_splits_rows_or_whole_sequences(sequences):
    search = GridSearchCV(hmm.GaussianHMM(random_state=0), {"n_components": [1, 2]}, cv=2)
    assert search.fit(np.concatenate(sequences)).best_params_ == {"n_components": 2}
    held_out = hmm.GaussianHMM(2, random_state=0).fit(sequences[3:]).score(sequences[:3])
    assert search.fit(sequences).cv_results_["split0_test_score"][1] == held_out


def fit_and_score(seed):
    """On enough data for the score to use threads."""
    x = np.random.default_rng(seed).poisson(np.repeat([2, 9] * 2000, 100))[:, None]
    return hmm.PoissonHMM(2, random_state=0).fit(x[:1000]).score(x)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_and_forks_after_the_threads_have_run():
    expected = [fit_and_score(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fit_and_score, range(2)).get(60) == expected
    for backend in ("multiprocessing", "threading", "loky"):
        jobs = map(joblib.delayed(fit_and_score), range(2))
        assert joblib.Parallel(2, backend, timeout=60)(jobs) == expected
    assert fit_and_score(0) == expected[0]


WITHOUT_SKLEARN = """
import sys, markova
assert "sklearn" not in sys.modules
sys.modules["sklearn"] = None
from markova.compat import hmm
"""


def test_scikit_learn_is_optional():
    command = [sys.executable, "-c", WITHOUT_SKLEARN]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stderr.endswith("needs scikit-learn: pip install 'markova[sklearn]'\n")


@pytest.fixture
def rhythms():
    steady, jumpy = (machine(stay).sample(60, sequences=9).observations for stay in (0.95, 0.5))
    return steady + jumpy


@pytest.mark.parametrize("names", [("steady", "jumpy"), (10, 9), (True, False), (2.0, -1.0)])
def test_the_classifier_is_the_native_one(rhythms, names):
    y = np.repeat(names, 9)
    model = SequenceClassifier().fit(rhythms, y)
    assert is_classifier(model) and model.classes_.tolist() == sorted(names)
    assert_array_equal(model.predict(rhythms), y)
    native = mk.fit_classifier(rhythms, [1] * 9 + [0] * 9, states=2).model
    assert_allclose(model.predict_proba(rhythms), native.probabilities(rhythms))
    assert_allclose(np.exp(model.predict_log_proba(rhythms)), native.probabilities(rhythms))
    assert pickle.loads(pickle.dumps(model)).score(rhythms, y) == 1


def test_the_classifier_takes_each_form_of_sequences(rhythms):
    y = np.repeat(["steady", "jumpy"], 9)
    model = SequenceClassifier(class_prior={"steady": 0.2, "jumpy": 0.8}).fit(rhythms, y)
    assert_allclose(model.classifier_.priors, [0.8, 0.2])
    table, expected = np.array(rhythms), model.predict_log_proba(rhythms)
    padded = np.pad(table, [(0, 0), (0, 5)], constant_values=np.nan)
    for form in (table, table.tolist(), table[:, :, None], padded):
        assert_allclose(model.predict_log_proba(form), expected, atol=1e-9)
    assert model.predict(rhythms[:1]).tolist() == model.predict(table[:1]).tolist() == ["steady"]
    words = SequenceClassifier(1).fit(["aab", "aaa", "bbc", "cb"], [0, 0, 1, 1])
    assert words.predict(["aa", "ccb"]).tolist() == [0, 1]
    with pytest.raises(mk.Error, match="a sequence for each sample"):
        model.predict(table[0])
    with pytest.raises(NotFittedError):
        clone(model).predict(table)


def test_the_classifier_in_a_grid_search(rhythms):
    y = np.repeat(["steady", "jumpy"], 9)
    search = GridSearchCV(SequenceClassifier(), {"states": [1, 2]}, cv=3).fit(rhythms, y)
    assert (search.best_params_, search.best_score_) == ({"states": 2}, 1)
    assert cross_val_score(search.best_estimator_, rhythms, y, cv=3, scoring="roc_auc").min() == 1
