// The element-wise functions that are rows of the op table, and their derivatives.
#include <weft/functions.hpp>

#include <cmath>
#include <numbers>

#include "dsl/derivative.hpp"
#include "dsl/digamma.hpp"

namespace weft {

using namespace detail::literals;
using detail::apply;
using detail::constant;
using detail::Cotangent;
using detail::term_of;
using ir::Op;

namespace {

/// `op` with its operands exchanged, once they have been checked in the user's order.
Expr apply_reversed(detail::Operation operation, Op op, const Expr& a, const Expr& b) {
  detail::check_operands(operation, std::array{&term_of(a), &term_of(b)});
  return detail::elementwise(operation, op, std::array{&term_of(b), &term_of(a)});
}

Expr rounded(Op op, const Expr& x) { return ir::is_inexact(x.dtype()) ? apply(op, x) : x; }

/// Half at a tie. A NaN stays live, so that what made it is not hidden.
Cotangent if_chosen(const Cotangent& g, const Expr& wins, const Expr& ties, const Expr& loses) {
  const auto share = [&](const Expr& x) { return where(wins, x, where(ties, 0.5_c * x, 0_c)); };
  return g.mapped(share).known_zero_unless(~loses);
}

/// x to the power of 0 is 1 even at 0, and 0 to a power is constant wherever it is smooth.
std::optional<Cotangent> pull_power(const Cotangent& g, const Expr& base, const Expr& exponent, const Expr& y,
                                    std::size_t position) {
  if (position == 1) return g * (log(where(base == 0_c, 1_c, base)) * y);
  if (term_of(exponent).kind != ir::NodeKind::constant)
    return g * (exponent * pow(where((exponent == 0_c) & (base == 0_c), 1_c, base), exponent - 1_c));
  const double value = ir::decode_real(exponent.dtype(), term_of(exponent).immediate);
  if (value == 0) return {};
  return value == 1 ? g : g * (exponent * pow(base, constant(value - 1)));
}

/// The cotangent of the operand `x`, at `position`, of an operation whose result is `y`. If there is a second operand,
/// that is `other`. Nothing stands for 0.
///
/// Each form stays accurate in the tails, and overflows only where the derivative does.
std::optional<Cotangent> pull(Op op, const Cotangent& g, std::size_t position, const Expr& x, const Expr& other,
                              const Expr& y) {
  using namespace std::numbers;
  const bool is_first = position == 0;
  const auto bell = [](const Expr& t) { return exp(-square(t)) * constant(2 * inv_sqrtpi); };
  const auto one_less_square = [&] { return where(abs(x) < 0.5_c, 1_c - square(x), (1_c - x) * (1_c + x)); };
  switch (op) {
    case Op::copy:
    case Op::add: return g;
    case Op::subtract: return is_first ? g : -g;
    case Op::negative: return -g;
    case Op::multiply: return g * other;
    case Op::divide: return is_first ? g / other : -(g / x * y);
    case Op::fmod: return is_first ? g : g * round((y - other) / x);
    case Op::abs: return g.mapped([&](const Expr& each) { return where(x >= 0_c, each, -each); });
    case Op::maximum: return if_chosen(g, x > other, x == other, x < other);
    case Op::minimum: return if_chosen(g, x < other, x == other, x > other);
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round: return {};
    case Op::sqrt: return g * (0.5_c / y);
    case Op::rsqrt: return g * (constant(-0.5) * y / x);
    case Op::cbrt: return g / (3_c * square(y));
    case Op::hypot: return g * where(y == 0_c, 0.5_c, x / y);
    case Op::pow: return pull_power(g, is_first ? x : other, is_first ? other : x, y, position);
    case Op::exp: return g * y;
    case Op::exp2: return g * (y * constant(ln2));
    case Op::expm1: return g * exp(x);
    case Op::log: return g / x;
    case Op::log2: return g * (constant(log2e) / x);
    case Op::log10: return g * (constant(log10e) / x);
    case Op::log1p: return g / (1_c + x);
    case Op::sin: return g * cos(x);
    case Op::cos: return -(g * sin(x));
    case Op::tan: return g * (1_c + square(y));
    case Op::asin: return g * rsqrt(one_less_square());
    case Op::acos: return -(g * rsqrt(one_less_square()));
    case Op::atan: return g / (1_c + square(x));
    case Op::atan2: return g * ((is_first ? other : -other) / hypot(x, other) / hypot(x, other));
    case Op::sinh: return g * cosh(x);
    case Op::cosh: return g * sinh(x);
    case Op::tanh: return g * (4_c * sigmoid(2_c * x) * sigmoid(constant(-2) * x));
    case Op::asinh: return g / hypot(x, 1_c);
    case Op::acosh: return g * (rsqrt(x - 1_c) * rsqrt(x + 1_c));
    case Op::atanh: return g / one_less_square();
    case Op::erf: return g * bell(x);
    case Op::erfc: return -(g * bell(x));
    case Op::lgamma: return g * detail::digamma(x);
    case Op::sigmoid: return g * (y * sigmoid(-x));
    case Op::softplus: return g * sigmoid(x);
    // Equal infinities have no difference.
    case Op::logaddexp: return g * sigmoid(where((x == other) & isinf(x), 0_c, x - other));
    case Op::gelu: {
      const Expr t = x * constant(sqrt2 / 2);
      return g * (0.5_c * (erfc(-t) + where(abs(t) > 32_c, 0_c, t * bell(t))));
    }
    default: detail::fail_no_derivative(ir::info(op).name);
  }
}

}  // namespace

// 16-bit reals are differentiated in f32, and only the gradient is rounded.
void detail::pull_elementwise(const Term& term, const Cotangent& g, std::size_t position, Adjoint& operand) {
  const auto wide = [&](std::size_t i) { return widened(share(*term.operands()[i])); };
  const Shape& shape = term.operands()[position]->shape;
  if (term.op == Op::astype) return operand.add(g.astype(wide(0).dtype()), shape);
  if (term.op == Op::where)
    return operand.add(g.only_where(position == 1 ? wide(0) : ~wide(0), Cotangent::Guard::strict), shape);
  const bool is_binary = term.arity == 2;
  const Expr y = !ir::is_half(term.dtype) || term.op == Op::bitcast ? share(term)
                 : is_binary                                        ? apply(term.op, wide(0), wide(1))
                                                                    : apply(term.op, wide(0));
  const Expr other = is_binary ? wide(1 - position) : Expr();
  if (const std::optional<Cotangent> pulled = pull(term.op, g, position, wide(position), other, y))
    operand.add(*pulled, shape);
}

Expr negative(const Expr& x) { return apply(Op::negative, x); }
Expr abs(const Expr& x) { return apply(Op::abs, x); }
Expr sqrt(const Expr& x) { return apply(Op::sqrt, x); }
Expr exp(const Expr& x) { return apply(Op::exp, x); }
Expr exp2(const Expr& x) { return apply(Op::exp2, x); }
Expr expm1(const Expr& x) { return apply(Op::expm1, x); }
Expr log(const Expr& x) { return apply(Op::log, x); }
Expr log2(const Expr& x) { return apply(Op::log2, x); }
Expr log10(const Expr& x) { return apply(Op::log10, x); }
Expr log1p(const Expr& x) { return apply(Op::log1p, x); }
Expr sin(const Expr& x) { return apply(Op::sin, x); }
Expr cos(const Expr& x) { return apply(Op::cos, x); }
Expr tan(const Expr& x) { return apply(Op::tan, x); }
Expr asin(const Expr& x) { return apply(Op::asin, x); }
Expr acos(const Expr& x) { return apply(Op::acos, x); }
Expr atan(const Expr& x) { return apply(Op::atan, x); }
Expr sinh(const Expr& x) { return apply(Op::sinh, x); }
Expr cosh(const Expr& x) { return apply(Op::cosh, x); }
Expr tanh(const Expr& x) { return apply(Op::tanh, x); }
Expr asinh(const Expr& x) { return apply(Op::asinh, x); }
Expr acosh(const Expr& x) { return apply(Op::acosh, x); }
Expr atanh(const Expr& x) { return apply(Op::atanh, x); }
Expr rsqrt(const Expr& x) { return apply(Op::rsqrt, x); }
Expr cbrt(const Expr& x) { return apply(Op::cbrt, x); }
Expr erf(const Expr& x) { return apply(Op::erf, x); }
Expr erfc(const Expr& x) { return apply(Op::erfc, x); }
Expr lgamma(const Expr& x) { return apply(Op::lgamma, x); }
Expr sigmoid(const Expr& x) { return apply(Op::sigmoid, x); }
Expr softplus(const Expr& x) { return apply(Op::softplus, x); }
Expr gelu(const Expr& x) { return apply(Op::gelu, x); }
Expr bitwise_invert(const Expr& x) { return apply(Op::bitwise_invert, x); }

Expr floor(const Expr& x) { return rounded(Op::floor, x); }
Expr ceil(const Expr& x) { return rounded(Op::ceil, x); }
Expr trunc(const Expr& x) { return rounded(Op::trunc, x); }
Expr round(const Expr& x) { return rounded(Op::round, x); }

Expr add(const Expr& a, const Expr& b) { return apply(Op::add, a, b); }
Expr subtract(const Expr& a, const Expr& b) { return apply(Op::subtract, a, b); }
Expr multiply(const Expr& a, const Expr& b) { return apply(Op::multiply, a, b); }
Expr divide(const Expr& a, const Expr& b) { return apply(Op::divide, a, b); }
Expr maximum(const Expr& a, const Expr& b) { return apply(Op::maximum, a, b); }
Expr minimum(const Expr& a, const Expr& b) { return apply(Op::minimum, a, b); }
Expr hypot(const Expr& a, const Expr& b) { return apply(Op::hypot, a, b); }
Expr logaddexp(const Expr& a, const Expr& b) { return apply(Op::logaddexp, a, b); }
Expr equal(const Expr& a, const Expr& b) { return apply(Op::equal, a, b); }
Expr not_equal(const Expr& a, const Expr& b) { return apply(Op::not_equal, a, b); }
Expr less(const Expr& a, const Expr& b) { return apply(Op::less, a, b); }
Expr less_equal(const Expr& a, const Expr& b) { return apply(Op::less_equal, a, b); }
Expr bitwise_and(const Expr& a, const Expr& b) { return apply(Op::bitwise_and, a, b); }
Expr bitwise_or(const Expr& a, const Expr& b) { return apply(Op::bitwise_or, a, b); }
Expr bitwise_xor(const Expr& a, const Expr& b) { return apply(Op::bitwise_xor, a, b); }
Expr atan2(const Expr& y, const Expr& x) { return apply(Op::atan2, y, x); }
Expr greater(const Expr& a, const Expr& b) { return apply_reversed("greater", Op::less, a, b); }
Expr greater_equal(const Expr& a, const Expr& b) { return apply_reversed("greater_equal", Op::less_equal, a, b); }

Expr where(const Expr& condition, const Expr& a, const Expr& b) { return apply(Op::where, condition, a, b); }
Expr astype(const Expr& x, DType dtype) { return detail::convert("astype", term_of(x), dtype); }

Expr bitcast(const Expr& x, DType dtype) {
  const auto has_plain_bits = [](DType each) { return ir::is_integer(each) || ir::is_real(each); };
  if (!has_plain_bits(x.dtype()) || !has_plain_bits(dtype) || size_of(x.dtype()) != size_of(dtype)) {
    fail("bitcast: {} and {} are not integers or reals of one size", x.dtype(), dtype);
  }
  detail::Draft result(ir::NodeKind::apply, dtype, x.shape());
  result->op = Op::bitcast;
  result->add_operand("bitcast", term_of(x));
  return result;
}

}  // namespace weft
