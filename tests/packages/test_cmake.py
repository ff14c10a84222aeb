"""Using Markova from another CMake project."""

import json
import re
import shutil
import subprocess

import pytest
from routes import ROOT, check_example, check_program, files_in, run

BUILD_ONLY = ["Eigen3", "Boost", "nlohmann_json", "CLI11", "GTest"]

PARENT = """
cmake_minimum_required(VERSION 4.4)
project(parent VERSION 7 LANGUAGES CXX)
enable_testing()
add_compile_options(-ffast-math)
add_subdirectory(markova)
add_executable(regimes regimes.cpp)
target_link_libraries(regimes PRIVATE markova::markova)
add_library(unrelated STATIC regimes.cpp)
set_target_properties(unrelated PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS regimes)
"""


def without(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


def flags_of(target, build):
    """The flags with which a target's one source is compiled, but for those that name outputs."""
    commands = run("ninja", "-C", build, "-t", "commands", target).splitlines()
    [command] = [line for line in commands if line.endswith("/regimes.cpp")]
    return [word for word in command.partition(" -MD ")[0].split() if word.startswith("-")]


def configure_fails(project, *options):
    command = ["cmake", "-S", project, "-B", project / "build", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    return " ".join(done.stderr.split())


@pytest.fixture(scope="module")
def prefix(checkout, tmp_path_factory):
    """An installation that has been moved, and whose sources and build are gone."""
    folder = tmp_path_factory.mktemp("install")
    source, build = folder / "source", folder / "source/build/release"
    run("git", "clone", checkout, source)
    run("cmake", "-S", source, "-B", build)
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", folder / "first")
    shutil.rmtree(source)
    return (folder / "first").rename(folder / "moved prefix")


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "examples/cmake", tmp_path / "example")


def test_find_package_builds_the_example(prefix, example, job):
    build = example / "build"
    run("cmake", "-S", example, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *without(*BUILD_ONLY))
    run("cmake", "--build", build)
    check_example(build / "regimes", job)
    assert flags_of("regimes", build) == ["-isystem", "-std=gnu++23"]


def test_an_older_gcc_is_refused_by_name(checkout, tmp_path):
    older = [path for number in range(12, 16) if (path := shutil.which(f"g++-{number}"))]
    if not older:
        pytest.skip("no older GCC is installed")
    run("git", "clone", checkout, tmp_path)
    message = configure_fails(tmp_path, f"-DCMAKE_CXX_COMPILER={older[0]}")
    assert f"needs GCC 16 or later, but {older[0]} is GCC" in message


def test_the_installed_program_runs(prefix, job):
    check_program(prefix / "bin/markova", job)


def test_every_public_header_is_installed_and_needs_only_the_standard_library(prefix, tracked):
    headers = {f"include/{name}" for name in files_in(prefix / "include")}
    assert headers == {name for name in tracked if name.startswith("include/")}
    for header in sorted(headers):
        for name in re.findall(r"#\s*include\s*(\S+)", (prefix / header).read_text("utf-8")):
            assert re.fullmatch(r'<[a-z_]+>|"markova/\w+\.hpp"', name), header
    strict = ["-std=c++23", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    # A header is no main file to its users, so each is included by an empty one.
    for header in sorted(headers):
        run("c++", *strict, "-Iinclude", "-include", header, "-xc++", "/dev/null", cwd=prefix)


def test_a_shared_library_can_link_it_after_finding_it_twice(prefix, example):
    with (example / "CMakeLists.txt").open("a") as file:
        file.write("find_package(markova REQUIRED)\n")
        file.write("add_library(plugin SHARED regimes.cpp)\n")
        file.write("target_link_libraries(plugin PRIVATE markova::markova -Wl,--no-undefined)\n")
    run("cmake", "-S", example, "-B", example / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", example / "build", "--target", "plugin")
    assert (example / "build/libplugin.so").is_file()


def test_find_package_names_the_libraries_that_are_missing(prefix, example):
    message = configure_fails(example, f"-DCMAKE_PREFIX_PATH={prefix}", *without("TBB", "fmt"))
    assert "apt-get install libtbb-dev libfmt-dev" in message


def test_find_package_refuses_another_minor_version(prefix, example):
    project = example / "CMakeLists.txt"
    project.write_text(re.sub(r"markova [\d.]+", "markova 0.0", project.read_text()))
    assert "requested version" in configure_fails(example, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.fixture(scope="module")
def parent(checkout, tmp_path_factory):
    """The build folder of a project with no build type, which has Markova in a subdirectory."""
    folder = tmp_path_factory.mktemp("parent")
    run("git", "clone", checkout, folder / "markova")
    shutil.copy(ROOT / "examples/cmake/regimes.cpp", folder)
    (folder / "CMakeLists.txt").write_text(PARENT)
    run("cmake", "-S", folder, "-B", folder / "build", *without("CLI11", "GTest"))
    run("cmake", "--build", folder / "build")
    return folder / "build"


def test_add_subdirectory_builds_the_example(parent, job):
    check_example(parent / "regimes", job)


def test_add_subdirectory_imposes_nothing_on_the_parent(parent, tmp_path):
    include = f"-I{parent.parent}/markova/include"
    assert flags_of("regimes", parent) == [include, "-std=gnu++23", "-ffast-math"]
    assert flags_of("unrelated", parent) == ["-ffast-math"]
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (parent / "CMakeCache.txt").read_text()
    assert not (parent / "compile_commands.json").exists()
    assert json.loads(run("ctest", "--test-dir", parent, "--show-only=json-v1"))["tests"] == []
    run("cmake", "--install", parent, "--prefix", tmp_path)
    assert files_in(tmp_path) == {"bin/regimes"}
