"""The command line of ./dev bench."""

import argparse
import sys
from fnmatch import fnmatch

from bench import (
    all_networks,
    batches,
    cluster,
    compare,
    compat,
    covariates,
    families,
    jobs,
    known_fits,
    learning,
    memory,
    networks,
    peak,
    public_networks,
    report,
    simulated_fits,
    stream,
    suites,
)
from bench.contender import OPERATIONS

_EXAMPLES = """suites:
  grid          eight workloads by four operations, beside hmmlearn and dynamax (the default)
  sweep         state counts, lengths and input forms off the grid, beside the same peers
  sparse        left-to-right, banded and ring models, beside hmmlearn's log mode
  banded        time and memory of banded models of up to 10,000 states, for each non-zero
  memory        memory beyond input and output, with 100 million symbols and 8 states
  peak          the "wide" score as a share of the processor's measured peak
  stream        one step of a stream in C++, in Python and through the shell
  families      every family's time a step, beside hmmlearn where it has the family
  compat        the estimators of markova.compat, short and long, beside the native API
  covariates    the time a step with covariates on the transitions, beside that without
  batches       time and peak memory of a fit as its data grows, whole and in batches
  dask          two Dask workers against one, and the bytes that an iteration moves
  fits          how often and how quickly the default fit finds the best known on real data
  search        the same on simulated models of 2 to 12 states, and on large data
  coverage      how often the bootstrap's intervals hold the truth
  jobs          tagging and genomes through the shell, from file to output, beside NLTK and hmmlearn
  networks      all marginals on nine Bayesian networks, beside pyAgrum
  all-networks  time and peak memory on all seventeen, each checked against a peer
  learning      batch prediction, EM and structure learning, beside pyAgrum and pgmpy

examples:
  ./dev bench > grid.md
  ./dev bench --quick -w genome,wide -o score,em
  ./dev bench sweep -w 'states-1?-*,sticky-*'
  ./dev bench networks --quick -w alarm,munin2
  MARKOVA_VECTOR_TARGET=AVX2 ./dev bench"""
_NETWORK_SUITES = ("networks", "all-networks", "learning")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Prints Markdown to standard output, and progress to standard error.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names = [*suites.SUITES, "banded", "memory", "peak", "fits", "search", "coverage"]
    names += ["compat"]
    names += ["jobs", "stream", "families", "covariates", *_NETWORK_SUITES]
    names += ["batches", "dask"]
    parser.add_argument("suite", nargs="?", default="grid", choices=names, metavar="SUITE")
    parser.add_argument("-w", "--workloads", default="*", help="names or patterns, with commas")
    parser.add_argument("-o", "--operations", default="*", help=f"of {','.join(OPERATIONS)}")
    parser.add_argument("-q", "--quick", action="store_true", help="Markova alone, unchecked")
    parser.add_argument("--scale", type=float, default=1.0, help="multiply the amount of data")
    parser.add_argument("--seconds", type=float, help="how long to repeat each contender")
    return parser


def _select(names: list[str], patterns: str) -> list[str]:
    for pattern in patterns.split(","):
        if not any(fnmatch(name, pattern) for name in names):
            sys.exit(f"bench: {pattern!r} matches none of {', '.join(names)}")
    return [name for name in names if any(fnmatch(name, p) for p in patterns.split(","))]


def _run_network_suite(options: argparse.Namespace) -> None:
    has_peers, scale = not options.quick, options.scale
    print(report.setting(["pyagrum", "pgmpy"] if has_peers else [], scale), end="\n\n", flush=True)
    if options.suite == "networks":
        # The grid's own, unless others are asked for.
        known = public_networks.GRID if options.workloads == "*" else public_networks.ALL
        print(networks.grid_report(_select(list(known), options.workloads), has_peers, scale))
    elif options.suite == "learning":
        names = _select(list(learning.TASKS), options.workloads)
        print(learning.learning_report(names, has_peers, scale, options.seconds or 0.5))
    else:
        names = _select(list(public_networks.ALL), options.workloads)
        text, faults = all_networks.all_networks_report(names, has_peers)
        print(text)
        if faults:
            sys.exit(f"bench: {'; '.join(faults)}")


def main() -> None:
    options = _parser().parse_args()
    if options.suite in _NETWORK_SUITES:
        _run_network_suite(options)
        return
    if options.suite == "jobs":
        print(
            report.setting([] if options.quick else ["nltk", "hmmlearn"], options.scale), end="\n\n"
        )
        names = _select(list(jobs.JOBS), options.workloads)
        print(jobs.jobs_report(names, not options.quick, options.scale, options.seconds or 1.0))
        return
    if options.suite == "compat":
        print(report.setting(["scikit-learn"], options.scale), end="\n\n", flush=True)
        names = _select(compat.CASES, options.workloads)
        operations = _select(list(compat.OPERATIONS), options.operations)
        print(compat.compat_report(names, operations, options.scale, options.seconds or 0.1))
        return
    operations = _select(list(OPERATIONS), options.operations)
    has_peers = options.suite in suites.SUITES and not options.quick
    packages = ["hmmlearn", "dynamax", "jax"] if has_peers or options.suite == "fits" else []
    if options.suite == "families" and not options.quick:
        packages = ["hmmlearn"]
    if options.suite == "dask":
        packages = ["dask"]
    print(report.setting(packages, options.scale), end="\n\n", flush=True)
    seconds = options.seconds or 0.3
    if options.suite == "banded":
        print(memory.banded_report(operations, options.scale, seconds))
    elif options.suite == "memory":
        print(memory.long_report(operations, options.scale))
    elif options.suite == "batches":
        print(batches.batches_report(options.scale))
    elif options.suite == "dask":
        print(cluster.cluster_report(options.scale))
    elif options.suite == "peak":
        print(peak.share_report(options.scale, seconds))
    elif options.suite == "stream":
        names = _select(list(stream.CASES), options.workloads)
        print(stream.stream_report(names, options.scale, seconds))
    elif options.suite == "covariates":
        names = _select(list(covariates.CASES), options.workloads)
        print(covariates.covariates_report(names, operations, options.scale, seconds))
    elif options.suite == "families":
        names = _select(list(families.CASES), options.workloads)
        print(
            families.families_report(names, operations, not options.quick, options.scale, seconds)
        )
    elif options.suite == "fits":
        print(known_fits.fits_report())
    elif options.suite == "search":
        print(simulated_fits.search_report(options.scale))
    elif options.suite == "coverage":
        print(simulated_fits.coverage_report(options.scale))
    else:
        suite = suites.SUITES[options.suite]
        seconds = options.seconds or suite.seconds
        names = _select([recipe.name for recipe in suite.recipes], options.workloads)
        cells = []
        for recipe in suite.recipes:
            if recipe.name in names:
                workload = recipe.build(options.scale)
                for operation in operations:
                    peers = suite.peers if has_peers else ()
                    cells.append(compare.measure_cell(workload, operation, peers, seconds))
                    print(report.progress(cells[-1]), file=sys.stderr, flush=True)
        print(report.comparison(cells) if has_peers else report.alone(cells))
        if has_peers and any(cell.peer is None for cell in cells):
            sys.exit("bench: in some cells no peer's answer agreed with Markova's")


if __name__ == "__main__":
    main()
