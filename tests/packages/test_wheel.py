"""The wheel that carries its libraries."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from routes import BARE, check_module, check_program, new_environment, pip_install, run

BUNDLED = {"libcsv", "libfmt", "libhwy", "libpugixml", "libtbb", "libutf8proc"}
# What the manylinux standard lets a wheel take from the system.
SYSTEM = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libstdc++", "libz"}

# The module's libstdc++ throws this, and oneTBB carries it between threads with the system's.
ERROR_IN_A_WORKER = """
import numpy as np, markova as mk

class Refusing(mk.CustomFamily, family="refusing", parameters={"mean": "location"}):
    @staticmethod
    def log_density(x, mean):
        if x.max() > 100:
            raise ValueError("refused in a worker")
        return -abs(x - mean)

model = mk.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Refusing([0, 1]))
x = np.random.default_rng(0).random((400, 1000))
x[300, 500] = 1000
for _ in range(3):
    try:
        model.score(list(x), threads=2)
    except ValueError as error:
        print(error)
"""


def library_name(path):
    return re.match(r"[^-.]+", Path(path).name)[0]


@pytest.fixture(scope="module")
def wheel(dist):
    [path] = dist.glob("markova-*-manylinux_*.whl")
    return path


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    interpreter = new_environment(tmp_path_factory.mktemp("wheel"))
    pip_install(interpreter, wheel)
    return interpreter


def libraries_loaded(check, program, job):
    """Each shared library that the system's loader starts during a check, by dlopen too."""
    check(program, job, BARE | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(job / "loader")})
    log = "".join(path.read_text() for path in job.glob("loader.*"))
    return {Path(path).resolve() for path in re.findall(r"calling init: (.*/lib[^/]*)\n", log)}


def test_the_program_takes_no_library_from_the_system(python, job):
    loaded = libraries_loaded(check_program, python.with_name("markova"), job)
    own = {path for path in loaded if path.is_relative_to(python.parents[1])}
    assert set(map(library_name, own)) == BUNDLED
    assert set(map(library_name, loaded - own)) <= SYSTEM


def test_the_module_takes_no_library_from_the_system(python, job):
    loaded = libraries_loaded(check_module, python, job)
    own = {path for path in loaded if path.parent.name == "markova.libs"}
    assert set(map(library_name, own)) == BUNDLED
    # Python and NumPy load libraries too, so this looks only for copies of Markova's.
    assert not [path for path in loaded - own if path.name.startswith(tuple(BUNDLED))]


@pytest.fixture
def old_runtime():
    """An environment that loads the distribution's own libstdc++, not a newer compiler's."""
    folder = Path("/usr/lib", run("c++", "-print-multiarch").strip())
    assert (folder / "libstdc++.so.6").exists()
    return BARE | {"LD_LIBRARY_PATH": str(folder)}


def test_it_runs_with_the_libstdcxx_of_the_distribution(python, job, old_runtime):
    check_program(python.with_name("markova"), job, old_runtime)
    check_module(python, job, old_runtime)


def test_an_error_passes_between_the_two_copies_of_libstdcxx(python, job, old_runtime):
    messages = run(python, "-I", "-c", ERROR_IN_A_WORKER, cwd=job, env=old_runtime).splitlines()
    assert len(messages) == 3
    assert all("refused in a worker" in message for message in messages)


@pytest.mark.parametrize("layout", ["--prefix", "--target"])
def test_the_program_finds_its_libraries_outside_an_environment(wheel, layout, tmp_path, job):
    pip_install(sys.executable, "--no-deps", "--ignore-installed", layout, tmp_path / "a b", wheel)
    [program] = (tmp_path / "a b").glob("**/bin/markova")
    assert program.read_bytes().startswith(b"\x7fELF")
    check_program(program, job)


def test_the_program_draws_with_the_python_beside_it(wheel, tmp_path, job):
    python = new_environment(tmp_path / "environment")
    pip_install(python, f"{wheel}[plot]")
    program = python.with_name("markova")
    check_program(program, job)
    plot = ["plot", "states", "model.json", "earthquakes.csv", "-o", "states.png"]
    run(program, *plot, cwd=job, env=BARE)
    assert (job / "states.png").read_bytes().startswith(b"\x89PNG")


def test_libcsv_can_be_replaced(wheel, tmp_path, job):
    pip_install(sys.executable, "--no-deps", "--target", tmp_path / "target", wheel)
    [bundled] = tmp_path.glob("target/markova.libs/libcsv*")
    shutil.copy(run("c++", "-print-file-name=libcsv.so").strip(), bundled)
    check_program(tmp_path / "target/bin/markova", job)


def test_it_holds_the_whole_package_and_nothing_else(wheel, tracked):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if not name.endswith("/")}
    sources = {name.removeprefix("python/") for name in tracked if "python/markova/" in name}
    assert sources <= names
    built = r"markova/_core\..*\.so|markova\.libs/.*|.*\.data/scripts/markova|.*\.dist-info/.*"
    assert [name for name in names - sources if not re.fullmatch(built, name)] == []


def test_it_holds_the_notices_of_what_it_bundles(python):
    [licences] = python.parents[1].glob("lib/*/site-packages/markova-*.dist-info/licenses")
    assert "MIT" in (licences / "LICENSE").read_text()
    listing = (licences / "bundled/README").read_text()
    shared = ["libcsv", "fmtlib", "highway", "pugixml", "onetbb", "utf8proc"]
    for name in [*shared, "eigen3", "boost", "nlohmann-json3", "cli11", "nanobind"]:
        [folder] = licences.glob(f"bundled/{name}*")
        assert f"  {folder.name}" in listing
        assert all(len(path.read_text("utf-8")) > 300 for path in folder.iterdir())
    for name, terms in [("libcsv", "LESSER GENERAL PUBLIC"), ("onetbb", "TERMS AND CONDITIONS")]:
        assert any(terms in path.read_text("utf-8") for path in licences.glob(f"bundled/{name}/*"))
