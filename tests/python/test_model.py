import copy
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import markova as mk

from .conftest import ROOT, two_states

WORDS = ["red", "white", "red", "red"]
EMISSIONS = {
    "words": lambda: mk.Categorical([[0.3, 0.7], [0.6, 0.4]], ["雨", "é"]),
    "numbers": lambda: mk.Categorical([[0.3, 0.7], [0.6, 0.4]], np.array([-5, 10])),
    "codes": lambda: mk.Categorical([[0.3, 0.7], [0.6, 0.4]]),
    "sparse": lambda: mk.Categorical(sparse.csc_matrix([[1.0, 0, 0], [0, 0.1, 0.9]])),
    "one column": lambda: mk.Gaussian([0, 1 / 3], [1, 0.1]),
    "one tied variance": lambda: mk.Gaussian([0, 1], 2.5, covariance="tied"),
    "full": lambda: mk.Gaussian([[0, 1], [2, 3]], [[[2, 1], [1, 2]], np.eye(2)]),
    "spherical": lambda: mk.Gaussian([[0, 1], [2, 3]], [1, 2], covariance="spherical"),
    "tied": lambda: mk.Gaussian([[0, 1], [2, 3]], [[2, 1], [1, 2]], covariance="tied"),
    "poisson": lambda: mk.Poisson([[1, 2], [3, 4]]),
}


@pytest.fixture(params=EMISSIONS)
def model(request):
    return two_states(EMISSIONS[request.param]())


def test_parameters_are_read_only(plane):
    ending = mk.HMM([1], [[0.5]], mk.Poisson([1]), end=[0.5])
    for array in (plane.start, plane.transitions, plane.emission.means, ending.end):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
    for owner, name in ((plane, "start"), (plane.emission, "means")):
        with pytest.raises(AttributeError):
            setattr(owner, name, None)


def test_parameters_outlive_their_model_and_ignore_their_source():
    source = np.array([[0.25, 0.75], [0.5, 0.5]])
    transitions = mk.HMM([1, 0], source, mk.Poisson([1, 2])).transitions
    source[...] = 0
    assert transitions.tolist() == [[0.25, 0.75], [0.5, 0.5]]


def test_description(boxes):
    assert (boxes.state_count, boxes.free_parameters, boxes.end) == (3, 2 + 6 + 3, None)
    emission = boxes.emission
    assert type(emission) is mk.Categorical
    assert (emission.family, emission.states, emission.dimensions) == ("categorical", 3, 1)
    assert emission.free_parameters == 3
    assert {"categorical", "gaussian", "poisson"} <= set(mk.Emission.families())
    assert "probabilities" in dir(emission)
    with pytest.raises(AttributeError, match="no 'means'; it has symbols, probabilities"):
        _ = emission.means


@pytest.mark.parametrize(
    ("name", "symbols"),
    [("words", ["雨", "é"]), ("numbers", [-5, 10]), ("codes", [0, 1]), ("sparse", [0, 1, 2])],
)
def test_symbols_keep_their_type(name, symbols):
    model = two_states(EMISSIONS[name]())
    assert repr(model.emission.symbols) == repr(symbols)
    drawn = np.asarray(model.sample(200).observations).tolist()
    assert repr(sorted(set(drawn))) == repr(sorted(symbols))


def test_any_family_is_rebuilt_from_its_parameters(model):
    again = mk.Emission(model.emission.family, **model.emission.parameters)
    assert mk.to_json(two_states(again)) == mk.to_json(model)


def test_pickles_and_copies_are_exact(model):
    for again in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        two_states(pickle.loads(pickle.dumps(model.emission))),
    ):
        assert mk.to_json(again) == mk.to_json(model)
        assert type(again.emission) is type(model.emission)


def test_results_pickle(boxes):
    decoding = pickle.loads(pickle.dumps(boxes.decode([WORDS, WORDS[:2]])))
    assert decoding.labels == boxes.decode([WORDS, WORDS[:2]]).labels
    assert pickle.loads(pickle.dumps(mk.Error("why"))).args == ("why",)


def test_save_and_load(model, tmp_path):
    model.save(tmp_path / "模型.json")
    again = mk.load(str(tmp_path / "模型.json"))
    x = model.sample(20).observations
    assert again.score(x) == model.score(x)


def test_the_example_file_is_the_textbook_model(boxes):
    assert mk.to_json(mk.load(ROOT / "examples/boxes.json")) == mk.to_json(boxes)


def test_bad_files_are_named(tmp_path):
    with pytest.raises(mk.Error, match=r"absent\.json"):
        mk.load(tmp_path / "absent.json")
    (tmp_path / "latin.json").write_bytes(b'{"format": "\xe9"}')
    with pytest.raises(mk.Error, match=r"latin\.json"):
        mk.load(tmp_path / "latin.json")


def test_forward_and_backward_give_the_score_and_both_probabilities(boxes):
    alpha, beta = np.exp(boxes.forward(WORDS)), np.exp(boxes.backward(WORDS))
    probability = np.exp(boxes.score(WORDS))
    assert_allclose(boxes.posterior(WORDS), alpha * beta / probability)
    assert_allclose(boxes.filter(WORDS), alpha / alpha.sum(1, keepdims=True))


