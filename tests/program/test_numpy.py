"""Runs the scripts in shared/, and seeded ones, under both weft and NumPy 2, and compares them statement by statement.

As at a prompt, an expression shows its repr, so the values, dtypes, shapes and layout of the text must all be equal.
Only what is passed to `close` may differ, and by no more than rounding.
"""
import ast
import contextlib
import io
import random
import re
import subprocess
import unittest
import warnings
from pathlib import Path

from support import BUILD, DEVICE, ProgramTest, ensure_numpy

SCRIPTS = Path(__file__).parent / "shared"
PRELUDE = """
def close(x):
    x = asarray(x)
    print("~", x.dtype, x.shape, x.reshape(-1).tolist())
"""
TOLERANCES = {"float16": 4e-3, "float32": 2e-6, "complex64": 2e-6, "float64": 1e-13, "complex128": 1e-13}
REFUSED = "(refused)"


def under_numpy(statements):
    scope = {}
    exec("from numpy import *\nimport numpy as np", scope)
    with warnings.catch_warnings(), np.printoptions():
        warnings.simplefilter("ignore")
        for statement in statements:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                try:
                    exec(compile(statement + "\n", "<script>", "single"), scope)
                except Exception as error:
                    print(REFUSED, error)
            yield output.getvalue()


def agree(got, expected):
    if REFUSED in expected:
        return re.match(r"<stdin>:\d+:\d+: (?!internal)", got) is not None
    if not (got.startswith("~") and expected.startswith("~")):
        return got == expected
    (header, _, values), (right_header, _, right_values) = got.partition("["), expected.partition("[")
    values, right_values = ([complex(each) for each in text[:-2].split(",") if each] for text in (values, right_values))
    tolerance = TOLERANCES.get(header.split()[1], 0)
    return header == right_header and np.allclose(values, right_values, tolerance, tolerance, equal_nan=True)


