"""The set drawn from a seed: formulas of the kinds that users write, on odd shapes, as text for every contender.

The formulas are tame, so that results can be checked: values stay near 1, no divisor nears 0, and only exact values
are compared. Casts are written out, since the libraries promote differently.
"""

import math
import random
from dataclasses import dataclass

import numpy as np

ELEMENTS = {"tiny": 1 << 10, "cache": 1 << 17, "large": 1 << 24}
SHORT = [2, 3, 4, 5, 7, 9, 12, 17, 24, 31]

# Each reads its operand once, since an eager peer would compute it again.
UNARY = ["tanh({})", "sigmoid({})", "abs({})", "square({})", "sin({})", "exp(-abs({}))", "log1p(abs({}))",
         "sqrt(abs({}) + 0.5)", "clip({}, -1.0, 1.5)", "(0.7 * {} + 0.2)"]
BINARY = ["({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / (1 + abs({})))", "maximum({}, {})"]
REDUCTIONS = ["{}.sum({})", "{}.sum({})", "{}.mean({})", "amax({}, {})", "var({}, {})", "sqrt(square({}).sum({}))"]
# Along the axes `{0}`, of a single input.
NORMALISATIONS = [
    "(a - a.mean({0})) / sqrt(var(a, {0}) + 0.1)",
    "a / sqrt(square(a).mean({0}) + 0.1)",
    "a / (abs(a).sum({0}) + 0.1)",
    "a / (amax(abs(a), {0}) + 0.1)",
    "a - log(exp(a).sum({0}))",
]
# How each dtype is read as f32.
CASTS = {"float16": "astype({}, float32)", "uint8": "(astype({}, float32) / 255)", "int8": "(astype({}, float32) / 64)",
         "int32": "(astype({}, float32) / 100)", "bool": "astype({}, float32)"}


@dataclass
class Case:
    formula: str
    inputs: dict[str, tuple[str, tuple[int, ...]]]  # for each name, a dtype and a shape

    def __str__(self):
        arrays = (f"{name}: {dtype}{list(shape)}" for name, (dtype, shape) in self.inputs.items())
        return f"`{self.formula}` on {', '.join(arrays)}"

    def arrays(self):
        generator = np.random.default_rng(0)
        for dtype, shape in self.inputs.values():
            if dtype.startswith("float"):
                yield generator.standard_normal(shape, np.float32).astype(dtype)
            else:
                yield generator.integers(*{"bool": (0, 2), "uint8": (0, 256)}.get(dtype, (-128, 128)), shape, dtype)


