"""Times weft beside its peers on the same inputs, checks that their results agree, and prints Markdown tables."""

import argparse
import contextlib
import math
import os
import platform
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contender import Contender

SIZES = ["tiny", "cache", "large"]
PEERS = {"numpy": "NumPy", "torch": "PyTorch", "inductor": "torch.compile", "jax": "JAX"}
MODES = {"jit": "weft jit", "plain": "weft plain"}
# For each set, the peers that can run it, and the batches that are timed by default.
SETS = {"fused": (list(PEERS), 7), "products": (list(PEERS), 7), "functions": (["numpy", "torch"], 3)}
# The relative difference that rounding can explain, by the bytes in a real.
TOLERANCES = {2: 2e-3, 4: 1e-4, 8: 1e-12}

# Makes glibc copy with streaming stores, however small each thread's share is.
STREAMING_COPY = {"GLIBC_TUNABLES": "glibc.cpu.x86_non_temporal_threshold=0x10000"}


@dataclass
class Row:
    workload: str
    seconds: dict[str, float]  # for each contender, the median call
    bytes_moved: int  # each input read once, and each result written once
    bytes_copied: int  # by the "copy" contender, counted in the same way
    disagreements: list[str]

    def speedup(self, mode):
        """Over the fastest peer; NaN if none has this workload."""
        best = min((seconds for name, seconds in self.seconds.items() if name in PEERS), default=math.nan)
        return best / self.seconds[mode]

    def copy_bandwidth(self):
        return self.bytes_copied / self.seconds["copy"]


def take_arrays(folder, stem):
    """Maps the files, and removes their names so that the next contender starts from none."""
    paths = sorted(folder.glob(f"{stem}*.npy"))
    arrays = [np.load(path, mmap_mode="r") for path in paths]
    for path in paths:
        path.unlink()
    return arrays


def disagreement(ours, theirs, is_random):
    """How two lists of results differ by more than rounding can explain, or None."""
    if [a.shape for a in ours] != [b.shape for b in theirs]:
        return f"shapes {[b.shape for b in theirs]} against {[a.shape for a in ours]}"
    for a, b in zip(ours, theirs):
        if is_random:
            continue
        if a.dtype.kind in "biuV":
            # Rounding may break a near tie either way. bf16 is compared by its bits.
            wrong, allowed = np.count_nonzero(a != b), a.size // 10_000
        elif a.dtype != b.dtype:
            return f"dtype {b.dtype} against {a.dtype}"
        else:
            tolerance = TOLERANCES[a.real.itemsize]
            wrong, allowed = np.count_nonzero(~np.isclose(b, a, rtol=tolerance, atol=tolerance * np.abs(a).mean(dtype=float))), 0
        if wrong > allowed:
            return f"{wrong} of {a.size} values"
    return None


def measure(workload, size, contenders, folder, rounds):
    """The first contender gives the inputs, and the results that the others must match."""
    expected, disagreements = None, []
    for contender in list(contenders):
        if contender.ask("load", workload, size) == "absent":
            contenders.remove(contender)
            continue
        if expected is None:
            contender.ask("save_inputs")
        if contender.name == "copy":
            continue
        contender.ask("save_results")
        results = take_arrays(folder, "result")
        if expected is None:
            expected = results
        elif difference := disagreement(expected, results, workload.startswith("random_")):
            disagreements.append(f"{workload}, {size}: {contender.name} differs from weft in {difference}")
    inputs = take_arrays(folder, "input")
    os.sync()  # or the kernel would be writing those files out during the timing

    # Contenders take turns, so that whatever else the machine is doing weighs on them all alike.
    calls = {contender: contender.calls_per_batch() for contender in contenders}
    samples = [{each.name: each.seconds_per_call(calls[each]) for each in contenders} for _ in range(rounds)]
    seconds = {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}
    return Row(workload, seconds, sum(array.nbytes for array in inputs + expected), 2 * inputs[0].nbytes, disagreements)


def print_cells(cells):
    print("|", " | ".join(cells), "|", flush=True)


def format_time(seconds, best):
    microseconds = seconds * 1e6
    text = f"{microseconds:,.{2 if microseconds < 10 else 1 if microseconds < 100 else 0}f}"
    return f"**{text}**" if best else text


