#!/usr/bin/env python3
"""Derives the polynomials of ir/maths.cpp by the Remez exchange, and writes ir/maths_coefficients.hpp.

Needs mpmath. After changing anything here, measure the result with weft_ulp_sweep.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 60
HEADER = Path(__file__).resolve().parent.parent / "ir" / "maths_coefficients.hpp"
PRECISIONS = {"f32": 24, "f64": 53}
GRID = 400


@dataclass
class Problem:
    """Find the P of `terms` coefficients that minimises the largest |P(x) - target(x)| * weight(x) on [low, high].

    The weight turns an error in P into a relative error in the function that P helps to compute.
    """

    meaning: str
    terms: int
    low: mpf
    high: mpf
    target: Callable
    weight: Callable


def exp_problem(bits):
    reach = mp.ln2 * mpf("1.001")
    return Problem("exp(r / 2) = 1 + r P(r)", {24: 6, 53: 11}[bits], -reach, reach,
                   target=lambda r: mp.expm1(r / 2) / r,
                   weight=lambda r: 2 * abs(r) / mp.exp(r / 2))


def log_problem(bits):
    def atanh_ratio(z):
        return mp.atanh(mp.sqrt(z)) / mp.sqrt(z)

    return Problem("2 atanh(s) = 2 s - s^3 P(s^2)", {24: 2, 53: 6}[bits], 0, (3 - mp.sqrt(8)) ** 2,
                   target=lambda z: 2 * (1 - atanh_ratio(z)) / z,
                   weight=lambda z: z / (2 * atanh_ratio(z)))


def tanh_problem(bits):
    return Problem("r / tanh(r) = 1 + r^2 P(r^2)", {24: 2, 53: 5}[bits], 0, (mp.ln2 / 4 * mpf("1.001")) ** 2,
                   target=lambda z: (mp.sqrt(z) * mp.coth(mp.sqrt(z)) - 1) / z,
                   weight=lambda z: z)


def erf_problem(bits):
    # Far out P hardly matters, but the floor keeps it close enough for erf to round to 1 at the end.
    floor = mpf(2) ** (2 - bits)
    return Problem("-log(erfc(a)) / 2 = a / 2 + a P(a)", {24: 8, 53: 23}[bits], 0, {24: 4, 53: 6}[bits],
                   target=lambda a: (-mp.log(mp.erfc(a)) / a - 1) / 2,
                   weight=lambda a: 2 * a * max(mp.erfc(a), floor) / mp.erf(a))


def alternating_peaks(errors, count, least):
    """The positions of `count` peaks of alternating sign, none lower than `least`, and the highest among them."""
    high = [i for i, error in enumerate(errors) if abs(error) >= least]
    runs = itertools.groupby(high, key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(samples, powers):
    """The coefficients of `powers` that best fit the (x, target, weight) samples, and their weighted error."""
    count = len(powers) + 1
    reference = [(2 * k + 1) * len(samples) // (2 * count) for k in range(count)]
    # The sign of x keeps the error alternating where the lowest power is odd.
    signs = [mp.sign(x) ** powers[0] for x, _, _ in samples]
    for _ in range(50):
        points = [samples[i] for i in reference]
        system = [[x**p for p in powers] + [(-1) ** k * signs[reference[k]] / w] for k, (x, _, w) in enumerate(points)]
        *coefficients, level = mp.lu_solve(system, [y for _, y, _ in points])
        errors = [(mp.polyval(coefficients[::-1], x) * x ** powers[0] - y) * w * sign
                  for (x, y, w), sign in zip(samples, signs)]
        worst = max(map(abs, errors))
        if worst < abs(level) * mpf("1.001"):
            return coefficients, worst
        reference = alternating_peaks(errors, count, abs(level) * mpf("0.999999"))
    raise ArithmeticError("the Remez exchange did not converge")


def derive(problem, bits):
    """Rounds the coefficients one at a time, lowest first, and lets those that remain make up for each rounding."""
    middle, radius = mpf(problem.high + problem.low) / 2, mpf(problem.high - problem.low) / 2
    grid = [middle - radius * mp.cospi(mpf(2 * i + 1) / (2 * GRID)) for i in range(GRID)]
    samples = [(x, problem.target(x), problem.weight(x)) for x in grid]
    rounded = []
    for power in range(problem.terms):
        best = remez(samples, range(power, problem.terms))[0][0]
        with mp.workprec(bits):
            rounded.append(+best)
        samples = [(x, y - rounded[-1] * x**power, w) for x, y, w in samples]
    return rounded, max(abs(y) * w for _, y, w in samples)


def declaration(name, problem, bits):
    coefficients, error = derive(problem, bits)
    rows = "".join(f"    {float(c)!r},\n" for c in coefficients)
    return (f"/// {problem.meaning}. Costs a relative error of {float(error):.1e}.\n"
            f"inline constexpr std::array {name}{{\n{rows}}};\n")


def ln2_declaration(dtype, bits):
    with mp.workprec(bits - 12):
        high = +mp.ln2
    low = mp.ln2 - high
    return f"inline constexpr double ln2_high_{dtype} = {float(high)!r}, ln2_low_{dtype} = {float(low)!r};"


def main():
    problems = {"exp": exp_problem, "log": log_problem, "tanh": tanh_problem, "erf": erf_problem}
    declarations = [declaration(f"{function}_{dtype}", problem(bits), bits)
                    for function, problem in problems.items() for dtype, bits in PRECISIONS.items()]
    HEADER.write_text("\n".join([
        "// Minimax polynomials for maths.cpp, lowest power first. Written by tools/derive_coefficients.py: do not edit.",
        "#pragma once\n",
        "#include <array>\n",
        "// clang-format off",
        "namespace weft::ir::maths::coefficients {\n",
        *declarations,
        *(ln2_declaration(dtype, bits) for dtype, bits in PRECISIONS.items()),
        "",
        "}  // namespace weft::ir::maths::coefficients",
        "// clang-format on\n",
    ]))


if __name__ == "__main__":
    main()
