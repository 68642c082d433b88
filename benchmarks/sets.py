"""The sets of workloads: who can run each, and how a workload's files get into the contenders' folder."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import drawn
from contender import BF16

HERE = Path(__file__).resolve().parent


class Fused:
    """The 21 formulas, whose inputs weft_workloads makes. The other sets say how they differ."""

    interfaces = ["jit", "plain", "script"]
    peers = ["numpy", "torch", "inductor", "jax", "cupy", "eigen"]
    # These time several ways as they load a workload, and so load it alone.
    choosers = ["cupy"]
    scripts = ["formulas.py"]
    rounds = 7
    shows_limits = True
    # The relative difference that rounding can explain.
    tolerances = {np.dtype(BF16): 0, np.dtype("f2"): 2e-3, np.dtype("f4"): 1e-4, np.dtype("f8"): 1e-12}

    def __init__(self, options):
        self.options = options

    def weft_command(self, *request):
        options = self.options
        return [options.build / "bin/weft_workloads", "--set", options.set, "--device", options.device, *request]

    def ask_weft(self, size, *request, folder=None):
        answer = subprocess.run(self.weft_command("--size", size, *request), cwd=folder, stdout=subprocess.PIPE)
        if answer.returncode:
            sys.exit(answer.returncode)  # it has said why
        return answer.stdout.decode()

    def operations(self, size):
        """For each workload, the operations on reals in one call, or 0 if they cannot be what limits it."""
        return {name: float(count) for name, count in map(str.split, self.ask_weft(size, "--list").splitlines())}

    def arguments(self, workload):
        return "inputs"

    def write(self, workload, size, folder):
        """Returns what a reader needs to know of the workload beyond its name. A name is `function[.variant]`."""
        self.ask_weft(size, "--save-inputs", workload, folder=folder)
        call = f"workload, arguments = {workload.partition('.')[0]}, {self.arguments(workload)}\n"
        (folder / "workload.py").write_text("".join((HERE / name).read_text() for name in self.scripts) + call)
        return ""


class Half(Fused):
    peers = ["numpy", "torch", "inductor", "jax", "cupy"]
    # Some libraries round each step of a formula, and others only the result.
    tolerances = {np.dtype(BF16): 8 * 2.0**-7, np.dtype("f2"): 8 * 2.0**-10}


class Products(Fused):
    peers = ["numpy", "torch", "inductor", "jax"]
    scripts = ["formulas.py", "products.py"]
    shows_limits = False

    def arguments(self, workload):
        is_sparse = workload.endswith((".uniform", ".power_law"))
        return "list(sparse(*inputs[:3])) + inputs[3:]" if is_sparse else "inputs"


class Training(Fused):
    peers = ["torch", "inductor", "jax"]
    choosers = ["inductor", "jax"]
    scripts = ["training.py"]
    shows_limits = False
    # Rounding may put a hidden unit on either side of its kink.
    tolerances = {np.dtype("f4"): 2e-3}


class Functions(Fused):
    interfaces = ["jit", "plain"]
    peers = ["numpy", "torch"]
    scripts = []
    rounds = 3
    shows_limits = False


class Drawn(Fused):
    interfaces = ["formula", "script"]
    peers = Half.peers
    rounds = 5
    shows_limits = False
    # NumPy adds up a column in order, and there may be millions of rows. An f64 result may have f32 steps.
    tolerances = dict.fromkeys(map(np.dtype, ["f2", "f4", "f8"]), 2e-3)

    def operations(self, size):
        return dict.fromkeys(drawn.NAMES, 0)

    def write(self, workload, size, folder):
        case = drawn.draw(workload, size, self.options.seed, self.options.device)
        for i, array in enumerate(case.arrays()):
            np.save(folder / f"input{i}.npy", array)
        (folder / "formula.txt").write_text(case.formula)
        function = f"lambda {', '.join(case.inputs)}: {case.formula}"
        (folder / "workload.py").write_text(f"workload, arguments = {function}, inputs\n")
        return str(case)


SETS = {"fused": Fused, "half": Half, "drawn": Drawn, "products": Products, "functions": Functions,
        "training": Training}
