"""Builds the source package, and from it a wheel that carries its libraries: `./dev dist`.

It runs on Debian and Ubuntu, whose packages supply the licence notices.
"""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

# Headers that are compiled in, so that auditwheel does not see them.
HEADERS = ["Eigen/Core", "boost/version.hpp", "nlohmann/json.hpp", "CLI/CLI.hpp"]

# Few systems have a libstdc++ as new as the compiler's, so the module and the program carry theirs,
# hidden from other code in the process. The bundled libraries go on using the system's.
LINKER_FLAGS = "-static-libstdc++ -Wl,--exclude-libs,libstdc++.a"

NOTICE = """\
Markova is under the MIT licence. This wheel also holds the work of others, each under the terms
in the folder of its name here. A notice covers a whole source package, so it may also name the
licences of files that are not in this wheel. Markova changes none of these sources.
`apt-get source NAME=VERSION` fetches one, on the system that built the wheel:
{system}.

Shared libraries, in markova.libs:
{shared}

libcsv is under the GNU Lesser General Public License. To use another build of it, copy that over
the libcsv file in markova.libs.

Compiled into the module and the program:
{compiled}
  GCC's libstdc++, under the GCC Runtime Library Exception, which asks for no notice
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def only(folder: Path, pattern: str) -> Path:
    [path] = folder.glob(pattern)
    return path


def restore_program(tree: Path) -> None:
    """Puts the program back in place of the Python launcher that auditwheel gives it.

    The launcher takes many times as long to start, fails after `pip install --user` or `--target`,
    and hides from `markova plot` the interpreter beside it. The program needs instead the way from
    the folder of scripts to its libraries, in each layout that installers use.
    """
    program = only(tree, "*.data/scripts/markova")
    (tree / "markova.scripts/markova").replace(program)
    (tree / "markova.scripts").rmdir()
    python = f"python{sys.version_info.major}.{sys.version_info.minor}{sys.abiflags}"
    layouts = [
        f"lib/{python}/site-packages",  # a virtual environment, conda, --user, --prefix
        f"lib64/{python}/site-packages",  # Fedora and its kin
        f"lib/{python}/dist-packages",  # Debian's own Python
        ".",  # --target
    ]
    folders = ":".join(f"$ORIGIN/../{layout}/markova.libs" for layout in layouts)
    output("patchelf", "--force-rpath", "--set-rpath", folders, program)


def add_debian_notice(package: str, notices: Path) -> str:
    """Copies a package's notice and the licences that it cites. Returns a line naming it."""
    name, version = output(
        "dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}\n", package
    ).split()[:2]
    folder = notices / name
    folder.mkdir(exist_ok=True)
    notice = Path("/usr/share/doc", package, "copyright")
    shutil.copy(notice, folder)
    named = re.findall(r"(?:common-licenses/|\nLicense: )([\w.-]*\w)", notice.read_text("utf-8"))
    for licence in Path("/usr/share/common-licenses").iterdir():
        if licence.name in named:
            shutil.copy(licence, folder)
    return f"  {name}={version}"


def add_nanobind_notices(notices: Path) -> str:
    nanobind = metadata.distribution("nanobind")
    folder = notices / "nanobind"
    folder.mkdir()
    (folder / "LICENSE").write_text(nanobind.read_text("licenses/LICENSE"), "utf-8")
    # The hash table that nanobind includes has its licence only at the top of its headers.
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h")
    comment, end, _ = header.read_text("utf-8").partition("*/")
    (folder / "LICENSE-robin-map").write_text(f"{comment}{end}\n", "utf-8")
    return f"  nanobind {nanobind.version}, from PyPI"


def add_notices(tree: Path) -> None:
    information = only(tree, "*.dist-info")
    notices = information / "licenses/bundled"
    notices.mkdir()
    components = json.loads((information / "sboms/auditwheel.cdx.json").read_text())["components"]
    packages = [part["name"] for part in components if part["purl"].startswith("pkg:deb/")]
    libraries = sorted(path.name for path in (tree / "markova.libs").iterdir())
    if len(packages) != len(libraries):
        sys.exit(f"The wheel holds {libraries}, but only {packages} have notices on this system.")
    shared = [add_debian_notice(package, notices) for package in packages]
    owners = [output("dpkg-query", "--search", f"/usr/include*/{name}") for name in HEADERS]
    compiled = [add_debian_notice(owner.partition(":")[0], notices) for owner in owners]
    compiled.append(add_nanobind_notices(notices))
    text = NOTICE.format(
        system=platform.freedesktop_os_release()["PRETTY_NAME"],
        shared="\n".join(shared),
        compiled="\n".join(compiled),
    )
    (notices / "README").write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the checkout")
    parser.add_argument("destination", type=Path, help="the folder for the two files")
    arguments = parser.parse_args()
    arguments.destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        # Without isolation, the nanobind whose notice is copied is the one that is compiled in.
        linking = [
            f"-Ccmake.define.CMAKE_{kind}_LINKER_FLAGS={LINKER_FLAGS}" for kind in ("EXE", "MODULE")
        ]
        run_module("build", "--no-isolation", *linking, "-o", work, arguments.source)
        run_module("auditwheel", "repair", "-w", work / "repaired", only(work, "*.whl"))
        run_module("wheel", "unpack", "-d", work / "unpacked", only(work, "repaired/*.whl"))
        tree = only(work, "unpacked/*")
        restore_program(tree)
        add_notices(tree)
        run_module("wheel", "pack", "-d", arguments.destination, tree)
        shutil.copy(only(work, "*.tar.gz"), arguments.destination)


if __name__ == "__main__":
    main()
