"""Fits to simulated data: does the search reach the truth, and do intervals cover it?"""

from collections.abc import Callable
from statistics import median

import numpy as np

import markova as mk
from bench import report
from bench.timing import time_once

Random = np.random.Generator

FAMILIES: dict[str, Callable[[int, Random], mk.Emission]] = {
    "Gaussian": lambda n, random: mk.Gaussian(random.normal(0, n, n), random.uniform(0.3, 2, n)),
    "Gaussian, 3 columns": lambda n, random: mk.Gaussian(
        random.normal(0, 1.5, (n, 3)), random.uniform(0.3, 2, (n, 3, 1)) * np.eye(3)
    ),
    "Poisson": lambda n, random: mk.Poisson(random.uniform(0.5, n + 1, n) ** 2),
    "categorical": lambda n, random: mk.Categorical(random.dirichlet(np.full(2 * n + 2, 0.4), n)),
}


def simulate(
    family: str, states: int, seed: int, steps: int | None = None
) -> tuple[mk.HMM, np.ndarray]:
    """A random model, from hardly sticky to very, and one sequence of 300 steps a state."""
    random = np.random.default_rng([states, seed])
    stay = random.choice([0.3, 0.8, 0.95])
    moves = stay * np.eye(states) + (1 - stay) * random.dirichlet(np.ones(states), states)
    truth = mk.HMM(np.full(states, 1 / states), moves, FAMILIES[family](states, random))
    return truth, truth.sample(steps or 300 * states, seed=seed).observations


def reaches_the_truth(truth: mk.HMM, x: np.ndarray) -> bool:
    """Whether the default fit is within 0.1 of EM started from the true model, or better."""
    found = mk.fit(x, states=truth.state_count, emission=truth.emission.family)
    return found.log_likelihood > mk.fit(x, init=truth).log_likelihood - 0.1


def search_report(scale: float) -> str:
    seeds, counts = range(max(1, round(10 * scale))), range(2, 13)
    rows = []
    for family in FAMILIES:
        hits = [sum(reaches_the_truth(*simulate(family, n, s)) for s in seeds) for n in counts]
        rows.append([family, *map(str, hits), f"{sum(hits) / len(seeds) / len(counts):.0%}"])
    table = report.table([f"Hits in {len(seeds)}", *map(str, counts), "All"], rows)

    rows = []
    for family in FAMILIES:
        ratios = []
        for seed in range(3):
            truth, x = simulate(family, 4, seed, round(2_000_000 * scale))
            options = {"states": 4, "emission": truth.emission.family}
            searched, fit = time_once(lambda x=x, options=options: mk.fit(x, **options))
            plain = {"init": truth, "max_iterations": 50, "tolerance": 0, "accelerate": False}
            fifty, _ = time_once(lambda x=x, plain=plain: mk.fit(x, **plain))
            reached = fit.log_likelihood > mk.fit(x, init=truth).log_likelihood - 0.1
            ratios.append((searched / fifty, reached))
        rows.append([family, f"{median(r for r, _ in ratios):.1f}", str(sum(h for _, h in ratios))])
    heading = [f"{len(x):,} steps, 4 states", "Time, in runs of 50 iterations", "Hits in 3"]
    return table + "\n\n" + report.table(heading, rows)


def coverage_report(scale: float) -> str:
    """The share of 95% intervals that hold the true value, over many sets of data."""
    sticky = [[0.9, 0.07, 0.03], [0.05, 0.9, 0.05], [0.04, 0.16, 0.8]]
    pair = [[0.9, 0.1], [0.2, 0.8]]
    cases = [
        ("Gaussian, 2 states", mk.HMM([0.5, 0.5], pair, mk.Gaussian([0, 2.5], [1, 2])), 500),
        ("Poisson, 3 states", mk.HMM([0.4, 0.4, 0.2], sticky, mk.Poisson([3, 9, 20])), 1000),
        (
            "categorical, 2 states",
            mk.HMM([0.5, 0.5], pair, mk.Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])),
            2000,
        ),
    ]
    trials, rows = max(1, round(300 * scale)), []
    for name, truth, steps in cases:
        covered: dict[str, list[float]] = {}
        for seed in range(trials):
            x = truth.sample(steps, seed=seed).observations
            fit = mk.fit(x, states=truth.state_count, emission=truth.emission.family)
            for part, found in mk.bootstrap(fit, x, replicates=200, seed=seed).intervals.items():
                true = getattr(truth if part == "transitions" else truth.emission, part)
                inside = (found.lower <= true) & (true <= found.upper)
                covered.setdefault(part, []).append(inside.mean())
        rows += [[name, str(steps), part, f"{np.mean(all_):.1%}"] for part, all_ in covered.items()]
    return report.table([f"{trials} sets of data", "Steps", "Parameter", "Covered"], rows)
