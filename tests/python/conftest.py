import os
import signal
from pathlib import Path

import numpy as np
import pytest

import markova as mk

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def _takes_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def boxes():
    """Li Hang, Statistical Learning Methods, example 10.2."""
    return mk.HMM(
        [0.2, 0.4, 0.4],
        [[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]],
        mk.Categorical([[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]], symbols=["red", "white"]),
        states=["box 1", "box 2", "box 3"],
    )


def two_states(emission, **options):
    return mk.HMM([0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]], emission, ["low", "high"], **options)


@pytest.fixture
def counts():
    return two_states(mk.Poisson([2, 9]))


@pytest.fixture
def plane():
    """Two named columns."""
    return two_states(mk.Gaussian([[0, 1], [3, 7]], [[1, 2], [2, 4]]), columns=["a", "b"])


@pytest.fixture
def earthquakes():
    return np.loadtxt(ROOT / "examples/earthquakes.csv", int, delimiter=",", skiprows=1)[:, 1]


@pytest.fixture
def data_folder():
    folder = Path(os.environ.get("MARKOVA_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set MARKOVA_DATA to its folder")
    return folder


@pytest.fixture
def asia():
    """Lauritzen and Spiegelhalter's chest clinic (1988)."""
    return mk.load(ROOT / "examples/asia.bif")


@pytest.fixture
def garden():
    net = mk.BayesNet()
    net.add("rain", ["yes", "no"], table=[0.2, 0.8])
    net.add("wet", ["yes", "no"], parents=["rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    return net
