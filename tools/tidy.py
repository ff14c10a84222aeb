"""Runs clang-tidy for `./dev lint`, on the groups in which CMake compiles the files.

Most of clang-tidy's time goes on headers, so a group costs little more than one file. Its files are
joined into one text, not included, because some checks look only at the main file.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Group:
    files: list[Path]
    flags: list[str]


def members(source: Path) -> list[Path]:
    """The files that a unity source includes, or else the source itself."""
    if source.parent.name != "Unity":
        return [source.resolve()]
    return [ROOT / name for name in re.findall(r'#include "(.*)"', source.read_text("utf-8"))]


def standard_library_flag(compiler: str) -> str:
    """Without this, Clang takes the headers of whichever GCC is under /usr."""
    libgcc = subprocess.check_output([compiler, "-print-libgcc-file-name"], text=True)
    return f"--gcc-install-dir={Path(libgcc.strip()).resolve().parent}"


def find_groups(build: Path, wanted: set[Path]) -> list[Group]:
    entries = json.loads((build / "compile_commands.json").read_text("utf-8"))
    library = standard_library_flag(shlex.split(entries[0]["command"])[0])
    groups, unlisted = [], set(wanted)
    for entry in entries:
        words = shlex.split(entry["command"])
        flags = [library, *words[1 : words.index("-o")]]
        if files := [file for file in members(Path(entry["file"])) if file in wanted]:
            groups.append(Group(files, flags))
            unlisted -= set(files)
    # Projects of their own, such as bench/peak.cpp, which also includes itself.
    plain = [library, "-std=c++23", f"-I{ROOT}/include"]
    groups += [Group([file], [*plain, f"-I{file.parent}"]) for file in sorted(unlisted)]
    # The largest first, so that no core waits for one at the end.
    return sorted(groups, key=lambda group: -sum(file.stat().st_size for file in group.files))


def clang_tidy(file: Path, flags: list[str]) -> str:
    """What clang-tidy has against a file, which is nothing if it passes."""
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", file, "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}clang-tidy failed on {file}\n" if done.returncode else ""


def check(group: Group) -> str:
    if len(group.files) == 1:
        return clang_tidy(group.files[0], group.flags)
    lines, places = [], []
    for file in group.files:
        for number, line in enumerate(file.read_text("utf-8").split("\n"), start=1):
            lines.append(line)
            places.append(f"{file}:{number}")
    folder = group.files[0].parent
    with tempfile.TemporaryDirectory() as name:
        joined = Path(name, "joined.cpp")
        joined.write_text("\n".join(lines), "utf-8")
        report = clang_tidy(joined, [*group.flags, f"-iquote{folder}"])
    report = re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda at: places[int(at[1]) - 1], report)
    return report.replace(str(joined), str(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    groups = find_groups(arguments.build, {file.resolve() for file in arguments.files})
    failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for report in pool.map(check, groups):
            print(report, end="", flush=True)
            failed |= bool(report)
    sys.exit(failed)


if __name__ == "__main__":
    main()
