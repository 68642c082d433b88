// exp, log, tanh and erf, each as a range reduction and one minimax polynomial, in as few instructions as 4 ULP allows.
// Every clamp has its limit on the left, so that NaN passes through it.
#include "ir/maths.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <ranges>
#include <span>

#include "ir/expand.hpp"
#include "ir/maths_coefficients.hpp"

namespace weft::ir::maths {
namespace {

using std::numbers::ln2;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Lowest power first.
using Polynomial = std::span<const double>;

/// All that differs between f32 and f64.
struct Format {
  int fraction_bits;
  int bias;
  /// ln 2 in two parts. The first is short enough for its product with any exponent to be exact.
  double ln2_high, ln2_low;
  /// Arguments from which the result rounds to 1.
  double tanh_limit, erf_limit;
  Polynomial exp, log, tanh, erf;

  /// The least number whose last bit is worth 1. Adding a small integer to it sets its low bits to that integer.
  double unit_spaced() const { return std::ldexp(1, fraction_bits); }
};

const Format& format_of(Value x) {
  using namespace coefficients;
  static constexpr Format binary32{23, 127, ln2_high_f32, ln2_low_f32, 10, 4, exp_f32, log_f32, tanh_f32, erf_f32};
  static constexpr Format binary64{52, 1023, ln2_high_f64, ln2_low_f64, 20, 6, exp_f64, log_f64, tanh_f64, erf_f64};
  return x.dtype() == f32 ? binary32 : binary64;
}

Value horner(Value x, Polynomial polynomial) {
  Operand sum = polynomial.back();
  for (std::size_t power = polynomial.size() - 1; power-- > 0;) sum = multiply_add(sum, x, polynomial[power]);
  return sum.value();
}

/// An integer n in two forms.
struct Exponent {
  Value negated;  ///< -n
  Value power;    ///< 2^n, or 0 for n = -bias
};

/// The integer nearest to `x * scale`. The addition does the rounding, and leaves the biased exponent in the low bits.
Exponent nearest_exponent(Value x, double scale) {
  const Format& format = format_of(x);
  const double shifter = 1.5 * format.unit_spaced() + format.bias;
  const Value shifted = multiply_add(x, scale, shifter);
  return {shifter - shifted, bitcast(bits_of(shifted) << format.fraction_bits, x.dtype())};
}

/// exp(-2 x) as the fraction power * b / (b + 2 r). `rise` is half of what the denominator exceeds the numerator by,
/// and is accurate however small x is.
struct Decay {
  Value power, r, b, rise;
};

// With 2 x = 2 r - n ln 2, exp(-2 r) is (r coth r - r) / (r coth r + r), and r coth r is even and nearly constant.
// One part of ln 2 is enough: x is not negative, so where n is far from 0, exp(-2 x) is too small to matter.
Decay decay(Value x) {
  const Exponent n = nearest_exponent(x, -2 / ln2);
  const Value r = multiply_add(n.negated, -ln2 / 2, x);
  const Value b = multiply_add(multiply_add(horner(r * r, format_of(x).tanh), r, -1), r, 1);
  return {n.power, r, b, multiply_add(multiply_add(n.power, -0.5, 0.5), b, r)};
}

// exp(x) = (2^n exp(r / 2))^2, with x = 2 n ln 2 + r. Halving brings every exponent within range, so the last product
// overflows, or rounds to a subnormal, as it should. At the lower clamp 2^n is 0, which spares very negative arguments
// the slow path that some CPUs take on underflow.
Value exp(Value x) {
  const Format& format = format_of(x);
  const double limit = 2 * format.bias * ln2;
  x = greater(-limit, lesser(limit, x));
  const Exponent n = nearest_exponent(x, 0.5 / ln2);
  const Value r = multiply_add(n.negated, 2 * format.ln2_low, multiply_add(n.negated, 2 * format.ln2_high, x));
  const Value root = multiply_add(horner(r, format.exp), r, 1) * n.power;
  return root * root;
}

// log(x) = e ln 2 + log(m), with x = 2^e m and m within a factor sqrt 2 of 1.
Value log(Value x) {
  const Format& format = format_of(x);
  const DType dtype = x.dtype();
  const Value subnormal = x < std::ldexp(1, 1 - format.bias);
  const Value magnified = multiply_add(x, format.unit_spaced(), 0);  // adding 0 clears the sign of -0

  // The offset carries into the exponent just when the significand reaches sqrt 2.
  const Bits least = encode_real(dtype, std::numbers::sqrt2 / 2);
  const Value bits = bits_of(where(subnormal, magnified, x)) + (encode_real(dtype, 1) - least);
  const Value m = bitcast((bits & ((Bits{1} << format.fraction_bits) - 1)) + least, dtype);
  const Value shifted = bitcast((bits >> format.fraction_bits) | encode_real(dtype, format.unit_spaced()), dtype);
  const double shifter = format.unit_spaced() + format.bias;
  const Value e = shifted - where(subnormal, Operand(shifter + format.fraction_bits).like(x), shifter);

  // log(m) = -2 atanh(s), and -2 s = f + s f, in which the exact f carries most of the value.
  const Value f = m - 1;
  const Value s = f / (-1 - m);
  const Value z = s * s;
  const Value log_m = multiply_add(multiply_add(horner(z, format.log), z, f), s, f);

  // Only zero and infinity are unchanged by magnifying, and for them e already has the sign of the result.
  const Value step = where(equal(magnified, x), Operand(infinity).like(x), ln2);
  return where(x >= 0, multiply_add(e, step, log_m), not_a_number);
}

// tanh(x) = (1 - exp(-2 x)) / (1 + exp(-2 x)).
Value tanh(Value x) {
  const auto [power, r, b, rise] = decay(lesser(format_of(x).tanh_limit, abs(x)));
  return with_sign_of(x, rise / multiply_add(power, b, rise));
}

// erf(|x|) = 1 - exp(-2 y), where y = -log(erfc |x|) / 2 is smooth enough for one polynomial over the whole range.
Value erf(Value x) {
  const Format& format = format_of(x);
  const Value a = lesser(format.erf_limit, abs(x));
  const auto [power, r, b, rise] = decay(multiply_add(horner(a, format.erf), a, 0.5 * a));
  return with_sign_of(x, rise / multiply_add(b, 0.5, r));
}

}  // namespace

Value apply(Op op, std::span<const Value> operands, Accuracy /*accuracy*/, const Features& features) {
  const Value x = operands[0];
  const auto call = [&](Op function, Value argument) { return apply(function, {&argument, 1}, {}, features); };
  if (op == Op::rsqrt) return 1 / x.builder().apply(Op::sqrt, {x});
  if (op == Op::sigmoid) {
    const Value small = call(Op::exp, -abs(x));
    return where(x < 0, small, 1) / (1 + small);
  }
  if (op == Op::gelu) return 0.5 * greater(-40, x) * (1 + call(Op::erf, x * (std::numbers::sqrt2 / 2)));
  if (op == Op::softplus) return greater(0, x) + call(Op::log1p, call(Op::exp, -abs(x)));
  if (op == Op::logaddexp) {
    const Value y = operands[1];
    return greater(x, y) + call(Op::log1p, call(Op::exp, where(equal(x, y), 0, -abs(x - y))));
  }
  if (!features.maths_library) {
    switch (op) {
      case Op::exp: return exp(x);
      case Op::log: return log(x);
      case Op::tanh: return tanh(x);
      case Op::erf: return erf(x);
      default: break;
    }
    std::vector<Value> wide;
    for (const Value operand : operands) wide.push_back(convert(operand, f64));
    return convert(x.builder().apply(op, wide), x.dtype());
  }
  return x.builder().apply(op, operands);
}

}  // namespace weft::ir::maths
