"""Measures workloads: gives the contenders the same inputs, checks their results, and times them in turns."""

import contextlib
import dataclasses
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from contender import BF16, Contender
from results import INTERFACES, LIMITS, Row
from sets import HERE

# Makes glibc copy with streaming stores, however small each thread's share is.
STREAMING_COPY = {"GLIBC_TUNABLES": "glibc.cpu.x86_non_temporal_threshold=0x10000"}
# These have programs of their own on the CPU.
NATIVE = ["eigen", "peak"]
# Elements that one thread compares at a time.
PIECE = 1 << 20


def in_parallel(function, *items):
    """For the work that is not timed."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(function, *items))


def empty_caches(folder):
    """An environment for one contender. Inductor still finds its precompiled headers, which it keeps elsewhere."""
    variables = ["WEFT_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH"]
    return {name: f"{folder}/{name}" for name in variables} | {"JAX_ENABLE_COMPILATION_CACHE": "0"}


def take_arrays(folder, stem):
    """Maps the files, and removes their names so that the next writer starts from none."""
    paths = sorted(folder.glob(f"{stem}*.npy"))
    arrays = [np.load(path, mmap_mode="r") for path in paths]
    for path in paths:
        path.unlink()
    return arrays


def widened(array):
    if array.dtype == BF16:
        return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def count_far_apart(a, b, tolerance):
    def count(ours, theirs):
        ours, theirs = widened(ours), widened(theirs)
        return np.count_nonzero(~np.isclose(theirs, ours, rtol=tolerance, atol=tolerance * typical))

    ours, theirs = (np.array_split(array.ravel(), 1 + a.size // PIECE) for array in (a, b))
    typical = sum(in_parallel(lambda piece: np.abs(widened(piece)).sum(dtype=float), ours)) / a.size
    return sum(in_parallel(count, ours, theirs))


def disagreement(ours, theirs, tolerances, is_random):
    """How two lists of results differ by more than rounding can explain, or None."""
    if [a.shape for a in ours] != [b.shape for b in theirs]:
        return f"shapes {[b.shape for b in theirs]} against {[a.shape for a in ours]}"
    for a, b in zip(ours, theirs):
        if is_random:
            continue
        if a.dtype.kind in "biu":
            # Rounding may break a near tie either way.
            wrong, allowed = np.count_nonzero(a != b), a.size // 10_000
        elif a.dtype != b.dtype:
            return f"dtype {b.dtype} against {a.dtype}"
        else:
            wrong, allowed = count_far_apart(a, b, tolerances[a.real.dtype]), 0
        if wrong > allowed:
            return f"{wrong} of {a.size} values"
    return None


def medians(samples):
    return {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}


class Bench:
    """The contenders' folder, and what can be measured in it."""

    def __init__(self, options, workload_set, folder):
        self.options, self.set, self.folder = options, workload_set, folder

    def command(self, name):
        options = self.options
        if name in INTERFACES:
            return self.set.weft_command("--serve", name)
        if name in NATIVE and options.device == "cpu":
            return [options.build / f"bin/weft_{name}"]
        if name in LIMITS:
            return [sys.executable, "-B", HERE / "limits.py", name, options.device]
        return [sys.executable, "-B", HERE / "peers.py", name, options.device, options.set]

    @contextlib.contextmanager
    def started(self, names, environment_of=lambda name: {}):
        """Gives the contenders, once all have started and been stopped."""
        with contextlib.ExitStack() as stack:
            contenders = [stack.enter_context(Contender(name, self.command(name), self.folder, environment_of(name)))
                          for name in names]
            for contender in contenders:
                contender.ask("version")
            yield contenders

    def load(self, workload, size, contenders):
        """Gives a row with no times yet, and the contenders that have this workload."""
        row = Row(workload, {}, self.set.write(workload, size, self.folder))
        has_it = lambda contender: contender.ask("load", workload, size) != "absent"
        together = [each for each in contenders if each.name not in self.set.choosers]
        answers = dict(zip(together, in_parallel(has_it, together)))
        loaded = [each for each in contenders if (answers[each] if each in answers else has_it(each))]
        row.work["copy"] = sum(array.nbytes for array in take_arrays(self.folder, "input"))
        os.sync()  # or the kernel would be writing those files out during the timing
        return row, loaded

    def results_of(self, contender):
        contender.ask("save_results", stem := f"{contender.name}-result")
        return take_arrays(self.folder, stem)

    def check(self, row, contenders):
        """The first contender gives the results that the others must match."""
        expected, *others = in_parallel(self.results_of, contenders)
        for contender, results in zip(contenders[1:], others):
            if difference := disagreement(expected, results, self.set.tolerances, row.workload.startswith("random_")):
                row.disagreements.append(f"{contender.name} differs from weft in {difference}")
        row.work["copy"] += sum(array.nbytes for array in expected)

    def warm_calls(self, size, contenders, shows_limits):
        """Yields a row for each workload."""
        operations = self.set.operations(size)
        with self.started(LIMITS if shows_limits else [], lambda name: STREAMING_COPY) as limits:
            work = {limit.name: float(limit.ask("load", limit.name, size)) for limit in limits}
            for workload in self.options.workloads:
                row, loaded = self.load(workload, size, contenders)
                self.check(row, loaded)
                row.work["peak"] = operations[workload]
                timed = loaded + [limit for limit in limits if row.work[limit.name]]
                # Contenders take turns, so that whatever else the machine is doing weighs on them all alike.
                calls = {each: each.calls_per_batch() for each in timed}
                row.seconds = medians([{each.name: each.seconds_per_call(calls[each]) for each in timed}
                                       for _ in range(self.options.rounds)])
                row.rates = {name: work[name] / row.seconds.pop(name) for name in work if name in row.seconds}
                yield row

    def first_calls_in_turn(self, workloads, size, names):
        """A row for each workload, from one new process for each contender, with empty caches."""
        rows = []
        with tempfile.TemporaryDirectory(dir=self.folder) as cache:
            with self.started(names, lambda name: empty_caches(f"{cache}/{name}")) as contenders:
                for workload in workloads:
                    row, loaded = self.load(workload, size, contenders)
                    row.seconds = {each.name: float(each.ask("time", 1)) for each in loaded}
                    self.check(row, loaded)
                    rows.append(row)
        return rows

    def first_calls(self, size, names):
        """Two lists of rows: each workload as the first in its process, and as the second, after an unlike one."""
        every, chosen = list(self.set.operations(size)), self.options.workloads
        shift = len(every) // 3
        first, second = {}, {}
        for pair in zip(every, every[shift:] + every[:shift]):
            if set(pair) & set(chosen):
                print(f"Timing the first calls of {pair[0]} and then {pair[1]}", file=sys.stderr)
                rounds = [self.first_calls_in_turn(pair, size, names) for _ in range(self.options.rounds)]
                for found, rows in zip((first, second), zip(*rounds)):
                    seconds = medians([row.seconds for row in rows])
                    found[rows[0].workload] = dataclasses.replace(rows[0], seconds=seconds)
        return [[found[workload] for workload in chosen] for found in (first, second)]
