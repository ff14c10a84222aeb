"""Files that are read a batch at a time give the model of the same files read whole."""

import functools
import json
import os
import random
import signal
import subprocess

import pytest
from cli_program import EXAMPLES, PROGRAM, refusal, run

SHORT = ("--max-iterations", 8)


def rows(groups=12, steps=40):
    draw = random.Random(0)
    return [
        (f"g{g}", 2000 + t, round(draw.gauss(20 + 4 * (t // 7 % 2), 1), 4), "ab"[t // 7 % 2])
        for g in range(groups)
        for t in range(steps + g)
    ]


def write(path, table, header="id,year,level,tag"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in table)]) + "\n")
    return path


@functools.cache
def model_of(*arguments):
    return json.loads(run("fit", *arguments).stdout, parse_float=approximately)


def approximately(text):
    return pytest.approx(float(text), rel=1e-9, abs=1e-12)


def assert_same(batched, whole, stdin=""):
    assert json.loads(run("fit", *batched, stdin=stdin).stdout) == model_of(*whole)


@pytest.mark.parametrize("order", ["by-group", "by-time", "newest-first"])
@pytest.mark.parametrize(
    "flags",
    [
        ("--states", 2, "--columns", "level", *SHORT),
        ("--labels", "tag", "--transform", "log-return"),
    ],
    ids=["search", "labels"],
)
def test_a_grouped_table_in_any_order(tmp_path, order, flags):
    table = rows()
    if order != "by-group":
        table.sort(key=lambda row: row[1], reverse=order == "newest-first")
    arguments = [write(tmp_path / "table.csv", table), "--group", "id", *flags]
    # The smaller size is less than a sequence.
    for size in (30, 150):
        assert_same([*arguments, "--batch-size", size], arguments)


def test_a_table_with_words_and_covariates(tmp_path):
    table = [(*row, row[1] % 5) for row in sorted(rows(), key=lambda row: row[1])]
    arguments = [write(tmp_path / "table.csv", table, "id,year,level,tag,load"), "--group", "id"]
    arguments += ["--emission", "level=gaussian,tag=categorical", "--covariates", "load"]
    arguments += ["--states", 1]
    assert_same([*arguments, "--batch-size", 150], arguments)


def test_many_files_and_a_pipe(tmp_path):
    table = rows()
    whole = write(tmp_path / "whole.csv", table)
    files = [
        write(tmp_path / f"{g:02}.csv", [row for row in table if row[0] == f"g{g}"])
        for g in range(12)
    ]
    write(files[3], [row[::-1] for row in table if row[0] == "g3"], "tag,level,year,id")
    flags = [
        "--group",
        "id",
        "--columns",
        "level",
        "--states",
        2,
        "--weights",
        "1,2,0," * 3 + "1,2,3",
    ]
    assert_same([*files, *flags], [whole, *flags])
    assert_same([*files, *flags, "--batch-size", 120], [whole, *flags])
    assert_same(["-", *flags, "--batch-size", 120], [whole, *flags], stdin=whole.read_text())
    twice = run("fit", files[0], files[0], "--group", "id", "--labels", "tag")
    assert "the group 'g0' is in both" in twice.stderr


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("lines.txt", "a b a a\nb b c\nc a b b a\nb\n" * 5, ("--states", 2, *SHORT)),
        (
            "blank.txt",
            "1.5\n2\n7\n\n8\n1\n\n" * 9,
            ("--states", 2, "--blank-lines", "split", *SHORT),
        ),
        ("one.txt", "1.5\n2\n7\n8\n1\n" * 9, ("--states", 2, *SHORT)),
        ("tags.txt", (EXAMPLES / "tags-train.txt").read_text(), ()),
        ("words.txt", (EXAMPLES / "chinese-train.txt").read_text(), ("--segment",)),
        ("reads.fa", ">a\nACGTTTGA\nGGCN\n>b\nCCGGA\n" * 6, ("--states", 2, *SHORT)),
        # Some records alone would pass for DNA, for RNA, or for nothing.
        ("protein.fa", ">a\nEFILPQEFILPQ\n>b\nMKNSTAGDHRVW\n" * 2, ("--states", 1)),
        ("both.fa", ">a\nACGTTGCAACGT\n>b\nACGUUGCAACGU\n>c\nNNNNNNNNNNNN\n" * 2, ("--states", 1)),
        ("columns.txt", "word\ttag\n" + "a\tD\ncat\tN\nsits\tV\n\nword\tN\n\n" * 9, ()),
        ("few.txt", "a/D cat/N sits/V\n" * 30 + "a cat sits\n" * 6, ("--labels", "tag", *SHORT)),
        (
            "a.conllu",
            "# x\n1\tI\t_\tP\t_\t_\t_\t_\t_\t_\n2\tgo\t_\tV\t_\t_\t_\t_\t_\t_\n\n" * 9
            + "# a last comment, which is longer than any of the batches\n",
            (),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_other_formats_are_cut_between_sequences(tmp_path, name, text, flags):
    path = tmp_path / name
    path.write_text(text)
    for size in (7, 12):
        assert_same([path, *flags, "--batch-size", size], [path, *flags])


def test_messages_name_the_line(tmp_path):
    table = sorted(((g, t, round(level)) for g, t, level, _ in rows()), key=lambda row: row[1])
    table[100] = (*table[100][:2], "")
    table[300] = (*table[300][:2], -3)
    path = write(tmp_path / "counts.csv", table, "id,year,count")
    flags = ["--group", "id", "--states", 2, "--emission", "poisson", "--batch-size", 100]
    message = refusal("fit", path, *flags)
    assert "1 missing value, the first on line 102" in message
    assert "counts.csv, line 302" in message
    failed = run("fit", path, *flags, status=1, env=os.environ | {"TMPDIR": str(tmp_path / "no")})
    assert "set TMPDIR" in failed.stderr


def test_spellings_in_different_batches_are_noted(tmp_path):
    table = [*rows(4), ("G0", 2000, 20.5, "A")]
    flags = ["--group", "id", "--labels", "tag", "--batch-size", 40]
    notes = run("fit", write(tmp_path / "table.csv", table), *flags).stderr
    assert "'g0' and 'G0' count as different" in notes
    assert "'a' and 'A' count as different" in notes


def test_a_killed_fit_resumes(tmp_path):
    arguments = [write(tmp_path / "table.csv", rows()), "--group", "id", "--columns", "level"]
    arguments += ["--states", 2, "--tolerance", 0, "--no-accelerate", "--max-iterations", 4000]
    kept = [*arguments, "--checkpoint", tmp_path / "fit.checkpoint", "--progress"]
    command = [PROGRAM, "fit", *map(str, kept)]
    # It cannot finish meanwhile, since its reports would fill the pipe.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as fit:
        next(line for line in fit.stderr if line.startswith("fit"))
        fit.kill()
    assert fit.returncode == -signal.SIGKILL
    resumed = run("fit", *kept)
    assert "search" not in resumed.stderr
    assert resumed.stdout == run("fit", *arguments).stdout
    assert "other options" in refusal("fit", *kept, "--seed", 1)
    assert "same file" in run("fit", *kept, "-o", tmp_path / "fit.checkpoint", status=2).stderr
