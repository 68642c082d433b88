#!/usr/bin/env python3
"""Derives the polynomials of ir/maths/ by the Remez exchange, and writes ir/maths/coefficients.hpp.

Needs mpmath. After changing anything here, measure the result with weft_ulp_sweep.
"""

import contextlib
import itertools
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 60
HEADER = Path(__file__).resolve().parent.parent / "ir" / "maths" / "coefficients.hpp"
GRID = 400
# A reduced argument may overshoot its range by this factor, since the reduction picks its multiple inexactly.
MARGIN = mpf("1.001")


@dataclass
class Tier:
    name: str
    bits: int
    # The relative error that one polynomial may cost.
    tolerance: float


TIERS = [Tier("standard_f32", 24, 0.3 * 2**-24), Tier("standard_f64", 53, 0.3 * 2**-53),
         Tier("fast_f32", 24, 2**-16), Tier("fast_f64", 53, 2**-34)]


@dataclass
class Problem:
    """Find the shortest P for which |P(x) - target(x)| * weight(x) is within the tolerance on [low, high].

    The weight turns an error in P into a relative error in the function that P helps to compute.
    """

    meaning: str
    low: mpf
    high: mpf
    target: Callable
    weight: Callable
    tolerance: float | None = None


def in_squares(meaning, reach, target, weight):
    """A problem in r^2, stated in terms of r."""
    return Problem(meaning, 0, reach**2, lambda z: target(mp.sqrt(z)), lambda z: weight(mp.sqrt(z)))


def odd(name, function, reach):
    return in_squares(f"{name}(r) = r + r^3 P(r^2)", reach, lambda r: (function(r) - r) / r**3,
                      lambda r: r**3 / function(r))


def log_problem():
    return in_squares("2 atanh(s) = 2 s - s^3 P(s^2)", 3 - mp.sqrt(8), lambda s: 2 * (s - mp.atanh(s)) / s**3,
                      lambda s: s**3 / (2 * mp.atanh(s)))


def long_log_problem():
    # pow multiplies the error by the logarithm of its result.
    return in_squares("2 atanh(u / 2) = u + u^3 / 12 + u^5 P(u^2)", 6 - mp.sqrt(32),
                      lambda u: (2 * mp.atanh(u / 2) - u - u**3 / 12) / u**5, lambda u: 745 * u**4)


def erf_problem(tier):
    tolerance = max(tier.tolerance, 0.8 * 2**-tier.bits)
    # Far out P hardly matters, but the floor keeps it close enough for erf to round to 1 at the end.
    floor = 5 * tolerance
    return Problem("-log(erfc(a)) / 2 = a / 2 + a P(a)", 0, {24: 4, 53: 6}[tier.bits],
                   lambda a: (-mp.log(mp.erfc(a)) / a - 1) / 2,
                   lambda a: 2 * a * max(mp.erfc(a), floor) / mp.erf(a), tolerance)


def erfc_problem(tier):
    def flattened(t):
        a = 3 * t / (1 - t)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a)

    limit = mpf({24: 11, 53: 28}[tier.bits])
    return Problem("(1 + 2 a) exp(a^2) erfc(a) = 1 + t P(t - 1/2), for t = a / (a + 3)",
                   -0.5, limit / (limit + 3) - 0.5,
                   lambda s: (flattened(s + 0.5) - 1) / (s + 0.5), lambda s: (s + 0.5) / flattened(s + 0.5))


def cbrt_problem(tier):
    # A Newton step turns an error e into about 4 e^2. Only standard f64 takes two.
    tolerance = 2**-16 if tier.name == "standard_f64" else mp.sqrt(tier.tolerance) / 4
    return Problem("1 / cbrt(1 + f) is near P(f)", mp.sqrt(0.5) - 1, mp.sqrt(2) - 1, lambda f: 1 / mp.cbrt(1 + f),
                   lambda f: mp.cbrt(1 + f), tolerance)


def lgamma_problems():
    def divisor(log_half):
        x = 2 * mp.exp(log_half)
        return (x - 1) * (x - 2) / mp.loggamma(x)

    def past_stirling(x):
        return mp.loggamma(x) - (x - 0.5) * (mp.log(x) - 1) - (mp.log(2 * mp.pi) - 1) / 2

    return {
        "lgamma_small": Problem("lgamma(x) = x P(x) - log(x)", 0, 0.5, lambda x: mp.loggamma(1 + x) / x,
                                lambda x: x / mp.loggamma(x)),
        "lgamma_middle": Problem("lgamma(x) = (x - 1) (x - 2) / P(log(x / 2))", -mp.log(4), mp.log(4), divisor,
                                 lambda v: 1 / divisor(v)),
        "lgamma_large": in_squares("lgamma(1 / w) = Stirling's formula + w P(w^2)", mpf(1) / 8,
                                   lambda w: past_stirling(1 / w) / w, lambda w: w / mp.loggamma(1 / w)),
    }


