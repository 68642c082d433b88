// The element-wise functions that are composed from others.
#include <cmath>
#include <limits>

#include "dsl/complex_maths.hpp"
#include "dsl/derivative.hpp"
#include "ir/float_mode.hpp"

namespace weft {
namespace {

using namespace detail::literals;
using detail::apply;
using detail::composite;
using detail::constant;
using detail::Cotangent;
using detail::differentiated_as;
using detail::term_of;
using detail::widened;
using ir::Op;
using ir::Rule;

/// As in NumPy, arithmetic that booleans lack is done in i8.
Expr as_number(const Expr& x) { return x.dtype() == bool_ ? astype(x, i8) : x; }

Expr bits_of(const Expr& x) { return bitcast(x, ir::same_size_integer(x.dtype())); }

Expr sign_mask(DType dtype) {
  return constant(ir::decode_integer(ir::same_size_integer(dtype), ir::lowest(ir::same_size_integer(dtype))));
}

/// What C's division leaves, and whether Python's goes one further down.
struct Division {
  Division(const Expr& a, const Expr& b)
      : left(ir::is_real(a.dtype()) ? apply(Op::fmod, a, b) : where(b == 0_c, 0_c, a - apply(Op::quotient, a, b) * b)),
        overshot((left != 0_c) & ((left < 0_c) != (b < 0_c))) {}

