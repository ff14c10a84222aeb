"""The flags that choose a family."""

import json

import pytest
from cli_program import EARTHQUAKES, refusal, run, run_json, run_table

TRACK = "note,Angle,step\n" + "".join(
    f"x,{'' if t == 5 else (t * 37 % 60 - 30) / 10},{t * 7 % 11 / 2}\n" for t in range(60)
)


def fitted(*flags, stdin=""):
    return json.loads(run("fit", *flags, "--states", 1, stdin=stdin).stdout)["emission"]


def test_each_column_has_its_own_family(tmp_path):
    flags = ("--emission", "step=zero-inflated-gamma,angle=von_mises")
    emission = fitted("-", *flags, stdin=TRACK)
    assert emission["column_families"] == ["zero_inflated_gamma", "von_mises"]
    assert emission["step.zeros"] == pytest.approx([6 / 60])
    model = tmp_path / "track.json"
    run("fit", "-", *flags, "--states", 2, "-o", model, stdin=TRACK)
    assert "Angle.concentrations" in run_table("show", model)
    assert run_json("score", model, "-", stdin=TRACK)


def test_components_and_lags():
    assert len(fitted(EARTHQUAKES, "--components", 3)["weights"][0]) == 3
    assert len(fitted(EARTHQUAKES, "--lags", 2)["coefficients"][0]) == 2


def test_a_family_that_is_not_known_is_a_usage_error():
    message = refusal("fit", EARTHQUAKES, "--states", 1, "--emission", "a=gama", status=2)
    assert "negative_binomial" in message
    assert "'gama'" in message


DAYS = "heat,sky,wind\n" + "".join(
    f"{10 + t * 7 % 11 / 2},{'NA' if t == 5 else ('sun', 'rain', 'sun')[t % 3]},{'ES'[t % 2]}\n"
    for t in range(61)
)


def test_words_in_mixed_columns(tmp_path):
    flags = ("--emission", "sky=categorical,heat=gaussian,wind=categorical")
    emission = fitted("-", *flags, stdin=DAYS)
    assert emission["sky.symbols"] == ["rain", "sun"]
    assert emission["sky.probabilities"][0] == pytest.approx([1 / 3, 2 / 3])
    model = tmp_path / "days.json"
    run("fit", "-", *flags, "--states", 2, "-o", model, stdin=DAYS)
    assert "rain" in run_table("show", model)
    drawn = run("sample", model, "-n", 30).stdout
    assert {line.split(",")[1] for line in drawn.splitlines()} == {"sky", "rain", "sun"}
    assert run("filter", model, "-", stdin=drawn).stdout.count(",rain,") == drawn.count(",rain,")
    assert "line 2" in refusal("score", model, "-", stdin=DAYS.replace("sun", "fog", 1))


@pytest.mark.parametrize("order", ["by-group", "by-time"])
def test_batches_may_number_their_words_differently(tmp_path, order):
    rows = [(g, t, f"w{(g + t * t) % 7}", g + t % 5 / 4) for g in range(12) for t in range(20)]
    rows.sort(key=lambda row: row[order == "by-time"])
    table = tmp_path / "table.csv"
    table.write_text("id,t,word,x\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    flags = (table, "--group", "id", "--emission", "word=categorical,x=gaussian")
    whole, batched = fitted(*flags), fitted(*flags, "--batch-size", 100)
    assert batched["word.symbols"] == whole["word.symbols"]
    assert batched["word.probabilities"][0] == pytest.approx(whole["word.probabilities"][0])


def test_regressors_come_from_a_table(tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "line.json"
    table.write_text("y,x\n" + "".join(f"{2 * t + t % 3 / 100},{t}.5\n" for t in range(30)))
    run("fit", table, "--states", 1, "--emission", "regression", "-o", model)
    ahead = "x\n100.5\n200.5\n"
    for verb in (("sample", model, "--given"), ("forecast", model, table, "-n", 2, "--ahead")):
        header, _, last = (
            line.split(",") for line in run(*verb, "-", stdin=ahead).stdout.split("\n")[:3]
        )
        place = next(k for k, name in enumerate(header) if name == "y" or "mean" in name)
        assert float(last[place]) == pytest.approx(400, abs=0.2)


def test_words_may_begin_like_numbers():
    table = "age;x\n" + "".join(f"{('1', '2', '3+')[t % 3]};1.00{t},5\n" for t in range(9))
    flags = ("-", "--emission", "age=categorical,x=gaussian")
    emission = fitted(*flags, stdin=table)
    assert emission["age.symbols"] == ["1", "2", "3+"]
    assert emission["x.means"] == pytest.approx([1004.5])
    message = refusal("fit", *flags, "--states", 1, stdin=table.replace("1.004,5", "x4"))
    assert "line 6" in message
    assert "'x4'" in message


def test_the_length_of_a_step_is_not_the_time():
    emission = fitted("-", "--emission", "angle=von_mises", stdin=TRACK)
    alone = TRACK.replace("step", "length")
    assert emission == fitted("-", "--emission", "angle=von_mises", stdin=alone)