class Differential(ProgramTest):
    def compare(self, script, refusals=False):
        """A statement that NumPy refuses is a mistake in the script, unless `refusals` allows those."""
        script = PRELUDE + script
        lines = script.splitlines()
        statements = ["\n".join(filter(str.strip, lines[node.lineno - 1:node.end_lineno]))
                      for node in ast.parse(script).body]
        typed = "".join(f"{statement}\n\nprint('<next>')\n" for statement in statements)
        output = subprocess.check_output([BUILD / "bin/weft", "--device", DEVICE, "repl"], input=typed, cwd=self.home,
                                         stderr=subprocess.STDOUT, encoding="utf-8", env=self.environment)
        with contextlib.chdir(self.home):
            results = list(zip(statements, output.split("<next>\n")[:-1], list(under_numpy(statements)), strict=True))
        faults = [f">>> {statement}\nweft:  {got}numpy: {expected}" for statement, got, expected in results
                  if not agree(got, expected) or (REFUSED in expected and not refusals)]
        if faults:
            self.fail(f"{len(faults)} of {len(results)} statements differ:\n" + "\n".join(faults[:20]))

    def test_scripts(self):
        for path in sorted(SCRIPTS.glob("*.py")):
            with self.subTest(path.name):
                self.compare(path.read_text(encoding="utf-8"), refusals=path.stem == "refusals")

    def test_operators_on_plain_numbers(self):
        draw = random.Random(1)
        operators = "+ - * / // % & | ^ < <= == != and or".split()
        atoms = ["0", "1", "2", "3", "7", "12", "True", "0.5", "2.25", "3 ** 2", "(1 << 4)", "2 ** -1"]

        def expression(depth):
            if depth == 0:
                return draw.choice(atoms)
            left, right = expression(depth - 1), expression(draw.randrange(depth))
            others = [f"({left})", f"-{left}", f"(not {left})", f"({left} if {right} else 5)"]
            return draw.choice([f"{left} {draw.choice(operators)} {right}"] * 4 + others)

        self.compare("\n".join(expression(5) for _ in range(2000)), refusals=True)

    def test_subscripts(self):
        draw = random.Random(2)

        def subscript():
            bound = lambda: draw.choice(["", "", str(draw.randint(-5, 5))])
            return draw.choice([f"{bound()}:{bound()}", f"{bound()}:{bound()}:{draw.choice([-2, -1, 2])}",
                                ":", "None", "...", str(draw.randint(-3, 3)), "[1, -1]", "array([[0], [2]])"])

        lines = ["x = arange(60).reshape(3, 4, 5)"]
        for case in range(300):
            key = ", ".join(subscript() for _ in range(draw.randint(1, 4)))
            lines += [f"x[{key}]"] if case % 5 else ["y = x.copy()", f"y[{key}] = -1", "y"]
        self.compare("\n".join(lines), refusals=True)

    def test_views_and_writes_inside_functions(self):
        """There weft puts values off and NumPy does not, which must never show."""
        draw = random.Random(4)
        name = lambda: draw.choice("abcdg")
        view = lambda: name() + draw.choice(["", "", ".T", "[::-1]", "[:, ::-1]", "[...]", ".reshape(3, 3)[:]"])
        value = lambda: draw.choice([
            view(), view(), f"{view()} + {view()}", f"{view()} * 2", f"{view()}.copy()",
            f"{view()} - sum({name()}, axis=0)", f"{name()}[1, 2] + {view()}", f"{name()}[[2, 0, 0]]",
            f"{name()} @ {view()} % 7", "ones((3, 3), int64)", f"helper({view()})"])
        statement = lambda: draw.choice([f"{draw.choice('abcd')} = {value()}"] * 3 + [
            f"{draw.choice('abcd')} += {value()}", f"{view()}[1:] = ({value()})[:2]",
            f"{view()}[0, 1] -= {name()}[2, 0]", f"{name()}[{view()} % 3 == 0] = 4",
            f"{view()}[[1, 0]] = {name()}[:2]", f"c, d = {value()}, {value()}"])
        lines = ["def helper(x):\n    x[0] += 1\n    return x.T"]
        for _ in range(120):
            body = ["c, d = a + 1, arange(9).reshape(3, 3)", *(statement() for _ in range(5)), "return a, b, c, d"]
            lines += ["def f(a, b):\n    " + "\n    ".join(body), "p, q, g = arange(27).reshape(3, 3, 3)",
                      f"results = f(p, {draw.choice(['q', 'p', 'g.T'])})",
                      "for i, each in enumerate(results): each[2, i % 3] += 100",
                      "print([each.tolist() for each in (p, q, g, *results)])"]
        self.compare("\n".join(lines))

    def test_printing(self):
        draw = np.random.default_rng(3)
        edges = [0.0, -0.0, 1e-4, 1e3, 1e6, 1e8, 1e16, 0.1, 2.5, 9.9999999999, np.nan, np.inf, -np.inf]

        def values(shape):
            x = draw.normal(size=shape)
            kinds = [np.round(10 * x, draw.integers(4)), x * 10.0 ** draw.integers(-8, 20),
                     x * 10.0 ** draw.integers(-150, 150, shape), draw.choice(draw.choice(edges, 3), shape)]
            return kinds[draw.integers(4)]

        arrays, lines = {}, ["arrays = load('arrays.npz')"]
        with warnings.catch_warnings(action="ignore"):
            for case in range(1000):
                shape = draw.choice([0, 1, 1, 2, 2, 3, 3, 5, 7, 8, 20, 40], draw.choice([0, 1, 1, 1, 2, 2, 3]))
                x = arrays[f"a{case}"] = np.array(values(shape)).astype(draw.choice(list("?bhilBHIL" + "efdFD" * 4)))
                if x.dtype.kind == "c":
                    x.imag = values(shape)
                if case > 500:
                    lines.append(f"set_printoptions(precision={draw.integers(18)}, threshold={draw.choice([5, 1000])},"
                                 f" edgeitems={draw.integers(1, 4)}, linewidth={draw.integers(5, 120)},"
                                 f" suppress={case % 2 == 0})")
                lines += [f"print(arrays['a{case}'])"] + [f"arrays['a{case}']"] * (x.ndim > 0)
        np.savez(self.home / "arrays.npz", **arrays)
        self.compare("\n".join(lines))


if __name__ == "__main__":
    ensure_numpy()
    import numpy as np

    unittest.main()