  Expr left;
  Expr overshot;
};

Expr floored(const Expr& a, const Expr& b) {
  const Division division(a, b);
  if (!ir::is_real(a.dtype())) return apply(Op::quotient, a, b) - division.overshot;
  const Expr ratio = a / b;
  const Expr whole = round((a - division.left) / b - division.overshot);
  return stop_gradient(where(isfinite(ratio), copysign(whole, ratio), ratio));
}

Expr modulo(const Expr& a, const Expr& b) {
  const auto [left, overshot] = Division(a, b);
  const Expr result = where(overshot, left + b, left);
  return ir::is_real(a.dtype()) ? differentiated_as(copysign(result, b), [&] { return a - floored(a, b) * b; })
                                : result;
}

/// Runs `body` on numbers, and on 16-bit reals in f32.
Expr arithmetic(detail::Operation operation, Expr (*body)(const Expr&, const Expr&), const Expr& a, const Expr& b) {
  const auto widely = [&](const Expr& x, const Expr& y) {
    return astype(body(widened(as_number(x)), widened(as_number(y))), as_number(x).dtype());
  };
  return composite(operation, Rule::common, widely, a, b);
}

/// A count that is negative or past the width becomes the width.
Expr shifted(detail::Operation operation, Op op, const Expr& x, const Expr& count) {
  const auto body = [&](const Expr& value, const Expr& by) {
    const DType dtype = as_number(value).dtype();
    const Expr last = constant(ir::width_of(dtype) - 1);
    const Expr is_within = (as_number(by) & ~last) == 0_c;
    const Expr result = apply(op, as_number(value), where(is_within, as_number(by), last));
    return op == Op::shift_right && ir::is_signed(dtype) ? result : where(is_within, result, 0_c);
  };
  return composite(operation, Rule::bitwise, body, x, count);
}

Expr logical(detail::Operation operation, Op op, const Expr& a, const Expr& b) {
  return detail::elementwise(operation, op, std::array{&term_of(a != constant(false)), &term_of(b != constant(false))});
}

}  // namespace

Expr positive(const Expr& x) { return x; }
Expr square(const Expr& x) { return x.dtype() == bool_ ? as_number(x) : x * x; }
Expr reciprocal(const Expr& x) { return 1_c / x; }

Expr sign(const Expr& x) {
  if (ir::is_complex(x.dtype())) return detail::complex_sign(x);
  if (!ir::is_real(x.dtype()) && !ir::is_signed(x.dtype())) return minimum(x, constant(true));
  return stop_gradient(where(x > 0_c, 1_c, where(x < 0_c, constant(-1), abs(x))));
}

Expr floor_divide(const Expr& a, const Expr& b) { return arithmetic("floor_divide", floored, a, b); }
Expr remainder(const Expr& a, const Expr& b) { return arithmetic("remainder", modulo, a, b); }
Expr fmod(const Expr& a, const Expr& b) {
  return arithmetic("fmod", [](const Expr& x, const Expr& y) { return Division(x, y).left; }, a, b);
}

Expr powi(const Expr& base, std::int64_t exponent) {
  if (exponent < 0 && !ir::is_inexact(base.dtype())) fail("pow: {} cannot hold a power of {}", base.dtype(), exponent);
  const DType dtype = as_number(base).dtype();
  Expr factor = widened(as_number(base));
  std::optional<Expr> product;
  for (auto rest = static_cast<std::uint64_t>(exponent) * (exponent < 0 ? -1 : 1); rest != 0; rest /= 2) {
    if (rest % 2 != 0) product = product ? *product * factor : factor;
    factor = square(factor);
  }
  const Expr result = !product ? full_like(factor, 1) : exponent < 0 ? reciprocal(*product) : *product;
  return term_of(base).weak ? detail::weakened(result) : astype(result, dtype);
}

// A few small exponents are compiled in, since they need no logarithm. Any other is an argument of the kernel.
Expr pow(const Expr& base, const Expr& exponent) {
  const DefaultFloatMode mode;
  const DType dtype = detail::common_type("pow", Rule::common, std::array{&term_of(base), &term_of(exponent)});
  const std::optional<Scalar> number = detail::literal_in(term_of(exponent));
  const double value = number ? number->real() : std::numeric_limits<double>::quiet_NaN();
  const bool is_small = std::abs(value) <= 8 && value == std::trunc(value);
  if (ir::is_real(dtype) && value == 2 && base.dtype() == dtype) return square(base);
  if (ir::is_real(dtype))
    return apply(Op::pow, base, is_small || std::abs(value) == 0.5 ? constant(*number) : exponent);
  if (ir::is_complex(dtype))
    return is_small ? powi(base, static_cast<std::int64_t>(value)) : apply(Op::pow, base, exponent);
  const auto body = [&](const Expr& x, const Expr& n) {
    return is_small || value < 0 ? powi(x, number->integer()) : apply(Op::integer_power, as_number(x), as_number(n));
  };
  return composite("pow", Rule::common, body, base, exponent);
}

Expr clip(const Expr& x, const std::optional<Expr>& low, const std::optional<Expr>& high) {
  Expr result = x;
  for (const auto& [op, bound] : {std::pair(Op::maximum, &low), std::pair(Op::minimum, &high)}) {
    if (!*bound) continue;
    const Expr& limit = **bound;
    detail::check_operands("clip", std::array{&term_of(result), &term_of(limit)});
    // A bound beyond the range of an integer dtype is no error: it just never applies.
    if (ir::is_integer(x.dtype()) && ir::is_integer(limit.dtype()) && !fits(term_of(limit), x.dtype())) {
      const Expr wrapped = astype(astype(limit, limit.dtype()), x.dtype());
      result = where(op == Op::maximum ? result < limit : result > limit, wrapped, result);
    } else {
      result = detail::elementwise("clip", op, std::array{&term_of(result), &term_of(limit)});
    }
  }
  return result.dtype() != x.dtype() && ir::kind_of(result.dtype()) == ir::kind_of(x.dtype())
             ? astype(result, x.dtype())
             : result;
}

// Unlike `maximum` it has no slope at 0. The rule reads the result, which the next layer keeps anyway.
Expr relu(const Expr& x) {
  const auto rule = [](const Cotangent& g, const Expr& input) {
    const Expr y = maximum(input, constant(false));
    return g.mapped([&](const Expr& each) { return where(y > 0_c, each, 0_c); }).known_zero_unless(y != 0_c);
  };
  return detail::with_derivative(maximum(x, constant(false)), detail::of_one(rule), x);
}

Expr prelu(const Expr& x, const Expr& slope) {
  const auto body = [](const Expr& a, const Expr& b) {
    return differentiated_as(where(a > 0_c, a, b * a), [&] { return where(a >= 0_c, a, b * a); });
  };
  return composite("prelu", Rule::common, body, x, slope);
}

Expr swish(const Expr& x) { return swish(x, constant(true)); }
Expr swish(const Expr& x, const Expr& beta) {
  const auto body = [](const Expr& a, const Expr& b) {
    const Expr gate = sigmoid(widened(b) * widened(a));
    // Far out the gate is 0, and an infinity times that would be NaN.
    return astype(where(gate == 0_c, sign(a), widened(a)) * gate, a.dtype());
  };
  return composite("swish", Rule::real, body, x, beta);
}

Expr isnan(const Expr& x) { return x != x; }  // NOLINT(misc-redundant-expression)

Expr isinf(const Expr& x) {
  if (ir::is_complex(x.dtype())) return isinf(real(x)) | isinf(imag(x));
  return ir::is_real(x.dtype()) ? abs(x) == constant(std::numeric_limits<double>::infinity()) : isnan(x);
}

Expr isfinite(const Expr& x) {
  if (ir::is_complex(x.dtype())) return isfinite(real(x)) & isfinite(imag(x));
  return ir::is_real(x.dtype()) ? abs(x) < constant(std::numeric_limits<double>::infinity()) : ~isnan(x);
}

Expr signbit(const Expr& x) {
  return composite(
      "signbit", Rule::common, [](const Expr& a) { return (ir::is_real(a.dtype()) ? bits_of(a) : a) < 0_c; }, x);
}

Expr copysign(const Expr& magnitude, const Expr& sign) {
  const auto body = [](const Expr& a, const Expr& b) {
    return differentiated_as(bitcast(bits_of(abs(a)) | (bits_of(b) & sign_mask(b.dtype())), a.dtype()),
                             [&] { return where(signbit(b), -abs(a), abs(a)); });
  };
  return composite("copysign", Rule::real, body, magnitude, sign);
}

Expr nextafter(const Expr& from, const Expr& towards) {
  const auto body = [](const Expr& a, const Expr& b) {
    const Expr neighbour = where((a < b) == (a > 0_c), bits_of(a) + 1_c, bits_of(a) - 1_c);
    const Expr least = (bits_of(b) & sign_mask(b.dtype())) | 1_c;
    const Expr next =
        where((a < b) | (b < a), bitcast(where(a == 0_c, least, neighbour), a.dtype()), where(isnan(a), a, b));
    return detail::without_derivative("nextafter", next);
  };
  return composite("nextafter", Rule::real, body, from, towards);
}

Expr isclose(const Expr& a, const Expr& b, double relative, double absolute) {
  detail::check_operands("isclose", std::array{&term_of(a), &term_of(b)});
  const Expr inexact = widened(b) * 1.0_c;
  return (a == b) | (isfinite(b) & (abs(widened(a) - inexact) <= absolute + relative * abs(inexact)));
}

Expr bitwise_left_shift(const Expr& x, const Expr& count) {
  return shifted("bitwise_left_shift", Op::shift_left, x, count);
}
Expr bitwise_right_shift(const Expr& x, const Expr& count) {
  return shifted("bitwise_right_shift", Op::shift_right, x, count);
}

Expr logical_and(const Expr& a, const Expr& b) { return logical("logical_and", Op::bitwise_and, a, b); }
Expr logical_or(const Expr& a, const Expr& b) { return logical("logical_or", Op::bitwise_or, a, b); }
Expr logical_xor(const Expr& a, const Expr& b) { return logical("logical_xor", Op::bitwise_xor, a, b); }
Expr logical_not(const Expr& x) { return x == constant(false); }

}  // namespace weft
