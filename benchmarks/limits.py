"""A limit of the machine as a contender: `limits.py LIMIT DEVICE`. peak.cpp measures the CPU's arithmetic."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from peers import Peer, Torch, serve


class HostCopy(Peer):
    """The C library's copy on every core, into pages that are already mapped."""

    version = "memcpy"

    def __init__(self, device):
        self.threads = len(os.sched_getaffinity(0))
        self.pool = ThreadPoolExecutor(self.threads)

    def load(self, workload, arrays):
        source = np.ones(1 << 24, np.float32)
        self.work = 2 * source.nbytes
        parts = [np.array_split(array, self.threads) for array in (source.copy(), source)]
        return lambda *both: list(self.pool.map(np.copyto, *both)), parts


class DeviceCopy(Torch):
    """The driver's copy from device to device."""

    def load(self, workload, arrays):
        source = self.torch.rand(1 << 27, device=self.device)
        self.work = 2 * source.nbytes
        return source.clone().copy_, [source]


class DevicePeak(Torch):
    """cuBLAS on a large product in true f32, which is somewhat short of what the GPU's data sheet gives."""

    def load(self, workload, arrays):
        side = 8192
        self.work = 2 * side**3
        return self.torch.mm, [self.torch.rand(side, side, device=self.device)] * 2


if __name__ == "__main__":
    limit, device = sys.argv[1:]
    serve({"copy": HostCopy if device == "cpu" else DeviceCopy, "peak": DevicePeak}[limit](device))
