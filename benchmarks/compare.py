"""Times weft beside its peers on the same inputs, checks that their results agree, and reports."""

import argparse
import os
import platform
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import report
from measure import NATIVE, Bench
from results import PEERS, Run, Table
from sets import HERE, SETS

SIZES = ["tiny", "cache", "large"]
CPU_ONLY, GPU_ONLY = ["numpy", "eigen"], ["cupy"]
COMPILERS = ["inductor", "jax"]


def describe_machine(device):
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(models, platform.machine())}, {len(os.sched_getaffinity(0))} threads"


def parse_arguments():
    """`run --help` explains these. Gives them, with their defaults filled in, and the set that they choose."""
    parser = argparse.ArgumentParser(prog="benchmarks/run", usage="see --help", add_help=False, allow_abbrev=False)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--device", required=True)
    parser.add_argument("--set", choices=SETS, default="fused")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--first-call", action="store_true")
    parser.add_argument("--sizes", nargs="+", choices=SIZES)
    parser.add_argument("--peers", nargs="+", choices=PEERS)
    parser.add_argument("--workloads", nargs="+")
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    chosen = SETS[options.set](options)

    options.sizes = options.sizes or (["cache"] if options.first_call else SIZES)
    if options.rounds is None:
        options.rounds = 1 if options.first_call else chosen.rounds
    if options.rounds < 1:
        parser.error("--rounds takes a positive number")
    known = list(chosen.operations("tiny"))
    options.workloads = options.workloads or known
    if unknown := [name for name in options.workloads if name not in known]:
        parser.error(f"no workload is called {unknown[0]}: choose from {', '.join(known)}")
    usable = [peer for peer in chosen.peers if peer not in (GPU_ONLY if options.device == "cpu" else CPU_ONLY)]
    usable = [peer for peer in usable if peer in COMPILERS or not options.first_call]
    options.peers = list(dict.fromkeys(options.peers or usable))
    if not usable or not set(options.peers) <= set(usable):
        parser.error(f"the peers for this measurement are: {', '.join(usable) or 'none'}")
    options.save = options.save or options.build / "results" / f"{options.set}{'-first-call' * options.first_call}.json"
    if options.save.suffix != ".json":
        parser.error("--save takes a name that ends in .json")
    options.save.parent.mkdir(parents=True, exist_ok=True)
    return options, chosen


def build_native(options, names):
    """Builds those of these contenders that are programs of their own, which no other build makes."""
    targets = [f"weft_{name}" for name in names if name in NATIVE and options.device == "cpu"]
    if "weft_eigen" in targets:
        subprocess.run([HERE.parent / "scripts/setup", "--eigen"], stdout=sys.stderr, check=True)
        subprocess.run(["cmake", "--log-level=warning", options.build], stdout=sys.stderr, check=True)
    if targets:
        subprocess.run(["cmake", "--build", options.build, "--target", *targets], stdout=sys.stderr, check=True)


def warm_tables(bench, contenders):
    """Yields each table, with what will measure its rows."""
    options = bench.options
    for size in options.sizes:
        table = Table(size.capitalize(), bench.set.interfaces, options.peers,
                      eigen_apart=size == "tiny" and "eigen" in options.peers and len(options.peers) > 1,
                      shows_limits=size == "large" and bench.set.shows_limits)
        yield table, bench.warm_calls(size, contenders, table.shows_limits)


def first_call_tables(bench, contenders):
    for size in bench.options.sizes:
        both = bench.first_calls(size, [contender.name for contender in contenders])
        for title, rows in zip(["first formula in a process", "a later formula"], both):
            yield Table(f"{size.capitalize()}, {title}", bench.set.interfaces, bench.options.peers, unit="ms"), rows


def describe_method(options):
    if options.first_call:
        call, samples = "a first call with an empty cache, after the imports", "new processes"
    else:
        call, samples = "a warm call that allocates its results", "batches"
    method = f"Each time is {call}: the median over {samples}, {options.rounds} for each."
    return method + f" The seed is {options.seed}." * (options.set == "drawn")


def main():
    options, chosen = parse_arguments()
    build_native(options, options.peers + ["peak"] * chosen.shows_limits)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinds, and so leaves no stopped process behind
    with tempfile.TemporaryDirectory(prefix="weft-benchmark-") as folder:
        bench = Bench(options, chosen, Path(folder))
        with bench.started(chosen.interfaces + options.peers) as contenders:
            versions = list(dict.fromkeys(contender.ask("version") for contender in contenders))
            run = Run(describe_machine(options.device), versions, describe_method(options))
            report.print_preface(run)
            for table, rows in (first_call_tables if options.first_call else warm_tables)(bench, contenders):
                report.print_table(table, rows)
                run.tables.append(table)
                run.save(options.save)
    report.conclude(run, options.save)


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"benchmarks/run: {error}")
