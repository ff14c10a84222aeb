"""Every way to install Markova, which `./dev packages` checks and a plain `pytest` passes over.

The routes share one compilation through ccache. For that each builds in build/NAME of its own copy
of the sources, under one base folder, with the same compiler and the same copy of nanobind.
"""

import os
import shutil
import sys

import nanobind
import pytest
from routes import ROOT, run

# What a working checkout gathers, and no package may hold.
JUNK = [
    "model.json",
    "build/dev/CMakeCache.txt",
    "dist/markova-0.0.tar.gz",
    "examples/model.json.orig",
    "python/markova/__pycache__/_hmm.cpython-311.pyc",
    "src/about.cpp~",
    "tests/.hypothesis/example",
]


@pytest.fixture(scope="session", autouse=True)
def shared_compilation(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
        patch.setenv("CCACHE_BASEDIR", str(tmp_path_factory.getbasetemp()))
        patch.setenv("CMAKE_GENERATOR", "Ninja")
        patch.setenv("CXX", os.environ.get("CXX", "c++"))
        patch.setenv("SKBUILD_BUILD_DIR", "build/wheel")
        patch.setenv("SKBUILD_CMAKE_DEFINE", f"nanobind_DIR={nanobind.cmake_dir()}")
        yield


@pytest.fixture(scope="session")
def tracked():
    """The files that git tracks here."""
    names = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    return {name for name in names if (ROOT / name).is_file()}


@pytest.fixture(scope="session")
def checkout(tmp_path_factory, tracked):
    """A repository elsewhere of the tracked files as they are now, committed or not, with junk."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in [*tracked, *JUNK]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in tracked:
        shutil.copy2(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Copy the sources")
    for name in JUNK:
        (folder / name).write_text("junk")
    return folder


@pytest.fixture(scope="session")
def dist(tmp_path_factory, checkout):
    """What `./dev dist` makes."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "tools/make_packages.py", checkout, folder)
    return folder


@pytest.fixture
def job(tmp_path):
    """A folder that holds only the earthquake counts."""
    folder = tmp_path / "job"
    folder.mkdir()
    shutil.copy(ROOT / "examples/earthquakes.csv", folder)
    return folder
