"""One peer as a contender: `peers.py PEER DEVICE SET` answers the requests that contender.py describes."""

import functools
import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import formulas
import functions
import products
from contender import BF16

EPSILON = 1e-5


class Peer:
    """How to drive a library. Its other attributes are the vocabulary of formulas.py."""

    sparse = None

    def adopt(self, module, names):
        for name in names.split():
            setattr(self, name, getattr(module, name))

    def load(self, workload, arrays):
        """The function to time, and its arguments. The function is None if the library has no such thing."""
        if self.set == "fused":
            return functools.partial(getattr(formulas, workload), self), arrays
        if self.set == "products":
            return products.find(workload, self, arrays)
        function, axis = functions.find(workload, self.library, self.exceptions())
        return function, arrays + axis

    def repeat(self, function, arguments, calls):
        """Returns once all the calls have finished."""
        for _ in range(calls):
            function(*arguments)

    def to_numpy(self, result):
        return np.asarray(result)

    def affine(self, x, w, bias):
        return x @ w + bias

    def attention(self, q, k, v):
        return self.softmax(q @ k.swapaxes(1, 2) * 0.125, 2) @ v

    def gelu(self, h):
        return 0.5 * h * (1 + self.tanh(0.7978845608028654 * (h + 0.044715 * h * h * h)))

    def layer_norm(self, x, gain, bias):
        centred = x - x.mean(1, keepdims=True)
        return centred / self.sqrt((centred * centred).mean(1, keepdims=True) + EPSILON) * gain + bias


class NumPy(Peer):
    """SciPy's softmax and logsumexp check their arguments and make temporaries that these versions do without."""

    library, exceptions = np, functions.for_numpy

    def __init__(self, device):
        import scipy.special

        self.version = f"NumPy {np.__version__}"
        self.adopt(np, "abs sqrt exp log tanh var")
        self.erf = scipy.special.erf

    def load(self, workload, arrays):
        too_slow = self.set == "products" and arrays[0].dtype == np.float16  # no BLAS: seconds for each call
        return (None, arrays) if arrays[0].dtype == BF16 or too_slow else super().load(workload, arrays)

    def sparse(self, values, indices, offsets):
        from scipy.sparse import csr_array

        matrix = csr_array((values, indices, offsets), shape=[len(offsets) - 1] * 2)
        return matrix, matrix.T

    def sigmoid(self, x):
        return 1 / (1 + np.exp(-x))

    def relu(self, x):
        return np.maximum(x, 0)

    def softmax(self, x, axis):
        e = x - x.max(axis, keepdims=True)
        np.exp(e, out=e)
        e /= e.sum(axis, keepdims=True)
        return e

    def logsumexp(self, x, axis):
        peak = x.max(axis, keepdims=True)
        e = x - peak
        return peak.squeeze(axis) + np.log(np.exp(e, out=e).sum(axis))


class Torch(Peer):
    exceptions = functions.for_torch

    def __init__(self, device):
        import torch

        if device != "cpu":
            torch.cuda.set_device(torch.device(device).index or 0)
        torch.set_grad_enabled(False)
        self.library = self.torch = torch
        self.device, self.version = device, f"PyTorch {torch.__version__}"
        self.adopt(torch, "abs sqrt exp log tanh erf sigmoid softmax logsumexp")
        self.relu = torch.relu_  # only ever given a temporary
        self.var = functools.partial(torch.var, correction=0)
        self.gelu = functools.partial(torch.nn.functional.gelu, approximate="tanh")

    def affine(self, x, w, bias):
        return self.torch.addmm(bias, x, w)

    def attention(self, q, k, v):
        return self.torch.nn.functional.scaled_dot_product_attention(q[None], k[None], v[None], scale=0.125)[0]

    def sparse(self, values, indices, offsets):
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        matrix = self.torch.sparse_csr_tensor(offsets, indices, values, [len(offsets) - 1] * 2, check_invariants=True)
        return matrix, matrix.t()

    def layer_norm(self, x, gain, bias):
        return self.torch.layer_norm(x, gain.shape, gain, bias, EPSILON)

    def load(self, workload, arrays):
        if self.device != "cpu":
            self.torch.cuda.empty_cache()  # the contenders share the GPU's memory
        return super().load(workload, list(map(self.from_numpy, arrays)))

    def repeat(self, function, arguments, calls):
        super().repeat(function, arguments, calls)
        if self.device != "cpu":
            self.torch.cuda.synchronize()

    def from_numpy(self, array):
        if array.dtype == BF16:
            return self.from_numpy(array.view(np.int16)).view(self.torch.bfloat16)
        return self.torch.tensor(array, device=self.device)

    def to_numpy(self, result):
        if result.dtype == self.torch.bfloat16:
            return self.to_numpy(result.view(self.torch.int16)).view(BF16)
        return result.cpu().numpy()


