"""Installing with pip from the sources."""

import tarfile

from routes import check_module, check_program, new_environment, pip_install


def check_install(requirement, tmp_path, job):
    python = new_environment(tmp_path / "environment")
    pip_install(python, requirement)
    check_module(python, job)
    check_program(python.with_name("markova"), job)


def test_the_source_package_holds_the_tracked_files_and_nothing_else(dist, tracked):
    [package] = dist.glob("*.tar.gz")
    with tarfile.open(package) as archive:
        names = {member.name.partition("/")[2] for member in archive if not member.isdir()}
    assert names == tracked - {".ci/run", ".gitignore"} | {"PKG-INFO"}


def test_the_source_package_installs(dist, tmp_path, job):
    [package] = dist.glob("*.tar.gz")
    check_install(package, tmp_path, job)


def test_a_git_repository_installs(checkout, tmp_path, job):
    check_install(f"git+{checkout.as_uri()}", tmp_path, job)
