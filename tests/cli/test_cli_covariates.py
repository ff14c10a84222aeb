"""Covariates from the shell."""

import json
import math
import random

import pytest
from cli_program import numbers, refusal, run, run_csv, run_json, run_table, write_model


@pytest.fixture
def model(tmp_path):
    return write_model(
        tmp_path,
        states=["dry", "wet"],
        start=[1, 0],
        transitions=[[0.8, 0.2], [0.3, 0.7]],
        covariates={"centre": [5], "coefficients": [[[0], [1]], [[-0.5], [0]]]},
        emission={
            "family": "categorical",
            "symbols": ["sun", "rain"],
            "probabilities": [[0.9, 0.1], [0.2, 0.8]],
        },
        input={"columns": ["sky"], "covariates": ["cloud"]},
    )


def wetting(cloud):
    return 1 / (1 + 4 * math.exp(5 - cloud))


def test_a_rows_covariate_drives_the_move_to_the_next(model):
    expected = math.log(0.9 * (0.1 + 0.7 * wetting(7.5)))
    for text in (
        "sky,cloud\nsun,7.5\nrain,\n",
        "Cloud;date;sky\n2;2024-05-02;rain\n7,5;2024-05-01;sun\n",
    ):
        assert run_json("score", model, "-", stdin=text)["log_likelihood"] == pytest.approx(
            expected
        )
    renamed = run_json("score", model, "-", "--covariates", "c", stdin="c,sky\n7.5,sun\n0,rain\n")
    assert renamed["log_likelihood"] == pytest.approx(expected)
    working = run_table("explain", model, "-", stdin="sky,cloud\nsun,7.5\nrain,\n")
    assert f"0.9 * {wetting(7.5):.6g}" in working


def test_sample_fit_and_show(model, tmp_path):
    draws = random.Random(0)
    clouds = tmp_path / "clouds.csv"
    clouds.write_text("cloud\n" + "".join(f"{draws.uniform(0, 10):.2f}\n" for _ in range(8000)))
    data, fitted = tmp_path / "data.csv", tmp_path / "fitted.json"
    data.write_text(run("sample", model, "--given", clouds).stdout)
    run("fit", data, "--columns", "sky", "--covariates", "cloud", "--labels", "state", "-o", fitted)
    saved = json.loads(fitted.read_text())
    effects = saved["covariates"]
    assert saved["input"]["covariates"] == ["cloud"]
    slopes = [row[1 - i][0] for i, row in enumerate(effects["coefficients"])]
    assert slopes == pytest.approx([1, -0.5], abs=0.08)
    assert "coefficients(cloud)" in run_table("show", fitted)
    stays = numbers(run_csv("show", model, "--at", "7.5", "--long-run"), "expected_duration")
    assert stays[0] == pytest.approx(1 / wetting(7.5))

    head = "".join(data.read_text().splitlines(keepends=True)[:50])
    data.write_text(head)
    live = numbers(run_csv("filter", model, "-", stdin=head), "P(wet)")
    assert live == pytest.approx(numbers(run_csv("filter", model, data), "P(wet)"))


def test_a_forecast_takes_the_covariates_ahead(model, tmp_path):
    ahead = tmp_path / "ahead.csv"
    ahead.write_text("cloud\n9\n")
    rows = run_csv("forecast", model, "-", "-n", 2, "--ahead", ahead, stdin="sky,cloud\nsun,4\n")
    wet, drying = wetting(4), 1 / (1 + 7 / 3 * math.exp(2))
    assert numbers(rows, "P(wet)") == pytest.approx(
        [wet, (1 - wet) * wetting(9) + wet * (1 - drying)]
    )


def test_refusals_name_the_cause(model):
    gap = "sky,cloud\nsun,1\nsun,NA\nrain,2\n"
    for verb in ("score", "decode"):
        message = refusal(verb, model, "-", stdin=gap)
        assert "line 3" in message
        assert "covariate 'cloud' is missing" in message
    assert "has a covariate 'cloud'" in refusal("score", model, "-", stdin="sky,wind\nsun,1\n")
    assert "holds text" in refusal("score", model, "-", stdin="sky,cloud\nsun,low\nsun,high\n")
    assert "--given" in refusal("sample", model, status=2)
    assert "--ahead" in refusal(
        "forecast", model, "-", "-n", 2, stdin="sky,cloud\nsun,1\n", status=2
    )
    assert "--at" in refusal("show", model, "--long-run")
