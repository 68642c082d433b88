"""One peer as a contender: `peers.py PEER DEVICE SET` answers the requests that contender.py describes."""

import ast
import functools
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np

import functions
import trainers
from contender import BF16

EPSILON = 1e-5
# What every library has under these names, and what each must supply in its own way.
COMMON = "abs sqrt exp log log1p sin tanh square clip maximum where amax var float16 float32 float64"
OWN = "erf sigmoid relu softmax logsumexp layer_norm astype"
# The scripts define these, and a library may have a better way.
OPTIONAL = "affine attention tanh_gelu sparse cross_entropy"
# Only the libraries that differentiate have these.
TRAINING = "value_and_grad log_softmax take_along_axis"


class Absent(Exception):
    """The library cannot run this workload."""


class Peer:
    """How to drive a library. Its other attributes are the vocabulary of the scripts."""

    work = 0

    def adopt(self, module, names):
        for name in names.split():
            setattr(self, name, getattr(module, name))

    def load(self, workload, arrays):
        """The function to time, and its arguments."""
        if self.set == "functions":
            function, axis = functions.find(workload, self.library, self.exceptions())
            if function is None:
                raise Absent
            return function, arrays + axis
        names = f"{COMMON} {OWN}".split() + [name for name in f"{OPTIONAL} {TRAINING}".split() if hasattr(self, name)]
        scope = {name: getattr(self, name) for name in names} | {"inputs": arrays, "__name__": __name__}
        script = ast.parse(Path("workload.py").read_text())
        script.body = [statement for statement in script.body if getattr(statement, "name", None) not in names]
        exec(compile(script, "workload.py", "exec"), scope)
        self.scope = scope
        return scope["workload"], scope["arguments"]

    def repeat(self, function, arguments, calls):
        """Returns once all the calls have finished."""
        for _ in range(calls):
            function(*arguments)

    def seconds(self, function, arguments, calls):
        start = time.perf_counter()
        self.repeat(function, arguments, calls)
        return time.perf_counter() - start

    def fastest(self, makers):
        """Of several ways to make a function and its arguments, the fastest, made afresh."""
        def best_time(make):
            function, arguments = make()
            calls = 1 + int(0.02 / min(self.seconds(function, arguments, 1) for _ in range(3)))
            return min(self.seconds(function, arguments, calls) for _ in range(5)) / calls

        return min(makers, key=best_time)()

    def to_numpy(self, result):
        return np.asarray(result)

    def astype(self, x, dtype):
        return x.astype(dtype)

    def no_sparse(self, *arrays):
        raise Absent

    def layer_norm(self, x, gain, bias):
        centred = x - x.mean(1, keepdims=True)
        return centred / self.sqrt((centred * centred).mean(1, keepdims=True) + EPSILON) * gain + bias


class NumPy(Peer):
    """SciPy's softmax and logsumexp check their arguments and make temporaries that these versions do without."""

    library, exceptions = np, functions.for_numpy

    def __init__(self, device):
        import scipy.special

        self.version = f"NumPy {np.__version__}"
        self.adopt(np, COMMON)
        self.erf, self.amax = scipy.special.erf, np.maximum.reduce

    def load(self, workload, arrays):
        too_slow = self.set == "products" and arrays[0].dtype == np.float16  # no BLAS: seconds for each call
        if arrays[0].dtype == BF16 or too_slow:
            raise Absent
        if arrays[0].dtype == np.float16:  # NumPy would add up in f16
            self.var = lambda x, *axis, **keywords: x.var(*axis, **keywords, dtype=np.float32).astype(x.dtype)
        else:
            self.var = self.library.ndarray.var
        return super().load(workload, list(map(self.library.asarray, arrays)))

    def sigmoid(self, x):
        return 1 / (1 + self.exp(-x))

    def relu(self, x):
        return self.maximum(x, 0)

    def softmax(self, x, axis=-1):
        e = x - x.max(axis, keepdims=True)
        self.exp(e, out=e)
        e /= e.sum(axis, keepdims=True)
        return e

    def logsumexp(self, x, axis):
        peak = x.max(axis, keepdims=True)
        e = x - peak
        return peak.squeeze(axis) + self.log(self.exp(e, out=e).sum(axis))


class CuPy(NumPy):
    """Uses `cupy.fuse` where that takes the formula, and is faster."""

    def __init__(self, device):
        import cupy
        import cupyx.scipy.special

        self.device = cupy.cuda.Device(int(device.partition(":")[2] or 0))
        self.device.use()
        self.library, self.version = cupy, f"CuPy {cupy.__version__}"
        self.adopt(cupy, COMMON)
        self.erf = cupyx.scipy.special.erf

    def load(self, workload, arrays):
        self.library.get_default_memory_pool().free_all_blocks()  # the contenders share the GPU's memory
        function, arguments = super().load(workload, arrays)
        fused = self.library.fuse(kernel_name="workload")(lambda *inputs: function(*inputs))
        try:
            fused(*arguments)
        except Exception:  # it traces only some operations, and has no one error for the others
            return function, arguments
        return min(function, fused, key=lambda each: min(self.seconds(each, arguments, 3) for _ in range(3))), arguments

    def repeat(self, function, arguments, calls):
        super().repeat(function, arguments, calls)
        self.device.synchronize()

    def to_numpy(self, result):
        return result.get()