class Inductor(Torch):
    sparse = None

    def __init__(self, device):
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # no pool of processes, which could run out of turn
        super().__init__(device)
        self.version = f"torch.compile {self.torch.__version__}"
        if device == "cpu":
            from torch._inductor.cpu_vec_isa import pick_vec_isa

            isa = pick_vec_isa()
            if not isa:
                sys.exit("Inductor finds no vector instructions that its C++ compiler can use: it would be a weak peer")
            self.version += f" ({isa})"

    def load(self, workload, arrays):
        function, arguments = super().load(workload, arrays)
        if function is None:
            return None, arguments
        self.torch.compiler.reset()
        return self.torch.compile(lambda *inputs: function(*inputs), dynamic=False, fullgraph=True), arguments


class Jax(Peer):
    def __init__(self, device):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the contenders share the GPU's memory
        import jax
        import jax.scipy.special

        jax.config.update("jax_default_matmul_precision", "highest")  # true f32, like the others
        jax.config.update("jax_cpu_enable_async_dispatch", False)  # no hand-over to another thread at each call
        platform, _, index = device.partition(":")
        self.jax, self.device, self.version = jax, jax.devices(platform)[int(index or 0)], f"JAX {jax.__version__}"
        self.adopt(jax.numpy, "abs sqrt exp log tanh var")
        self.adopt(jax.nn, "sigmoid relu gelu softmax logsumexp")
        self.erf = jax.scipy.special.erf

    def load(self, workload, arrays):
        self.jax.config.update("jax_enable_x64", arrays[0].dtype == np.float64)
        function, arguments = super().load(workload, [self.jax.device_put(array, self.device) for array in arrays])
        return function and self.jax.jit(function), arguments

    def repeat(self, function, arguments, calls):
        super().repeat(function, arguments, calls - 1)
        self.jax.block_until_ready(function(*arguments))


class HostCopy(Peer):
    """The memory's limit: the C library's copy on every core, into pages that are already mapped."""

    version = "memcpy"

    def __init__(self, device):
        self.threads = len(os.sched_getaffinity(0))
        self.pool = ThreadPoolExecutor(self.threads)

    def load(self, workload, arrays):
        source = arrays[0].ravel()
        parts = [np.array_split(array, self.threads) for array in (source.copy(), source)]
        return lambda *both: list(self.pool.map(np.copyto, *both)), parts


class DeviceCopy(Torch):
    """The memory's limit: the driver's copy from device to device."""

    def load(self, workload, arrays):
        _, (source,) = super().load(workload, arrays[:1])
        return source.clone().copy_, [source]


def serve(peer):
    # Libraries print now and then, so replies get standard output to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    function = arguments = None
    for line in sys.stdin:
        reply = ""
        match line.split():
            case ["version"]:
                reply = peer.version
            case ["load", workload, _]:
                function = arguments = None
                function, arguments = peer.load(workload, [np.load(path) for path in sorted(Path().glob("input*.npy"))])
                reply = "" if function else "absent"
            case ["save_results"]:
                results = function(*arguments)
                for i, result in enumerate(results if isinstance(results, tuple) else [results]):
                    np.save(f"result{i}.npy", peer.to_numpy(result))
            case ["time", calls]:
                peer.repeat(function, arguments, 1)
                start = time.perf_counter()
                peer.repeat(function, arguments, int(calls))
                reply = time.perf_counter() - start
            case _:
                sys.exit(f"unexpected request {line!r}")
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    name, device, Peer.set = sys.argv[1:]
    copy = HostCopy if device == "cpu" else DeviceCopy
    serve({"numpy": NumPy, "torch": Torch, "inductor": Inductor, "jax": Jax, "copy": copy}[name](device))
