"""Figures for the boxes are from Li Hang, Statistical Learning Methods, chapter 10."""

import gzip
import json
import math

import pytest
from cli_program import BOXES, refusal, run, run_csv, run_json, run_table, write_model

TWO_DRAWS = "red white red\nred white red white\n"


def test_score_sums_or_lists_the_sequences():
    rows = run_csv("score", BOXES, "-", "--per-sequence", stdin=TWO_DRAWS)
    assert [math.exp(float(row["log_likelihood"])) for row in rows] == pytest.approx(
        [0.130218, 0.0600908]
    )
    total = run_json("score", BOXES, "-", stdin=TWO_DRAWS)["log_likelihood"]
    assert total == pytest.approx(math.log(0.130218 * 0.0600908))


def test_decode_gives_the_viterbi_paths():
    result = run_json("decode", BOXES, "-", stdin=TWO_DRAWS)
    assert "".join(step["state"][-1] for step in result["steps"]) == "333" + "3222"
    assert result["steps"][4] == {
        "sequence": 1,
        "step": 1,
        "observation": "white",
        "state": "box 2",
    }
    assert math.exp(result["log_probability"]) == pytest.approx(0.0147 * 0.003024)


def test_runs_end_with_their_sequence():
    assert run("decode", BOXES, "-", "--runs", stdin=TWO_DRAWS).stdout.splitlines() == [
        "sequence,first,last,steps,state",
        "0,0,2,3,box 3",
        "1,0,0,1,box 3",
        "1,1,3,3,box 2",
    ]


def test_decode_by_posterior_takes_each_step_alone():
    rows = run_csv("decode", BOXES, "-", "--method", "posterior", stdin="red white red")
    assert [row["state"] for row in rows] == ["box 3", "box 2", "box 3"]


def test_filter_sees_only_the_past(tmp_path):
    model = write_model(
        tmp_path,
        start=[0.5, 0.5],
        transitions=[[0.95, 0.05], [0.05, 0.95]],
        emission={"family": "gaussian", "means": [0, 2], "covariances": [1, 1]},
    )
    for verb, expected in [("filter", 0.10), ("posterior", 0.65)]:
        third = run_csv(verb, model, "-", stdin="0 0 1.2 2 2 2")[2]
        assert float(third["P(1)"]) == pytest.approx(expected, abs=0.005)


def test_a_gap_stays_a_step():
    steps = run_json("decode", BOXES, "-", stdin="red NA red")["steps"]
    assert [step["observation"] for step in steps] == ["red", None, "red"]


def test_an_unknown_symbol_names_its_line():
    message = refusal("score", BOXES, "-", stdin="red white\nred blue\n")
    assert "standard input, line 2" in message
    assert "blue" in message


def test_gzip_is_read_and_a_cut_file_refused(tmp_path):
    path = tmp_path / "draws.txt.gz"
    packed = gzip.compress(b"red white red\n")
    path.write_bytes(packed)
    assert run_json("score", BOXES, path)["log_likelihood"] == pytest.approx(math.log(0.130218))
    path.write_bytes(packed[:-6])
    assert "cut short" in refusal("score", BOXES, path)


def test_explain_works_the_sums_as_the_book_does():
    text = run_table("explain", BOXES, "-", stdin="red white red")
    for equation in [
        "alpha(1, box 3) = 0.4 * 0.7 = 0.28",
        "alpha(2, box 1) = (0.1 * 0.5 + 0.16 * 0.3 + 0.28 * 0.2) * 0.5 = 0.077",
        "probability = 0.04187 + 0.035512 + 0.052836 = 0.130218",
        "beta(2, box 1) = 0.5 * 0.5 * 1 + 0.2 * 0.4 * 1 + 0.3 * 0.7 * 1 = 0.54",
        "delta(2, box 2) = max(0.1 * 0.2, 0.16 * 0.5, 0.28 * 0.3) * 0.6 = 0.0504",
        "psi(3, box 2) = argmax(0.0056, 0.0252, 0.0126) = box 2",
        "path(1) = psi(2, box 3) = box 3",
        "path_probability = max(0.00756, 0.01008, 0.0147) = 0.0147",
    ]:
        assert equation in text


@pytest.mark.parametrize("end", [None, [0.1, 0.3]])
def test_every_worked_sum_comes_to_its_value(tmp_path, end):
    model = write_model(
        tmp_path,
        start=[0.4, 0.6],
        transitions=[[0.8, 0.1], [0.2, 0.5]] if end else [[0.8, 0.2], [0.3, 0.7]],
        emission={"family": "gaussian", "means": [0, 2], "covariances": [1, 0.5]},
        **({"end": end} if end else {}),
    )
    entries = run_json("explain", model, "-", stdin="0.3 NA 1.7 2")["entries"]
    sums = [entry for entry in entries if entry["working"] and not isinstance(entry["value"], str)]
    assert {entry["quantity"] for entry in sums} >= {"alpha", "beta", "gamma", "xi", "delta"}
    for entry in sums:
        assert eval(entry["working"]) == pytest.approx(entry["value"], rel=1e-4), entry


def test_samples_follow_the_seed_and_can_be_read_back():
    first = run("sample", BOXES, "--steps", 50, "--seed", 1).stdout
    assert first == run("sample", BOXES, "-n", 50, "--seed", 1).stdout
    assert first != run("sample", BOXES, "-n", 50, "--seed", 2).stdout
    decoded = run_csv("decode", BOXES, "-", stdin=first)
    assert [row["observation"] for row in decoded] == [
        line.split(",")[1] for line in first.splitlines()[1:]
    ]


def test_samples_come_in_sequences():
    rows = run_csv("sample", BOXES, "-n", 2, "--sequences", 2)
    assert [row["sequence"] + row["step"] for row in rows] == ["00", "01", "10", "11"]


def test_show_gives_the_parameters_in_each_format():
    assert run_json("show", BOXES) == json.loads(BOXES.read_text())
    assert "probabilities,box 3,,white,0.3" in run("show", BOXES).stdout.splitlines()
    assert "probabilities\nstate  red  white\nbox 1  0.5    0.5\n" in run_table("show", BOXES)


def test_show_labels_covariances_by_column(tmp_path):
    def show(covariance, covariances):
        emission = {"family": "gaussian", "means": [[0, 1], [2, 3]]}
        model = write_model(
            tmp_path,
            start=[1, 0],
            transitions=[[1, 0], [0, 1]],
            emission={**emission, "covariance": covariance, "covariances": covariances},
            input={"columns": ["x", "y"]},
        )
        return run("show", model).stdout.splitlines()

    assert "covariances,,y,x,0.5" in show("tied", [[1, 0.5], [0.5, 2]])
    assert "covariances,1,y,x,0.5" in show("full", [[[1, 0], [0, 1]], [[1, 0.5], [0.5, 2]]])
    assert "covariances,1,,x,3" in show("diagonal", [[1, 2], [3, 4]])