def print_table(size, rows, peers, shows_share):
    """Prints each row as it is measured, and returns them all."""
    names = [*MODES, *peers]
    print(f"\n### {size.capitalize()}\n")
    titles = [f"{(MODES | PEERS)[name]}, µs" for name in names] + [f"Best peer / {mode}" for mode in MODES]
    titles += ["jit, share of copy bandwidth"] * shows_share
    print_cells(["Workload", *titles])
    print_cells(["---"] + ["--:"] * len(titles))
    done = []
    for row in rows:
        best = min((name for name in names if name in row.seconds), key=row.seconds.get)
        cells = [row.workload + " (**results differ**)" * bool(row.disagreements)]
        cells += [format_time(row.seconds[name], name == best) if name in row.seconds else "" for name in names]
        cells += [f"{row.speedup(mode):.2f}×" for mode in MODES]
        if "copy" in row.seconds:
            cells.append(f"{row.bytes_moved / row.seconds['jit'] / row.copy_bandwidth():.0%}")
        print_cells(cells + [""] * (1 + len(titles) - len(cells)))
        done.append(row)
    compared = [row for row in done if PEERS.keys() & row.seconds] or done
    means = [f"{statistics.geometric_mean(row.speedup(mode) for row in compared):.2f}×" for mode in MODES]
    print_cells(["Geometric mean"] + [""] * len(names) + means + [""] * shows_share)
    if copies := [row.copy_bandwidth() for row in done if "copy" in row.seconds]:
        print(f"\nCopy bandwidth, reads plus writes: a median of {statistics.median(copies) / 1e9:.1f} GB/s.")
    return done


def describe_machine(device):
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    return f"{model}, {len(os.sched_getaffinity(0))} threads"


def parse_arguments():
    """`run --help` explains these."""
    parser = argparse.ArgumentParser(prog="benchmarks/run", usage="see --help", add_help=False, allow_abbrev=False)
    parser.add_argument("--program", type=os.path.abspath, required=True)
    parser.add_argument("--device", required=True)
    parser.add_argument("--set", choices=SETS, default="fused")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--peers", nargs="+", choices=PEERS)
    parser.add_argument("--workloads", nargs="+")
    parser.add_argument("--rounds", type=int)
    options = parser.parse_args()
    peers, rounds = SETS[options.set]
    options.rounds = rounds if options.rounds is None else options.rounds
    options.weft = [options.program, "--set", options.set, "--device", options.device]

    listing = subprocess.run([*options.weft, "--list"], stdout=subprocess.PIPE, text=True)
    if listing.returncode:
        sys.exit(listing.returncode)
    options.bounds = dict(line.split() for line in listing.stdout.splitlines())
    options.workloads = options.workloads or list(options.bounds)
    if unknown := [name for name in options.workloads if name not in options.bounds]:
        parser.error(f"no workload is called {unknown[0]}: choose from {', '.join(options.bounds)}")
    usable = [peer for peer in peers if peer != "numpy" or options.device == "cpu"]
    options.peers = list(dict.fromkeys(options.peers or usable))
    if not set(options.peers) <= set(usable):
        parser.error(f"the peers for this set on this device are {', '.join(usable)}")
    if options.rounds < 1:
        parser.error("--rounds takes a positive number")
    return options


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinds, and so leaves no stopped process behind
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="weft-benchmark-")))

        def start(name, environment=None):
            script = Path(__file__).resolve().with_name("peers.py")
            peer = [sys.executable, "-B", script, name, options.device, options.set]
            weft = [*options.weft, "--serve", name]
            return stack.enter_context(Contender(name, weft if name in MODES else peer, folder, environment))

        weft, peers = list(map(start, MODES)), list(map(start, options.peers))
        copy = start("copy", STREAMING_COPY)
        copy.ask("version")  # returns once it has started, and leaves it stopped
        print(f"{describe_machine(options.device)}. {', '.join(peer.ask('version') for peer in peers)}.")
        print(f"Each time is a warm call that allocates its results: the median of {options.rounds} batches.")

        def shows_share(size):
            return size == "large" and options.set == "fused"

        def rows(size):
            for workload in options.workloads:
                at_limit = shows_share(size) and options.bounds[workload] == "memory"
                yield measure(workload, size, weft + peers + [copy] * at_limit, folder, options.rounds)

        done = [row for size in options.sizes for row in print_table(size, rows(size), options.peers, shows_share(size))]
    if disagreements := [text for row in done for text in row.disagreements]:
        sys.exit("\n".join(disagreements))
    print("\nAll results agree.")


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(f"benchmarks/run: {error}")
