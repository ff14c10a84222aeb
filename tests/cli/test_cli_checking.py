import json
import signal
import subprocess

import pytest
from cli_program import EARTHQUAKES, PROGRAM, refusal, run, run_csv, write_model

POISSON = ("--emission", "poisson")


@pytest.fixture
def model(tmp_path):
    return write_model(
        tmp_path,
        start=[0.5, 0.5],
        transitions=[[0.9, 0.1], [0.2, 0.8]],
        emission={"family": "poisson", "rates": [15, 26]},
    )


def test_a_range_of_states_shows_the_table(tmp_path):
    out = tmp_path / "best.json"
    rows = run_csv("fit", EARTHQUAKES, "--states", "1..4", *POISSON, "--stationary", "-o", out)
    assert [float(row["bic"]) for row in rows[1:]] == pytest.approx(
        [703.33, 700.98, 730.43], abs=0.006
    )
    assert [row["chosen"] for row in rows] == ["false", "false", "true", "false"]
    assert len(json.loads(out.read_text())["start"]) == 3
    piped = run("fit", EARTHQUAKES, "--states", "1,2", *POISSON, "--held-out", EARTHQUAKES)
    assert "held_out -391.9" in piped.stderr
    assert "from 4" in refusal("fit", EARTHQUAKES, "--states", "4..2", status=2)


def test_controls(model):
    prior = ("--prior", "rates=10:30,rates-weight=1e9", "--freeze", "transitions")
    fitted = json.loads(run("fit", EARTHQUAKES, "--init", model, *prior).stdout)
    assert fitted["emission"]["rates"] == pytest.approx([10, 30])
    assert fitted["transitions"] == [[0.9, 0.1], [0.2, 0.8]]
    flags = ("--states", 2, *POISSON, "--topology", "left-to-right", "--method", "viterbi")
    assert json.loads(run("fit", "-", *flags, stdin="9 11 1 3").stdout)["emission"]["rates"] == [
        10,
        2,
    ]


def test_partly_labelled_rows():
    table = "x,state\n0.1,\n0.3,low\n-0.2,\n5.2,\n4.9,high\n5.1,\n"
    fitted = json.loads(run("fit", "-", "--labels", "state", stdin=table).stdout)
    assert fitted["states"] == ["high", "low"]
    assert fitted["emission"]["means"] == pytest.approx([15.2 / 3, 0.2 / 3])


def test_checking_a_model(model):
    rows = run_csv("show", model, "--long-run")
    assert [float(row["expected_duration"]) for row in rows] == pytest.approx([10, 5])
    assert float(rows[0]["stationary_distribution"]) == pytest.approx(2 / 3)
    residuals = run_csv("residuals", model, EARTHQUAKES, "--kind", "ordinary")
    assert max(residuals, key=lambda row: float(row["residual"]))["year"] in ("1943", "1957")
    intervals = run_csv("bootstrap", model, EARTHQUAKES, "--replicates", 50)
    assert [(row["parameter"], row["index"]) for row in intervals[2:5]] == [
        ("transitions", "1 0"),
        ("transitions", "1 1"),
        ("rates", "0"),
    ]
    assert float(intervals[4]["lower"]) < 15 < float(intervals[4]["upper"]) < 18


def test_ctrl_c_saves_the_best_model_so_far(model, tmp_path):
    out = tmp_path / "best.json"
    endless = ["--tolerance", "0", "--max-iterations", str(10**12), "--progress"]
    with subprocess.Popen(
        [PROGRAM, "fit", EARTHQUAKES, "--init", model, *endless, "-o", out],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell ignores Ctrl-C for a job in the background, and the program would respect that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while "iteration 20" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    score = run_csv("score", out, EARTHQUAKES)[0]["log_likelihood"]
    assert float(score) == pytest.approx(-341.8787, abs=1e-3)