class Torch(Peer):
    exceptions = functions.for_torch

    def __init__(self, device):
        import torch

        if device != "cpu":
            torch.cuda.set_device(torch.device(device).index or 0)
        torch.set_grad_enabled(False)
        self.library = self.torch = torch
        self.device, self.version = device, f"PyTorch {torch.__version__}"
        self.adopt(torch, f"{COMMON} erf sigmoid logsumexp")
        self.relu = torch.relu_  # only ever given a temporary
        self.cross_entropy = torch.nn.functional.cross_entropy
        self.var = functools.partial(torch.var, correction=0)
        self.tanh_gelu = functools.partial(torch.nn.functional.gelu, approximate="tanh")

    def astype(self, x, dtype):
        return x.to(dtype)

    def softmax(self, x, axis=-1):
        return x.softmax(axis)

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
        return self.prepared(*super().load(workload, list(map(self.from_numpy, arrays))))

    def prepared(self, function, arguments):
        if self.set == "training":
            return trainers.with_torch_optimiser(self.torch, self.scope["loss_of"], *arguments)
        return function, arguments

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
    sparse = Peer.no_sparse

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

    def value_and_grad(self, function):
        """Forward, backward and the update are then one graph."""
        return lambda *inputs: self.torch.func.grad_and_value(function)(*inputs)[::-1]

    def prepared(self, function, arguments):
        def compiled(**options):
            self.torch.compiler.reset()
            traced = lambda *inputs: function(*inputs)
            return self.torch.compile(traced, dynamic=False, fullgraph=True, options=options or None), arguments

        if self.set == "training":  # a step is many calls, which C++ may make faster than Python
            return self.fastest([compiled, functools.partial(compiled, cpp_wrapper=True)])
        return compiled()


class Jax(Peer):
    sparse = Peer.no_sparse

    def __init__(self, device):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the contenders share the GPU's memory
        import jax
        import jax.scipy.special

        jax.config.update("jax_default_matmul_precision", "highest")  # true f32, like the others
        jax.config.update("jax_cpu_enable_async_dispatch", False)  # no hand-over to another thread at each call
        platform, _, index = device.partition(":")
        self.jax, self.device, self.version = jax, jax.devices(platform)[int(index or 0)], f"JAX {jax.__version__}"
        self.adopt(jax.numpy, COMMON)
        self.adopt(jax.nn, "sigmoid relu softmax logsumexp log_softmax")
        self.value_and_grad, self.take_along_axis = jax.value_and_grad, jax.numpy.take_along_axis
        self.erf, self.tanh_gelu = jax.scipy.special.erf, jax.nn.gelu

    def load(self, workload, arrays):
        self.jax.config.update("jax_enable_x64", any(array.dtype == np.float64 for array in arrays))
        arrays = [array.view(self.jax.numpy.bfloat16) if array.dtype == BF16 else array for array in arrays]
        arrays = self.jax.block_until_ready(self.jax.device_put(arrays, self.device))
        function, arguments = super().load(workload, arrays)
        if self.set == "training":
            donating = functools.partial(trainers.with_donated_buffers, self.jax, function, *arguments)
            return self.fastest([donating, lambda: (self.jax.jit(function), arguments)])
        return self.jax.jit(function), arguments

    def repeat(self, function, arguments, calls):
        super().repeat(function, arguments, calls - 1)
        self.jax.block_until_ready(function(*arguments))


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
                try:
                    inputs = sorted(Path().glob("input*.npy"), key=lambda path: int(path.stem.removeprefix("input")))
                    function, arguments = peer.load(workload, list(map(np.load, inputs)))
                    reply = peer.work
                except Absent:
                    reply = "absent"
            case ["save_results", stem]:
                results = function(*arguments)
                for i, result in enumerate(results if isinstance(results, tuple) else [results]):
                    np.save(f"{stem}{i}.npy", peer.to_numpy(result))
            case ["time", calls]:
                reply = peer.seconds(function, arguments, int(calls))
            case ["time_warm", calls]:
                peer.repeat(function, arguments, 1)
                reply = peer.seconds(function, arguments, int(calls))
            case _:
                sys.exit(f"unexpected request {line!r}")
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    name, device, Peer.set = sys.argv[1:]
    serve({"numpy": NumPy, "torch": Torch, "inductor": Inductor, "jax": Jax, "cupy": CuPy}[name](device))
