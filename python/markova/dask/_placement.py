"""Shares a fit's partitions evenly among the workers."""

from typing import Any

import dask

from markova.dask._partitions import Task

# A move must take this share off the busiest worker's load to be worth its transfer.
_LEAST_GAIN = 0.1


def plan_moves(homes: list[str], sizes: list[int], threads: dict[str, int]) -> dict[int, str]:
    """New workers for some partitions, each move taking one from the busiest to the idlest."""
    loads = dict.fromkeys(threads, 0.0)
    for home, size in zip(homes, sizes, strict=True):
        loads[home] += size / threads[home]
    moves: dict[int, str] = {}
    while True:
        busiest, idlest = max(loads, key=loads.__getitem__), min(loads, key=loads.__getitem__)
        # For each partition that could move, the higher of the two loads if it did.
        high, low = loads[busiest], loads[idlest]
        peaks = {
            k: max(high - size / threads[busiest], low + size / threads[idlest])
            for k, size in enumerate(sizes)
            if homes[k] == busiest and k not in moves
        }
        k = min(peaks, key=peaks.__getitem__, default=None)
        if k is None or peaks[k] >= (1 - _LEAST_GAIN) * high:
            return moves
        moves[k] = idlest
        loads[busiest] -= sizes[k] / threads[busiest]
        loads[idlest] += sizes[k] / threads[idlest]


def evened_out(held: tuple[Task, ...]) -> tuple[Task, ...]:
    """`held` is persisted and computed. Dask placed it by who was free, which says little."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if client is None or not hasattr(client, "who_has"):
        return held
    from distributed import futures_of, wait

    futures = [futures_of(part)[0] for part in held]
    holders, threads = client.who_has(futures), client.nthreads()
    homes = [next(iter(holders.get(future.key, ())), "") for future in futures]
    if not set(homes) <= threads.keys():
        # A worker was lost meanwhile, and its partitions are being made again.
        return held
    sizes = client.nbytes([future.key for future in futures], summary=False)
    moves = plan_moves(homes, [sizes[future.key] for future in futures], threads)
    placed = list(held)
    for k, worker in moves.items():
        # One at a time, since Dask would take a waiting one back to where its data is.
        moved = client.submit(
            _same, futures[k], workers=worker, allow_other_workers=True, pure=False
        )
        wait(moved)
        placed[k] = dask.delayed(moved)
    return tuple(placed)


def _same(partition: Any) -> Any:
    return partition