def test_explain(boxes):
    tables = boxes.explain(WORDS)
    assert_allclose(tables.alpha, np.exp(boxes.forward(WORDS)))
    assert_allclose(tables.beta, np.exp(boxes.backward(WORDS)))
    assert_allclose(tables.gamma, boxes.posterior(WORDS))
    assert_allclose(tables.xi.sum(0), boxes.expected_transitions(WORDS))
    assert tables.psi[:3].tolist() == [[-1, -1, -1], [2, 2, 2], [1, 1, 2]]
    assert_array_equal(tables.path, boxes.decode(WORDS).states)
    assert tables.path_probability == pytest.approx(tables.delta[-1].max())
    assert tables.probability == pytest.approx(tables.alpha[-1].sum())


def test_enumerate_paths_and_joint(boxes):
    found = boxes.enumerate_paths(WORDS)
    assert found.paths.tolist() == [list(path) for path in itertools.product(range(3), repeat=4)]
    assert_allclose(found.log_probabilities, [boxes.joint(WORDS, path) for path in found.paths])
    assert found.log_likelihood == pytest.approx(np.log(found.probabilities.sum()))
    assert boxes.joint(WORDS, ["box 1"] * 4) == pytest.approx(found.log_probabilities[0])
    with pytest.raises(mk.Error, match="paths"):
        boxes.enumerate_paths(WORDS * 10)


def test_decode_by_posterior(boxes):
    x = boxes.sample(50).observations
    decoding = boxes.decode(x, method="posterior")
    assert_array_equal(decoding.states, boxes.posterior(x).argmax(1))
    assert decoding.log_probability == pytest.approx(boxes.joint(x, decoding.states))


def test_labels_are_made_on_first_use(boxes):
    decoding = boxes.decode(WORDS)
    assert "labels" not in vars(decoding)
    assert decoding.labels is decoding.labels


def test_sample(plane, counts):
    drawn = plane.sample(30, seed=3)
    assert (drawn.observations.shape, drawn.states.shape) == ((30, 2), (30,))
    assert_array_equal(drawn.observations, plane.sample(30, seed=3).observations)
    assert not np.array_equal(drawn.observations, plane.sample(30).observations)
    drawn.observations[0] = np.nan
    assert counts.sample(5).observations.dtype == np.int64


def test_samples_stop_when_the_model_does():
    drawn = mk.HMM([1], [[0.5]], mk.Poisson([3]), end=[0.5]).sample(1000, sequences=20)
    lengths = [len(x) for x in drawn.observations]
    assert lengths == [len(path) for path in drawn.states]
    assert len(lengths) == 20
    assert 1 <= min(lengths) < max(lengths) < 1000


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.lil_array])
def test_sparse_transitions_stay_sparse(form):
    table = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    model, dense = (mk.HMM([1, 0, 0], t, mk.Poisson([1, 4, 9])) for t in (form(table), table))
    x = [1, 2, 5, 4, 8, 9]
    for result in (model.transitions, pickle.loads(pickle.dumps(model)).transitions):
        assert isinstance(result, sparse.csr_array)
        assert_array_equal(result.toarray(), table)
    assert_allclose(model.expected_transitions(x).toarray(), dense.expected_transitions(x))
    assert mk.fit(x, init=model).model.transitions.nnz <= 5


def test_repeated_sparse_entries_add_up_as_in_scipy():
    table = sparse.coo_array(([0.5, 0.5], ([0, 0], [0, 0])))
    assert mk.HMM([1], table, mk.Poisson([1])).transitions[0, 0] == 1
    assert table.nnz == 2


def test_reprs(boxes):
    assert mk.to_json(eval(repr(boxes), vars(mk))) == mk.to_json(boxes)
    assert "'box 3'" in repr(boxes.decode(WORDS))
    large = mk.HMM(np.eye(1, 500)[0], sparse.eye_array(500), mk.Poisson(np.arange(1, 501)))
    for value in (large, boxes.sample(10_000), boxes.decode(WORDS * 1000)):
        assert len(repr(value)) < 400


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: mk.HMM(m.start, [[1, 0, 0], [1]], m.emission), "transitions must be real"),
        (lambda m: mk.HMM(m.start, [1, 0, 0], m.emission), "transitions must be a matrix"),
        (lambda m: mk.HMM(m.start, 0.9 * np.eye(3), m.emission), "row 0"),
        (lambda m: mk.HMM(None, m.transitions, m.emission), "start must be real"),
        (lambda m: mk.HMM(m.start, m.transitions, [[1]] * 3), "emission must be a family"),
        (lambda m: mk.HMM(m.start, m.transitions, m.emission, 3), "states is 3"),
        (lambda m: mk.Categorical([[0.5, 0.5]], ["a", 1]), "symbols mixes"),
        (lambda m: mk.Categorical([[0.5, 0.5]], 2), "symbols is 2"),
        (lambda m: mk.Poisson([1j]), "rates must be real"),
        (lambda m: mk.Emission("cauchy"), "cauchy"),
        (lambda m: m.score(WORDS, threads=-1), "threads is -1"),
        (lambda m: m.sample(2.5), "steps is 2.5"),
        (lambda m: m.decode(WORDS, method="map"), "viterbi"),
        (lambda m: m.score(["red", "blue"]), "blue"),
        (lambda m: m.joint(WORDS, ["box 1", 2]), "states: step 1"),
    ],
)
def test_bad_input_is_an_error_that_says_why(boxes, call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call(boxes)
    assert caught.type is mk.Error
