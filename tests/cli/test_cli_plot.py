"""`markova plot`, which reads the files itself and has the Python package draw."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from cli_program import BOXES, EARTHQUAKES, PROGRAM, RUIN, refusal, run
from matplotlib import pyplot

import markova as mk

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """Its settings keep the text of an SVG file as text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "matplotlibrc").write_text("svg.fonttype: none")


def words_in(*arguments, stdin=""):
    assert run("plot", *arguments, "-o", "out.svg", stdin=stdin).stdout == ""
    return {node.text for node in ElementTree.parse("out.svg").iterfind(".//{*}text")}


def test_the_picture_is_that_of_python_pixel_for_pixel(tmp_path):
    close = 100 * np.exp(np.random.default_rng(0).normal(0, 0.02, 80).cumsum())
    close[30] = np.nan
    days = pd.date_range("2020-01-01", periods=40).repeat(2)
    frame = pd.DataFrame({"Date": days, "Ticker": ["a", "b"] * 40, "Close": close.round(2)})
    frame[::-1].to_csv("prices.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    model = mk.fit(frame, states=2, time="Date", group="Ticker", transform="log-return").model
    model.save("market.json")
    # A file beside the data is not mistaken for a module.
    (tmp_path / "numpy.py").write_text("raise SystemExit(9)")
    flags = "--encoding", "UTF-16", "--sequence", "a", "--between", "2020-01-05.."
    run("plot", "states", "market.json", "prices.csv", *flags, "-o", "shell.PNG")
    ax = mk.plot.states(model, frame, sequence="a", between=("2020-01-05", None))
    ax.figure.savefig("python.png", dpi=150)
    pyplot.close(ax.figure)
    assert np.array_equal(pyplot.imread("shell.PNG"), pyplot.imread("python.png"))


def test_symbols_from_standard_input_and_a_title_that_stays_text():
    title = "$(ls) `x` $y; 'z'"
    words = words_in("states", BOXES, "-", "--title", title, stdin="red NA white")
    assert words == {title, "red", "white", "box 1", "box 2", "box 3"}


def test_fits_and_forecasts():
    fit = "fit", EARTHQUAKES, "--emission", "poisson", "-o", "quakes.json", "--format", "json"
    report = run(*fit, "--states", "1..2").stdout
    assert {"BIC", "AIC", "chosen", "states"} <= words_in("comparison", "-", stdin=report)
    assert "has no history" in refusal("plot", "history", "-", "-o", "out.png", stdin=report)
    assert "−328.527" in words_in("history", "-", stdin=run(*fit, "--states", "3").stdout)
    options = "--steps", "30", "--level", "0.8", "--show", "COUNT"
    assert {"80%", "2020", "count"} <= words_in("forecast", "quakes.json", EARTHQUAKES, *options)


def test_a_chain_is_drawn_as_a_matrix():
    assert {"from", "to", "0.5"} <= words_in("transitions", RUIN, "--matrix", "--size", "4x3")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "-o picture.png"),
        (["-o", "out.gif"], 2, ".png, .svg or .pdf"),
        (["-o", "out.png", "--size", "900x300"], 2, "inches"),
        (["-o", "out.png", "--between", "3"], 2, "FIRST..LAST"),
        (["-o", "out.png", "--kind", "both"], 2, "posterior|filter"),
        (["-o", "out.png"], 1, "line 2"),
    ],
)
def test_refusals(tmp_path, arguments, status, cause):
    verb = "plot", "probabilities", BOXES, "-"
    assert cause in refusal(*verb, *arguments, stdin="red\nblue\n", status=status)
    assert not (tmp_path / "out.png").exists()


def test_the_interpreter_beside_the_program_comes_first_or_it_says_what_to_install(tmp_path):
    def fake_python(folder, status):
        (tmp_path / folder / "python3").write_text(f"#!/bin/sh\necho {folder}\nexit {status}")
        (tmp_path / folder / "python3").chmod(0o755)

    def attempt():
        command = [program, "plot", "transitions", BOXES, "-o", "out.svg"]
        environment = os.environ | {"PATH": str(tmp_path / "elsewhere")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        return done.stderr if done.returncode else (tmp_path / "out.svg").read_text()

    for folder in ("beside", "elsewhere"):
        (tmp_path / folder).mkdir()
    program = shutil.copy(PROGRAM, tmp_path / "beside")
    assert "pip install '.[plot]'" in attempt()
    fake_python("beside", 4)
    assert "beside/python3 -m pip install matplotlib" in attempt()
    fake_python("elsewhere", 0)
    assert attempt() == "elsewhere\n"
    fake_python("beside", 0)
    assert attempt() == "beside\n"


def test_a_column_of_words_keeps_their_spelling():
    sky = mk.Categorical([[1, 0], [0, 1]], ["rain", "sun"])
    emission = mk.Mixed({"sky": sky, "heat": mk.Gaussian([10, 20], [9, 9])})
    # Words taken by their order in the file would be impossible.
    mk.HMM([0, 1], np.full((2, 2), 0.5), emission, columns=["sky", "heat"]).save("days.json")
    days = "sky,heat\nsun,21.5\nrain,9\nNA,12\n"
    assert {"rain", "sun"} <= words_in("states", "days.json", "-", stdin=days)
