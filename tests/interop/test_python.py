"""DLPack against NumPy, and against PyTorch if this Python has it, through the C interface and its example."""
import gc
import importlib.util
import itertools
import resource
import subprocess
import sys
import unittest
import weakref
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "examples"), str(ROOT / "tests/program")]
from from_python import Formula
from support import ensure_numpy

ensure_numpy()
import numpy as np

torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()


class Exchange:
    """What must hold for each library. `native` gives its array over the memory of NumPy's."""

    def test_every_dtype(self):
        flipped = Formula(self.library, "x[::-1]", "x")
        for dtype in DTYPES:
            values = (np.arange(-2, 3) * (1 + 2j if "complex" in dtype else 1)).astype(dtype)
            np.testing.assert_array_equal(np.from_dlpack(flipped(self.native(values))), values[::-1], strict=True)

    def test_every_layout(self):
        twice = Formula(self.library, "x * 2", "x")
        cube = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
        views = [cube[1:, ::2, 1::3].transpose(order) for order in itertools.permutations(range(3))]
        for view in views + [cube[1, 2, 3, ...], cube[:, :0]]:
            np.testing.assert_array_equal(np.from_dlpack(twice(self.native(view))), view * 2, strict=True)

    def test_nothing_is_copied_in_either_direction(self):
        memory = np.arange(6.0).reshape(2, 3)
        column = self.native(memory)[:, 1]
        result = Formula(self.library, "x + 10", "x")(column, out=column)
        self.assertEqual(memory.tolist(), [[0, 11, 2], [3, 14, 5]])
        result[0] = -1
        self.assertEqual(memory[0, 1], -1)

    def test_memory_is_held_for_as_long_as_it_is_used(self):
        memory = np.ones(3)
        watcher = weakref.ref(memory)
        result = Formula(self.library, "x + 1", "x")(self.native(memory), out=self.native(memory))
        del memory
        gc.collect()
        self.assertIsNotNone(watcher())
        self.assertEqual(result.tolist(), [2, 2, 2])
        del result
        self.assertIsNone(watcher())

    def test_results_are_given_back(self):
        outer = Formula(self.library, "x[:, None] * x", "x")
        x = self.native(np.ones(1024))
        outer(x)
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        before = peak()
        for _ in range(50):
            self.assertEqual(outer(x)[-1, -1], 1)
        self.assertLess(peak() - before, 10 * 8 * 1024 * 1024)

    def test_an_error_has_its_message_and_gives_the_arguments_back(self):
        memory = np.ones(3)
        watcher = weakref.ref(memory)
        with self.assertRaisesRegex(ValueError, r"shapes \(3,\) and \(2,\) do not broadcast"):
            Formula(self.library, "x + y", "x", "y")(self.native(memory), self.native(np.ones(2)))
        del memory
        gc.collect()
        self.assertIsNone(watcher())


class NumPy(Exchange, unittest.TestCase):
    library = np
    native = staticmethod(np.asarray)

    def test_backward_broadcast_and_read_only_views(self):
        add = Formula(np, "x + y", "x", "y")
        backward, broadcast = np.arange(6.0).reshape(2, 3)[::-1, ::-1], np.broadcast_to(np.arange(3.0), (2, 3))
        np.testing.assert_array_equal(add(backward, broadcast), backward + broadcast)
        backward.flags.writeable = False
        with self.assertRaisesRegex(ValueError, "read-only"):
            add(broadcast, broadcast, out=backward)

    def test_the_example(self):
        printed = subprocess.check_output([sys.executable, "-B", ROOT / "examples/from_python.py"], text=True)
        self.assertEqual(printed, "[5. 2.]\n")


@unittest.skipUnless(torch, "this Python has no PyTorch")
class PyTorch(Exchange, unittest.TestCase):
    library = torch
    native = staticmethod(lambda array: torch.from_numpy(array))

    def test_bfloat16(self):
        x = torch.linspace(-3, 3, 100, dtype=torch.bfloat16)
        self.assertTrue(torch.equal(Formula(torch, "x * x + x", "x")(x), x * x + x))

    def test_products_beside_its_own_blas_and_threads(self):
        x = torch.arange(300 * 300.0, dtype=torch.float64).reshape(300, 300) % 7
        for _ in range(2):
            self.assertTrue(torch.equal(Formula(torch, "x @ y", "x", "y")(x, x.numpy().T), x @ x.T))


if __name__ == "__main__":
    unittest.main()
