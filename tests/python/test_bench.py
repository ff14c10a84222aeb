"""The benchmarks count a peer only if its answer agrees with Markova's."""

import pytest

from bench.compare import TOLERANCES, disagreement, measure_cell
from bench.compat import compat_report
from bench.contender import OPERATIONS, Contender
from bench.run_hmmlearn import hmmlearn_scaling
from bench.run_markova import markova_contender
from bench.workload import Recipe, gaussian


@pytest.fixture
def workload():
    return Recipe("tiny", 3, gaussian(), 4, 50).build()


@pytest.mark.parametrize("operation", OPERATIONS)
def test_another_models_answer_is_caught(workload, operation):
    other = Recipe("other", 3, gaussian(), 4, 50).build()
    ours, theirs = (markova_contender(each, operation, 1) for each in (workload, other))
    answers = ours.answer(ours.run()), theirs.answer(theirs.run())
    assert disagreement(workload, operation, answers[0], answers[0]) == 0
    assert disagreement(workload, operation, *answers) > TOLERANCES[operation]


def test_a_wrong_peer_is_left_out(workload):
    peers = (lambda *_: [Contender("guess", lambda: -1.0)], hmmlearn_scaling)
    cell = measure_cell(workload, "score", peers, seconds=0)
    assert cell.peer == "hmmlearn scaling"
    assert [note.split(":")[0] for note in cell.notes] == ["guess is left out"]


def test_a_roughly_right_peer_cannot_confirm_the_answer(workload):
    rough = workload.model.score(workload.x, workload.lengths) * (1 + 1e-6)
    cell = measure_cell(workload, "score", (lambda *_: [Contender("rough", lambda: rough)],), 0)
    assert cell.peer is None
    assert cell.notes == ["rough counts, though its answer differs by 1.0e-06"]


@pytest.mark.filterwarnings("ignore")
def test_the_compat_suite_compares_like_with_like():
    # It raises if the two sides of a cell give different answers.
    report = compat_report(["poisson-short"], ["score-held", "sample", "em", "fit"], 1, seconds=0)
    assert "| poisson | 100 |" in report
