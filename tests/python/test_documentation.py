"""Runs the blocks fenced as `python` or `sh` in the README and in docs/.

The blocks of a page run in order, in one folder with a copy of examples/, and its Python blocks
share their variables. Commands that install or build are fenced as `console`, and are not run.
"""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from .conftest import ROOT

BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    text, variables = page.read_text(encoding="utf-8"), {}
    for block in BLOCK.finditer(text):
        # Blank lines in front make errors name the page's own line numbers.
        language, code = block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2]
        if language == "python":
            exec(compile(code, str(page), "exec"), variables)
        else:
            command = ["bash", "-euo", "pipefail", "-c", code, page.name]
            done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{block[2]}\n{done.stderr}"