class Drawing:
    """One case in the making. No choice depends on `elements`, so a seed gives like formulas at every size."""

    def __init__(self, seed, elements):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.elements = elements * self.random.uniform(0.6, 1.1)
        self.inputs = {}

    def array(self, shape, dtype="float32"):
        name = chr(ord("a") + len(self.inputs))
        self.inputs[name] = dtype, tuple(shape)
        return name

    def shape(self, ranks=(2, 2, 3, 3, 4)):
        """Some axes are short, and the others share the remaining elements unevenly."""
        rank = self.choice(ranks)
        short = [self.choice(SHORT) for _ in range(self.random.randint(0, min(rank - 1, 2)))]
        weights = [self.random.uniform(1, 2) for _ in range(rank - len(short))]
        rest = self.elements / math.prod(short)
        shape = short + [max(2, round(rest ** (weight / sum(weights)))) for weight in weights]
        self.random.shuffle(shape)
        return shape

    def axes(self, shape):
        """As an argument: one axis, or several but not all."""
        axes = sorted(self.random.sample(range(len(shape)), self.choice([1, self.random.randint(1, len(shape) - 1)])))
        return f"axis={axes[0] if len(axes) == 1 else tuple(axes)}"

    def broadcast(self, shape):
        """An input that repeats along some axes of `shape`."""
        kept = self.random.sample(range(len(shape)), self.random.randint(1, len(shape) - 1))
        return self.array([extent if axis in kept else 1 for axis, extent in enumerate(shape)][min(kept):])

    def view(self, shape):
        """A transposed, strided or cropped view that has this shape."""
        stored, (first, second) = list(shape), sorted(self.random.sample(range(len(shape)), 2))
        axis, before, after = self.choice([first, second]), self.random.randint(0, 3), self.random.randint(1, 3)
        kind = self.choice(["transposed", "transposed", "strided", "cropped"])
        if kind == "transposed":
            stored[first], stored[second] = shape[second], shape[first]
            return self.array(stored) + (".T" if len(shape) == 2 else f".swapaxes({first}, {second})")
        stored[axis] += shape[axis] if kind == "strided" else before + after
        return f"{self.array(stored)}[{':, ' * axis}{'::2' if kind == 'strided' else f'{before}:-{after}'}]"

    def operands(self, shape, makers, most):
        return [self.choice(makers)(shape) for _ in range(self.random.randint(0, most))]

    def combine(self, operands):
        """An element-wise formula that reads each operand once."""
        if len(operands) == 1:
            formula = operands[0]
        else:
            cut = self.random.randrange(1, len(operands))
            formula = self.choice(BINARY).format(self.combine(operands[:cut]), self.combine(operands[cut:]))
        return self.choice(UNARY).format(formula) if self.random.random() < 0.35 else formula

    def map(self):
        shape = self.shape()
        first = self.array(shape)
        formula = self.combine([first, self.broadcast(shape), *self.operands(shape, [self.array, self.broadcast], 2)])
        return self.choice(["{}", "{}", "where(a > 0.3, {}, 0.1 * a)"]).format(formula)

    def views(self):
        shape = self.shape()
        others = [self.array, self.view, self.broadcast]
        return self.combine([self.view(shape), self.choice(others)(shape), *self.operands(shape, others, 1)])

    def reduction(self):
        shape = self.shape()
        first = self.choice([self.array, self.array, self.view])(shape)
        formula = self.combine([first, *self.operands(shape, [self.array, self.broadcast], 2)])
        axes = self.axes(shape)
        return self.choice(REDUCTIONS).format(formula, self.choice([axes] * 7 + ["axis=None"]))

    def normalisation(self):
        shape = self.shape()
        self.array(shape)
        along = [formula.format(f"{self.axes(shape)}, keepdims=True") for formula in NORMALISATIONS]
        formula = self.choice([*along, f"softmax(a, {self.random.randrange(len(shape))})"])
        return f"({formula}) * {self.broadcast(shape)}" if self.random.random() < 0.5 else formula

    def short_rows(self):
        length = self.choice(SHORT)
        shape = [round(self.elements / length), length]
        self.array(shape)
        kind = self.choice(["normalise", "reduce", "reduce", "position"])
        if kind == "normalise":
            return self.choice([*NORMALISATIONS, "softmax(a, 1)"]).format("axis=1, keepdims=True")
        other = self.array(self.choice([shape, [length]]))
        if kind == "position":
            return f"(a {self.choice('+*')} {other}).{self.choice(['argmax', 'argmin'])}(1)"
        return self.choice(REDUCTIONS).format(self.combine(["a", other]), "axis=1")

    def pairwise(self):
        """`elements` counts the pairs' coordinates, all of which an eager peer stores."""
        width = self.choice(SHORT[:7])
        pairs = self.elements / width
        rows = round(pairs ** self.random.uniform(0.4, 0.7))
        columns = max(2, round(pairs / rows))
        difference = f"{self.array([rows, width])}[:, None] - {self.array([columns, width])}"
        distance = self.choice(["square({}).sum(2)", "abs({}).sum(2)", "amax(abs({}), axis=2)"]).format(difference)
        use = self.choice(["sqrt({})", "{}.argmin(1)", "(c / (1 + {})).sum(1)", "(exp(-0.2 * {}) * c).sum(1)",
                           "sqrt({} + 0.1).mean(0)"])
        if "c" in use:
            self.array([columns])
        return use.format(distance)

    def mixed(self):
        shape = self.shape()
        dtypes = self.random.sample(list(CASTS), self.choice([1, 2]))
        operands = [CASTS[dtype].format(self.array(shape, dtype)) for dtype in dtypes]
        formula = self.combine([*operands, self.choice([self.array, self.broadcast])(shape)])
        ending = self.choice(["f32", "f16", "f64", "sum"])
        if ending == "f64":
            return f"astype({formula}, float64) * {self.array(shape, 'float64')}"
        if ending == "sum":
            return f"{formula}.sum({self.axes(shape)})"
        return f"astype({formula}, float16)" if ending == "f16" else formula


KINDS = ["map", "views", "reduction", "normalisation", "short_rows", "pairwise", "mixed"]
NAMES = [f"{kind}.{number}" for kind in KINDS for number in range(1, 6)]


def draw(name, size, seed, device):
    elements = ELEMENTS[size] * (8 if size == "large" and device != "cpu" else 1)
    drawing = Drawing(f"{seed} {name}", elements)
    return Case(getattr(drawing, name.partition(".")[0])(), drawing.inputs)
