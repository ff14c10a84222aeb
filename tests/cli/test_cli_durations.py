"""Semi-Markov models in the shell."""

import json

import pytest
from cli_program import EARTHQUAKES, refusal, run, run_json, run_table

import markova as mk

FIT = ("fit", EARTHQUAKES, "--states", 2, "--emission", "poisson")


def test_a_fit_with_durations_is_saved_shown_and_used(tmp_path):
    path = tmp_path / "stays.json"
    run(*FIT, "--durations", "negative-binomial", "-o", path)
    assert json.loads(path.read_text())["durations"]["family"] == "negative_binomial"
    assert "duration_sizes" in run_table("show", path)
    # It nests the plain model, whose maximum is published.
    score = run_json("score", path, EARTHQUAKES)["log_likelihood"]
    assert score > -341.8787
    assert score == pytest.approx(mk.load(path).score(mk.read_data(EARTHQUAKES)))


def test_free_durations_take_their_length():
    model = json.loads(run(*FIT, "--durations", "free", "--longest-duration", 4).stdout)
    assert len(model["durations"]["probabilities"][0]) == 4
    assert "negative_binomial" in refusal(*FIT, "--durations", "gamma")
