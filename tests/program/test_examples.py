"""Runs each example on WEFT_TEST_DEVICE, and checks its result against a figure that weft had no part in."""
import math
import re
import struct
import subprocess
import sys
import unittest

from support import BUILD, DEVICE, EMULATED, ROOT, SKIPPED, ProgramTest


def numbers(pattern, text):
    """The numbers at each # in the pattern, for each match."""
    matches = re.finditer(pattern.replace("#", r" *(-?[\d.]+(?:e[-+]\d+)?)"), text)
    found = [list(map(float, match.groups())) for match in matches]
    assert found, f"no {pattern!r} in:\n{text}"
    return found


class Scripts(ProgramTest):
    def example(self, name, *arguments, **options):
        return self.weft("--device", DEVICE, "run", ROOT / f"examples/{name}.weft", *arguments, **options).stdout

    def test_tour(self):
        text = self.example("tour")
        for part in "means: [4. ", "pi is about 3.1416", "rows sum to 1: True", "1 kernel on the", "__global__":
            self.assertIn(part, text)

    @unittest.skipIf(EMULATED, "takes too long on the shim")
    def test_kmeans_of_the_digits(self):
        text = self.example("kmeans")
        # The same algorithm in NumPy and float64 finds 1,165,150, with a purity of 79.2%. Other good minima lie near.
        self.assertTrue(1_165_000 < numbers("inertia#", text)[0][0] < 1_166_000)
        self.assertGreater(numbers("purity#%", text)[0][0], 78)

    def test_kmeans_of_a_file(self):
        text = self.example("kmeans", self.write("points.csv", "x;y\n0;0\n0;1\n9;9\n9;11\n"), 2)
        self.assertIn("4 points, 2 features, 2 clusters\ninertia 2.5,", text)
        self.assertEqual(sorted(numbers(r"\[# +# *\]", text)), [[0, 0.5], [9, 10]])

    @unittest.skipIf(EMULATED, "takes too long on the shim")
    def test_digits(self):
        text = self.example("digits")
        losses = [loss for _, loss in numbers("epoch# of 30, loss#", text)]
        self.assertTrue(len(losses) == 30 and losses[0] < math.log(10) and losses[-1] < 0.05)
        self.assertIn("┤", text, "the plot")
        self.assertGreaterEqual(numbers("accuracy#% on 360 held-out rows", text)[0][0], 95)

    def test_black_scholes(self):
        rows = numbers(r"\n# # # \+-#", self.example("black_scholes", 20_000 if EMULATED else 1_000_000))
        self.assertEqual([row[1] for row in rows], [24.5888, 16.6994, 10.4506, 6.0401, 3.2475])
        for _, exact, estimate, error in rows:
            self.assertLess(abs(estimate - exact), 4 * error)
            self.assertLess(error, 0.15)

    def test_mandelbrot(self):
        def stays(c, z=0):
            return all(abs(z := z * z + c) < 16 for _ in range(300))

        pixel = 3.6 / 60
        area = pixel**2 * sum(stays(complex(x * pixel - 2.4, 1.2 - y * pixel)) for x in range(60) for y in range(40))
        self.assertIn(f"area about {area:.3f}", self.example("mandelbrot", 60))
        png = (self.home / "mandelbrot.png").read_bytes()
        self.assertEqual((png[:4], struct.unpack(">II", png[16:24])), (b"\x89PNG", (60, 40)))

    def test_heat(self):
        kept = numbers("kept#", self.example("heat", 50))[0][0]
        self.assertAlmostEqual(kept, math.exp(-2 * math.pi**2 * 0.002), delta=1e-4)

    def test_nbody(self):
        first, *_, last = numbers(r"\n# # # #", self.example("nbody", 40, 100))
        self.assertGreater(last[1], 0.01, "the bodies have started to fall")
        self.assertAlmostEqual(first[3], last[3], delta=1e-4 * abs(first[3]))

    def test_attention(self):
        text = self.example("attention", 12, 16)
        self.assertIn("tokens that depend on the last: 1\n", text)
        # The same inputs, through PyTorch's layer_norm and scaled_dot_product_attention.
        for got, expected in zip(numbers(r"becomes \[# # # #", text)[0], [-2.04222, -1.63804, -2.17187, -2.26771]):
            self.assertAlmostEqual(got, expected, delta=1e-4)

    def test_pagerank(self):
        links = [(1, 2), (2, 1), (3, 0), (3, 1), (4, 1), (4, 3), (4, 5), (5, 1), (5, 4), (6, 1), (6, 4), (7, 4)]
        targets = [[to for origin, to in links if origin == page] or range(8) for page in range(8)]
        rank = [1 / 8] * 8
        for _ in range(200):
            rank = [0.15 / 8 + sum(0.85 * r / len(t) for r, t in zip(rank, targets) if page in t) for page in range(8)]
        text = self.example("pagerank", self.write("links.csv", "".join(f"{a},{b}\n" for a, b in links)))
        for page, share in numbers("page# #%", text):
            self.assertAlmostEqual(share, 100 * rank[int(page)], delta=0.006)
        self.assertIn("sum to 1.000000\npage 1 ", text)

    @unittest.skipIf(EMULATED, "takes too long on the shim")
    def test_pagerank_of_a_random_web(self):
        self.assertIn("sum to 1.000000\npage 0 ", self.example("pagerank"))


class Programs(ProgramTest):
    def example(self, name, *arguments, **options):
        return self.start(name, "--device", DEVICE, *arguments, **options)

    def test_own_buffers(self):
        dropped, dead, thrown, bounced = numbers("height#, speed#", self.example("own_buffers").stdout)
        for got, expected in zip(dropped + dead + thrown, [20 - 4.905, -9.81, 0, 0, 10 - 4.905, 0.19]):
            self.assertAlmostEqual(got, expected, delta=1e-3)
        self.assertAlmostEqual(bounced[0], 0.81 * 1.25, delta=0.05)

    def test_user_formula(self):
        self.assertIn("= [ 20.  68. 120.]", self.example("user_formula").stdout)
        self.assertIn("= 39", self.example("user_formula", "sum(qty)").stdout)
        self.assertRegex(self.example("user_formula", "2 * prise", status=1).stderr, r":1:5: .*price")
        self.assertIn("load", self.example("user_formula", "load('notes.csv')", status=1).stderr)

    def test_warm_start(self):
        cold, warm = (self.example("warm_start", "kept", rows).stdout for rows in (200, 208))
        self.assertAlmostEqual(numbers("scores:#", warm)[0][0], math.log(1000), places=4)
        [[compiled, loaded]] = numbers("# kernels compiled, and#", cold)
        self.assertTrue(compiled > 0 and loaded == 0)
        self.assertEqual(numbers("# kernels compiled, and#", warm), [[0, compiled]])


if __name__ == "__main__":
    if DEVICE != "cpu" and not EMULATED and b"GPU 0" not in subprocess.check_output([BUILD / "bin/weft", "info"]):
        sys.exit(SKIPPED)
    unittest.main()
