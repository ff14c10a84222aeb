"""One cell: Markova and the fastest peer that gives the same answer."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bench.contender import EM_ITERATIONS, Contender, Peer
from bench.run_markova import markova_contender
from bench.timing import best_time, settle, time_once
from bench.workload import Workload

# One peer must confirm Markova's answer this closely.
TOLERANCES = {"score": 1e-9, "decode": 1e-9, "posterior": 1e-6, "em": 1e-6}
# Any other still races if it is roughly right: dynamax floors small probabilities, and leaving it
# out for that would flatter Markova.
_ROUGHLY_RIGHT = 1e-3
_CLEARLY_SLOWER = 3.0
_HEAD_SHARE = 1 / 32
_MOST_HEAD_SEQUENCES = 1_000
_FEWEST_STEPS_TO_FORESEE = 2_000


@dataclass
class Cell:
    """Times are nanoseconds a step, and for EM also an iteration."""

    workload: str
    operation: str
    all_cores: float = math.nan
    one_thread: float = math.nan
    peer: str | None = None
    peer_time: float = math.nan
    notes: list[str] = field(default_factory=list)


def nanoseconds_per_step(seconds: float, workload: Workload, operation: str) -> float:
    return seconds * 1e9 / workload.steps / (EM_ITERATIONS if operation == "em" else 1)


def disagreement(workload: Workload, operation: str, ours: Any, theirs: Any) -> float:
    """The largest difference between two answers, relative where they exceed 1."""
    if operation == "decode":
        # Exact ties may be broken either way, so paths are compared by their probability.
        ours, theirs = (
            workload.model.joint(workload.x, path, workload.lengths) for path in (ours, theirs)
        )
    elif operation == "em":
        ours, theirs = ours.compressed(), np.asarray(theirs)[~np.ma.getmaskarray(ours)]
    return float(np.max(np.abs(ours - theirs) / np.maximum(1, np.abs(ours))))


def _is_clearly_slower(contender: Contender, workload: Workload, best: float) -> bool:
    """Judges by the first part of the data, where a full run could take minutes."""
    on_head = contender.on_head
    if on_head is None or math.isinf(best) or workload.steps < _FEWEST_STEPS_TO_FORESEE:
        return False
    share = min(_HEAD_SHARE, _MOST_HEAD_SEQUENCES / len(workload.lengths))
    # A fit to so little data may break down; the full run then decides.
    with suppress(ValueError), np.errstate(all="ignore"):
        foreseen = time_once(lambda: on_head(share))[0] / share
        return foreseen > max(1.0, _CLEARLY_SLOWER * best)
    return False


def _in_turn(workload: Workload, operation: str, peers: tuple[Peer, ...]) -> Iterator[Contender]:
    """Each mode of each peer, with its limit on BLAS threads in force until the next."""
    for peer in peers:
        for contender in peer(workload, operation):
            with threadpool_limits(contender.blas_threads, "blas"):
                yield contender


def _race_peers(cell: Cell, workload: Workload, peers: tuple[Peer, ...], seconds: float) -> None:
    markova = markova_contender(workload, cell.operation, None)
    ours = markova.answer(markova.run())
    best, fastest, is_confirmed = math.inf, None, False
    for contender in _in_turn(workload, cell.operation, peers):
        settle()
        if is_confirmed and _is_clearly_slower(contender, workload, best):
            continue
        try:
            with np.errstate(all="ignore"):
                taken, result = time_once(contender.run)
            gap = disagreement(workload, cell.operation, ours, contender.answer(result))
        except ValueError as error:
            cell.notes.append(f"{contender.name} is left out: {error}")
            continue
        if gap <= TOLERANCES[cell.operation]:
            is_confirmed = True
        elif gap <= _ROUGHLY_RIGHT:
            cell.notes.append(f"{contender.name} counts, though its answer differs by {gap:.1e}")
        else:
            cell.notes.append(f"{contender.name} is left out: its answer differs by {gap:.1e}")
            continue
        # A first run is cold, which only a long one can afford to ignore.
        if contender.compiles or taken < max(seconds, _CLEARLY_SLOWER * best):
            taken = min(taken, best_time(contender.run, seconds))
        if taken < best:
            best, fastest = taken, contender.name
    if is_confirmed:
        cell.peer, cell.peer_time = fastest, nanoseconds_per_step(best, workload, cell.operation)


def measure_cell(
    workload: Workload, operation: str, peers: tuple[Peer, ...], seconds: float
) -> Cell:
    cell = Cell(workload.name, operation)
    if peers:
        _race_peers(cell, workload, peers, seconds)
    if workload.gapped is not None:
        workload = replace(workload, x=workload.gapped)
    cell.all_cores, cell.one_thread = (
        nanoseconds_per_step(
            best_time(markova_contender(workload, operation, threads).run, seconds),
            workload,
            operation,
        )
        for threads in (None, 1)
    )
    return cell
