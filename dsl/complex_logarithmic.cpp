// The complex logarithms and inverse functions. Each works on the moduli of the parts, and takes its side of a branch
// cut from their signs.
#include <numbers>

#include "dsl/complex_functions.hpp"

namespace weft::detail::complex {
namespace {

using namespace literals;
using std::numbers::ln2, std::numbers::pi;

/// The moduli of the parts in order. A NaN stays in one of them.
struct Sides {
  explicit Sides(const Parts& z) {
    const Expr is_steep = abs(z.x) < abs(z.y);
    longer = where(is_steep, abs(z.y), abs(z.x));
    shorter = where(is_steep, abs(z.x), abs(z.y));
  }

  Expr longer, shorter;
};

/// `x` rounded to half of its digits, and the rest. The product of any two such halves is exact.
std::pair<Expr, Expr> halves_of(const Expr& x) {
  const std::int64_t unit = std::int64_t{1} << (ir::info(x.dtype()).fraction_bits / 2 + 1);
  const Expr bits = bitcast(x, ir::same_size_integer(x.dtype()));
  const Expr high = bitcast((bits + constant(unit / 2)) & constant(-unit), x.dtype());
  return {high, x - high};
}

/// |z|² - 1, from exact products in falling order: a partial sum that cancels is exact too.
Expr norm_less_one(const Sides& z) {
  const auto [a, a_low] = halves_of(z.longer);
  const auto [b, b_low] = halves_of(z.shorter);
  return a * a - 1_c + b * b + (a + a) * a_low + (b + b) * b_low + a_low * a_low + b_low * b_low;
}

/// A real logarithm, and its value at e.
struct Base {
  Expr (*log)(const Expr&);
  double log_of_e;
};

// Near the unit circle log |z| is log1p(|z|² - 1) / 2. Elsewhere the longer side is taken out, so nothing overflows.
Parts logarithm(const Parts& z, const Expr& excess, Base base) {
  const auto [a, b] = Sides(z);
  const Expr is_near = (a > 0.5_c) & (a < 2_c);
  const Expr rest = log1p(where(is_near, excess, where(b == 0_c, b, square(b / a))));
  const Expr x = base.log(where(is_near, 1_c, a)) + rest * constant(base.log_of_e / 2);
  return {where(isinf(z), infinity(), x), atan2(z.y, z.x) * constant(base.log_of_e)};
}

/// Confocal ellipses and hyperbolas with foci at ±1 are the lines on which one part of asin z is constant.
struct Elliptic {
  /// The real part of asin z is the angle whose tangent is x / `adjacent`.
  Expr adjacent;
  /// The modulus of its imaginary part.
  Expr height;
};

// Kahan's formulas, from the roots of 1 + z and 1 - z. In the first quadrant all their terms are positive. Far from the
// foci the ellipse is a circle, whose radius is halved in case it overflows.
Elliptic elliptic(const Parts& z) {
  const Expr is_far = (abs(z.x) > 0x1p64_c) | (abs(z.y) > 0x1p64_c);
  const Expr scale = either(is_far, 0.5, 1, z.x);
  const Expr x = abs(z.x) * scale;
  const Expr y = abs(z.y) * scale;
  const Expr radius = hypot(1_c + x, y);

  // sqrt(2 + 2 z) is a + i b, and sqrt(2 - 2 z) is c - i d.
  const Expr a = sqrt(radius + (1_c + x));
  const Expr b = y / a;
  const Expr larger = sqrt(hypot(1_c - x, y) + abs(1_c - x));
  const Expr smaller = where(y == 0_c, y, y / larger);
  const Expr c = where(x < 1_c, larger, smaller);
  const Expr d = where(x < 1_c, smaller, larger);
  return {where(z.x == 0_c, 1_c, where(is_far, abs(z.y), (a * c + b * d) * 0.5_c)),
          asinh(where(is_far, radius, (b * c + a * d) * 0.5_c)) + either(is_far, ln2, 0, x)};
}

}  // namespace

Parts log(const Parts& z) { return logarithm(z, norm_less_one(Sides(z)), {weft::log, 1}); }
Parts log2(const Parts& z) { return logarithm(z, norm_less_one(Sides(z)), {weft::log2, std::numbers::log2e}); }
Parts log10(const Parts& z) { return logarithm(z, norm_less_one(Sides(z)), {weft::log10, std::numbers::log10e}); }
Parts log1p(const Parts& z) { return logarithm({1_c + z.x, z.y}, z.x * (2_c + z.x) + z.y * z.y, {weft::log, 1}); }

Parts asin(const Parts& z) {
  const auto [adjacent, height] = elliptic(z);
  return {atan2(z.x, adjacent), copysign(height, z.y)};
}

Parts acos(const Parts& z) {
  const auto [adjacent, height] = elliptic(z);
  return {atan2(adjacent, z.x), -copysign(height, z.y)};
}

Parts acosh(const Parts& z) {
  const auto [adjacent, height] = elliptic(z);
  return {height, copysign(atan2(adjacent, z.x), z.y)};
}

// The real part is log(|1 + z|² / |1 - z|²) / 4, and the first square exceeds the second by 4 x. Beside the pole their
// ratio would overflow, but there |1 + z| is 2.
Parts atanh(const Parts& z) {
  const Expr x = abs(z.x);
  const Expr distance = hypot(1_c - x, z.y);
  const Expr growth = where(distance < 0x1p-56_c, (constant(ln2) - log(distance)) * 0.5_c,
                            log1p(x / distance * 4_c / distance) * 0.25_c);
  const Expr angle = atan2(abs(z.y), ((1_c - x) * (1_c + x) - z.y * z.y) * 0.5_c) * 0.5_c;
  return {copysign(where(isinf(z) | (x == 0_c), 0_c, growth), z.x),
          copysign(where(isinf(z.y), constant(pi / 2), angle), z.y)};
}

}  // namespace weft::detail::complex
