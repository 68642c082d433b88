// The element-wise functions that are rows of the op table.
#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"

namespace weft {

using detail::apply;
using detail::term_of;
using ir::Op;

namespace {

/// `op` with its operands exchanged, once they have been checked in the user's order.
Expr apply_reversed(detail::Operation operation, Op op, const Expr& a, const Expr& b) {
  detail::check_operands(operation, std::array{&term_of(a), &term_of(b)});
  return detail::elementwise(operation, op, std::array{&term_of(b), &term_of(a)});
}

Expr rounded(Op op, const Expr& x) { return ir::is_inexact(x.dtype()) ? apply(op, x) : x; }

}  // namespace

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
