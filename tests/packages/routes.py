"""What the tests of the install routes share: commands, environments and the demo job."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Zucchini and MacDonald's three states for the earthquake counts, with the start estimated too.
LOG_LIKELIHOOD = pytest.approx(-328.527, abs=1e-3)
RATES = pytest.approx([13.134, 19.713, 29.710], abs=2e-3)

# All that an installed Markova gets: no checkout, no .venv and no search path for libraries.
BARE = {"PATH": "/usr/bin:/bin"}

DEMO = """
import json, markova as mk
counts = mk.read_data("earthquakes.csv")
fit = mk.fit(counts, states=3, emission="poisson", threads=2)
print(json.dumps([fit.log_likelihood, fit.model.emission.rates.tolist(), mk.__file__]))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-5000:]}\n{done.stderr[-5000:]}"
    return done.stdout


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def new_environment(folder):
    """An empty virtual environment, as the path of its interpreter."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin/python"


def pip_install(python, *arguments):
    # Without pip's cache, a wheel from an earlier run cannot stand in for a build.
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-cache-dir", *arguments)


def check_program(program, folder, environment=BARE):
    """Runs the job of `./dev demo` in a folder that holds the counts."""
    where = {"cwd": folder, "env": environment}
    options = ["--states", "3", "--emission", "poisson", "--threads", "2", "-o", "model.json"]
    run(program, "fit", "earthquakes.csv", *options, **where)
    assert json.loads((folder / "model.json").read_text())["emission"]["rates"] == RATES
    decoded = run(program, "decode", "model.json", "earthquakes.csv", "--format", "csv", **where)
    states = {row["year"]: row["state"] for row in csv.DictReader(io.StringIO(decoded))}
    assert (len(states), states["1900"], states["1943"]) == (107, "0", "2")


def check_module(python, folder, environment=BARE):
    found = run(python, "-I", "-c", DEMO, cwd=folder, env=environment)
    log_likelihood, rates, location = json.loads(found)
    assert (log_likelihood, rates) == (LOG_LIKELIHOOD, RATES)
    assert Path(location).is_relative_to(python.parents[1])


def check_example(program, folder):
    printed = run(program, "earthquakes.csv", cwd=folder, env=BARE)
    log_likelihood, *rates = map(float, printed.split())
    assert (log_likelihood, rates) == (LOG_LIKELIHOOD, RATES)