def problems(tier):
    half_ln2, eighth_turn = mp.ln2 / 2 * MARGIN, mp.pi / 4 * mpf("1.02")
    return {
        "exp": Problem("exp(r / 2) = 1 + r P(r)", -2 * half_ln2, 2 * half_ln2, lambda r: mp.expm1(r / 2) / r,
                       lambda r: 2 * abs(r) / mp.exp(r / 2)),
        "exp2": Problem("exp2(r) = 1 + r P(r)", -0.5, 0.5, lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r),
        "sinh": odd("sinh", mp.sinh, half_ln2),
        # expm1 is near r, and takes this error as it is.
        "cosh": in_squares("cosh(r) = 1 + r^2 P(r^2)", half_ln2, lambda r: (mp.cosh(r) - 1) / r**2, lambda r: 2 * r),
        "coth": in_squares("r / tanh(r) = 1 + r^2 P(r^2)", half_ln2 / 2, lambda r: (r * mp.coth(r) - 1) / r**2,
                           lambda r: r**2),
        "log": log_problem(),
        "sin": odd("sin", mp.sin, eighth_turn),
        "cos": in_squares("cos(r) = 1 + r^2 P(r^2)", eighth_turn, lambda r: (mp.cos(r) - 1) / r**2,
                          lambda r: r**2 / mp.cos(r)),
        "cot": in_squares("r / tan(r) = 1 + r^2 P(r^2)", eighth_turn, lambda r: (r * mp.cot(r) - 1) / r**2,
                          lambda r: r * mp.tan(r)),
        "asin": odd("asin", mp.asin, mpf(1) / 2),
        "atan": odd("atan", mp.atan, mpf(1)),
        "cbrt": cbrt_problem(tier),
        "erf": erf_problem(tier),
        "erfc": erfc_problem(tier),
        **lgamma_problems(),
    }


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
    for _ in range(20):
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


def rounded_to(bits, value):
    with mp.workprec(bits):
        return +value


def derive(problem, tier):
    """Rounds the coefficients one at a time, lowest first, and lets those that remain make up for each rounding."""
    middle, radius = mpf(problem.high + problem.low) / 2, mpf(problem.high - problem.low) / 2
    grid = [middle - radius * mp.cospi(mpf(2 * i + 1) / (2 * GRID)) for i in range(GRID)]
    samples = [(x, problem.target(x), problem.weight(x)) for x in grid]
    tolerance = problem.tolerance or tier.tolerance
    terms = next(count for count in itertools.count(2) if remez(samples, range(count))[1] <= tolerance)
    rounded, remaining = [], []
    for power in range(terms):
        # High powers alone are all flat around 0, and may defeat the exchange. The last fit then stands.
        with contextlib.suppress(ArithmeticError):
            remaining = remez(samples, range(power, terms))[0]
        rounded.append(rounded_to(tier.bits, remaining.pop(0)))
        samples = [(x, y - rounded[-1] * x**power, w) for x, y, w in samples]
    return rounded, max(abs(y) * w for _, y, w in samples)


def split(value, widths):
    """Parts of so many bits each, whose sum is as near to `value` as they allow."""
    parts = []
    for width in widths:
        parts.append(rounded_to(width, value - sum(parts)))
    return parts


def constants(bits):
    """The meaning and the parts of each constant that needs more than one number."""
    return {
        "ln2": ("ln 2", split(mp.ln2, [bits - 12, bits])),
        "log10_2": ("log10(2)", split(mp.log10(2), [bits - 12, bits])),
        "quarter_turn": ("pi / 2", split(mp.pi / 2, [bits] * 3)),
    }


def braced(opening, numbers, closing, bits=53):
    texts = [f"{float(number):.9g}" if bits == 24 else repr(float(number)) for number in numbers]
    indent = " " * (len(opening) - len(opening.lstrip()) + 4)
    return textwrap.fill(f"{opening}{{{', '.join(texts)}}}{closing}", 120, subsequent_indent=indent,
                         break_on_hyphens=False)


def table(tier):
    yield f"inline constexpr Coefficients {tier.name}{{"
    for name, problem in problems(tier).items():
        coefficients, error = derive(problem, tier)
        print(f"{tier.name} {name}: {len(coefficients)} terms cost a relative error of {float(error):.1e}", flush=True)
        yield braced(f"    .{name} = ", coefficients, ",", tier.bits)
    for name, (_, parts) in constants(tier.bits).items():
        yield braced(f"    .{name} = ", parts, ",")
    yield "};\n"


def lines():
    yield "// Minimax polynomials and long constants. Written by tools/derive_coefficients.py: do not edit."
    yield "#pragma once\n\n#include <array>\n#include <initializer_list>\n"
    yield "// clang-format off\nnamespace weft::ir::maths {\n"
    yield "/// Lowest power first.\nusing Polynomial = std::initializer_list<double>;\n"
    yield "struct Coefficients {"
    for name, problem in problems(TIERS[0]).items():
        yield f"  Polynomial {name + ';':15} ///< {problem.meaning}"
    yield "\n  // Sums of parts. Where there are two, the product of the first with any exponent is exact."
    for name, (meaning, parts) in constants(TIERS[0].bits).items():
        yield f"  std::array<double, {len(parts)}> {name + ';':14} ///< {meaning}"
    yield "};\n"
    for tier in TIERS:
        yield from table(tier)
    yield "/// pi / 2, in parts whose products with integers below 2^20 are exact in f64."
    yield braced("inline constexpr std::array short_quarter_turn", split(mp.pi / 2, [33, 33, 33, 53]), ";\n")
    yield f"\n/// {long_log_problem().meaning}, in f64."
    yield braced("inline constexpr Polynomial long_log", derive(long_log_problem(), TIERS[1])[0], ";")
    yield "\n}  // namespace weft::ir::maths\n// clang-format on\n"


if __name__ == "__main__":
    HEADER.write_text("\n".join(lines()))
