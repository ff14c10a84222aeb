"""Every form of data but pandas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import markova as mk

from .conftest import two_states

VALUES = [1, 0, 12, 9, 3, 8]
WORDS = ["red", "white", "white", "red"]
NUMBER_TYPES = [*"dfqihbQIHBlL", "float16", "longdouble", ">f8", ">i4", object]


@pytest.mark.parametrize("dtype", NUMBER_TYPES)
def test_every_number_type(counts, dtype):
    x = np.array(VALUES, dtype)
    assert counts.score(x) == counts.score(VALUES)
    assert counts.score([x[:2], x[2:]]) == counts.score(VALUES, lengths=[2, 4])


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        iter,
        lambda v: list(np.array(v)),
        lambda v: list(np.float32(v)),
        lambda v: map(np.array, v),
        np.vstack,
    ],
)
def test_other_holders_of_numbers(counts, form):
    assert counts.score(form(VALUES)) == counts.score(VALUES)


def test_booleans_are_codes():
    model = two_states(mk.Categorical([[0.3, 0.7], [0.6, 0.4]]))
    x = [True, False, False]
    assert model.score(x) == model.score(np.array(x)) == model.score([1, 0, 0])


def test_integers_match_numeric_symbols_and_are_otherwise_codes(boxes):
    assert boxes.score([0, 1, 1, 0]) == boxes.score(WORDS)
    numeric = mk.HMM(
        boxes.start, boxes.transitions, mk.Categorical(boxes.emission.probabilities, [1, 0])
    )
    assert numeric.score([1, 0, 0, 1]) == boxes.score(WORDS)


def test_any_strides(plane):
    x = plane.sample(40).observations
    packed = np.zeros(40, [("flag", "u1"), ("row", "f8", 2)])
    packed["row"] = x
    for view in (
        np.asfortranarray(x),
        x[::-1, ::-1],
        x[::3],
        np.broadcast_to(x[0], (7, 2)),
        packed["row"],
    ):
        assert_array_equal(plane.posterior(view), plane.posterior(view.copy(order="C")))
        assert plane.score([view, x]) == plane.score(np.vstack([view, x]), [len(view), 40])


@pytest.mark.parametrize("dtype", [str, bytes, object, np.dtypes.StringDType()])
def test_arrays_of_words(boxes, dtype):
    x = np.array(WORDS, dtype)
    assert boxes.score(x) == boxes.score(x[:, None]) == boxes.score(WORDS)
    assert boxes.score([x, WORDS[:2]]) == boxes.score([WORDS, WORDS[:2]])


def test_a_string_is_a_sequence_of_characters():
    model = two_states(mk.Categorical([[0.3, 0.7], [0.6, 0.4]], symbols="雨🙂"))
    assert model.score("雨🙂雨") == model.score(["雨", "🙂", "雨"]) == model.score([0, 1, 0])


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(0, 20), max_size=6), min_size=1, max_size=6).filter(any))
def test_a_list_of_arrays_gives_a_list_and_lengths_give_a_stack(sequences):
    model = two_states(mk.Poisson([2, 9]))
    arrays = [np.array(sequence) for sequence in sequences]
    stacked, lengths = np.concatenate(arrays), [len(array) for array in arrays]
    alone = [model.score(array) if len(array) else 0 for array in arrays]
    assert_allclose(model.score(arrays, per_sequence=True), alone)
    assert_allclose(model.score(stacked, lengths=lengths, per_sequence=True), alone)
    for method in (model.posterior, model.filter, model.forward, model.backward):
        tables = method(arrays)
        assert [len(table) for table in tables] == lengths
        assert_array_equal(np.concatenate(tables), method(stacked, lengths=lengths))
    decoding = model.decode(arrays)
    assert [len(labels) for labels in decoding.labels] == lengths
    assert_array_equal(np.concatenate(decoding.states), model.decode(stacked, lengths).states)
    assert model.joint(arrays, decoding.labels) == pytest.approx(decoding.per_sequence.sum())


def test_lists_of_words_are_many_sequences_even_if_rectangular(boxes):
    halves = [WORDS[:2], WORDS[2:]]
    assert boxes.score(halves) == boxes.score(WORDS, lengths=[2, 2])
    assert boxes.decode(halves).labels == [boxes.decode(half).labels for half in halves]
    assert boxes.score([[], WORDS]) == boxes.score(WORDS)


def test_ragged_and_deep_lists_of_numbers_are_many_sequences(counts, plane):
    assert counts.score([VALUES[:2], VALUES[2:]]) == counts.score(VALUES, lengths=[2, 4])
    rows = plane.sample(4).observations
    assert plane.score([rows[:2].tolist(), rows[2:].tolist()]) == plane.score(rows, [2, 2])
    assert plane.score([np.array([]), rows]) == plane.score(rows)


def test_sequences_of_mixed_types(counts):
    parts = [np.uint8(VALUES[:2]), np.float32(VALUES[2:4]), VALUES[4:]]
    assert counts.score(parts) == counts.score(VALUES, lengths=[2, 2, 2])


def test_three_axes_are_a_batch(plane):
    x = plane.sample(12).observations.reshape(3, 4, 2)
    for batch in (x, x.transpose(1, 0, 2)):
        assert_array_equal(plane.posterior(batch), np.stack(plane.posterior(list(batch))))
    decoding = plane.decode(x)
    assert decoding.states.shape == np.shape(decoding.labels) == (3, 4)
    assert plane.joint(x, decoding.states) == pytest.approx(decoding.log_probability)


def test_missing_numbers(counts):
    expected = counts.posterior(np.array([1, np.nan, 12]))
    assert counts.score([np.nan, None]) == pytest.approx(0, abs=1e-12)
    masked = np.ma.array([1, -99, 12], mask=[0, 1, 0])
    for x in ([1, None, 12], np.array([1, None, 12]), masked, list(masked)):
        assert_array_equal(counts.posterior(x), expected)
    assert_array_equal(counts.posterior([masked, masked])[1], expected)
    assert counts.score(np.ma.array(VALUES)) == counts.score(VALUES)


def test_missing_words(boxes):
    either = np.logaddexp(boxes.score(["red", "white"]), boxes.score(["white", "white"]))
    for x in ([None, "white"], [np.nan, "white"], np.ma.array(["?", "white"], mask=[1, 0])):
        assert boxes.score(x) == pytest.approx(either)
    assert boxes.score([[None], ["white", None]]) == pytest.approx(boxes.score(["white"]))


def test_part_of_a_row_may_be_missing(plane):
    first_column = two_states(mk.Gaussian([0, 3], [1, 2]))
    x = np.ma.array([[1, 5], [2, 6]], mask=[[0, 1], [0, 1]])
    assert plane.score(x) == pytest.approx(first_column.score([1, 2]))


def test_long_unrepeated_strings_get_advice(boxes):
    reads = ["ACGTTGCAACGTAGGA", "TTGACCATGACA"]
    for call in (boxes.score, lambda x: mk.fit(x, states=2)):
        with pytest.raises(mk.Error, match=r"\[list\(s\) for s in x\].*s\.split\(\)"):
            call(reads)
    model = two_states(mk.Categorical([[0.3, 0.7], [0.6, 0.4]], reads))
    assert model.score(reads) == model.score([0, 1])


@pytest.mark.parametrize(
    ("x", "lengths", "message"),
    [
        ([[1, 2], [3, 4]], None, r"np\.array\(x\).*\[np\.array\(s\) for s in x\]"),
        ([], None, "no (data|observations)"),
        ([1, "a"], None, "step 1: 'a' is a word among numbers"),
        ([["a"], ["b", 2]], None, "sequence 1, step 1: 2 is a number among words"),
        ([1, [2]], None, r"step 1: \[2\] is neither"),
        ([1, {}], None, "step 1: {} is neither"),
        ([10**400], None, r"step 0: 10+\.\.\. is neither"),
        (["\ud800"], None, "step 0.*UTF-8"),
        ("a\ud800", None, "step 1.*UTF-8"),
        ([np.ones(2), 3], None, "sequence 1: 3 is a single value"),
        ([np.ones((2, 2)), np.ones((2, 3))], None, "sequence 1 has 3 columns"),
        ([np.ones((2, 2)), ["a"]], None, "some of the sequences are words"),
        ([np.ones((1, 1, 1))], None, "sequence 0: it holds many"),
        ([[[1, 2], [3]]], None, "sequence 0: its rows differ"),
        (np.array([["a", "b"]]), None, "have 2 columns"),
        (np.ones((1, 1, 1, 1)), None, "shape is"),
        (np.array(1.0), None, "shape is"),
        (np.ones((3, 0)), None, "column"),
        (np.array([1j]), None, "complex128"),
        (np.array(["2020"], "datetime64[Y]"), None, "datetime64"),
        (b"ACGT", None, "decode"),
        ({1, 2}, None, "not set"),
        (None, None, "not NoneType"),
        ([np.ones(2)], [2], "already many"),
        (VALUES, [7, -1], r"lengths\[1\] is -1"),
        (VALUES, [3.0, 3.0], "lengths must be a list of whole numbers"),
        (VALUES, 6, "lengths must be a list"),
        (VALUES, [2, 2], "lengths"),
    ],
)
def test_bad_data_is_an_error_that_says_where(counts, x, lengths, message):
    with pytest.raises(mk.Error, match=message):
        counts.score(x, lengths)
