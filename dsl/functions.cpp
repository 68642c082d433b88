// The element-wise functions: each is a row of the op table, or is composed from some.
#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"

namespace weft {
namespace {

using detail::term_of;
using ir::Op;

template <class... Operands>
Expr apply(Op op, const Operands&... operands) {
  return detail::elementwise(ir::info(op).name, op, {&term_of(operands)...});
}

/// `op` with its operands exchanged, once they have been checked in the user's order.
Expr apply_reversed(detail::Operation operation, Op op, const Expr& a, const Expr& b) {
  detail::Draft result = detail::elementwise(operation, op, {&term_of(a), &term_of(b)});
  std::swap(result->operand_terms[0], result->operand_terms[1]);
  return result;
}

Expr constant_like(const Expr& x, std::int64_t value) { return detail::constant(x.dtype(), value); }

}  // namespace

Expr add(const Expr& a, const Expr& b) { return apply(Op::add, a, b); }
Expr subtract(const Expr& a, const Expr& b) { return apply(Op::subtract, a, b); }
Expr multiply(const Expr& a, const Expr& b) { return apply(Op::multiply, a, b); }
Expr divide(const Expr& a, const Expr& b) { return apply(Op::divide, a, b); }
Expr negative(const Expr& x) { return apply(Op::negative, x); }
Expr abs(const Expr& x) { return apply(Op::abs, x); }
Expr square(const Expr& x) { return x * x; }
Expr sqrt(const Expr& x) { return apply(Op::sqrt, x); }

Expr maximum(const Expr& a, const Expr& b) { return apply(Op::maximum, a, b); }
Expr minimum(const Expr& a, const Expr& b) { return apply(Op::minimum, a, b); }
Expr relu(const Expr& x) { return maximum(x, constant_like(x, 0)); }

Expr exp(const Expr& x) { return apply(Op::exp, x); }
Expr log(const Expr& x) { return apply(Op::log, x); }
Expr tanh(const Expr& x) { return apply(Op::tanh, x); }
Expr erf(const Expr& x) { return apply(Op::erf, x); }

Expr sigmoid(const Expr& x) {
  const detail::Term& term = term_of(x);
  const Expr real = term.weak ? x * detail::constant(f64, 1) : astype(x, detail::real_type_for(term));
  const Expr one = constant_like(real, 1);
  const Expr small = exp(-abs(real));
  return where(real < constant_like(real, 0), small, one) / (one + small);
}

Expr equal(const Expr& a, const Expr& b) { return apply(Op::equal, a, b); }
Expr not_equal(const Expr& a, const Expr& b) { return apply(Op::not_equal, a, b); }
Expr less(const Expr& a, const Expr& b) { return apply(Op::less, a, b); }
Expr less_equal(const Expr& a, const Expr& b) { return apply(Op::less_equal, a, b); }
Expr greater(const Expr& a, const Expr& b) { return apply_reversed("greater", Op::less, a, b); }
Expr greater_equal(const Expr& a, const Expr& b) { return apply_reversed("greater_equal", Op::less_equal, a, b); }

Expr bitwise_and(const Expr& a, const Expr& b) { return apply(Op::bitwise_and, a, b); }
Expr bitwise_or(const Expr& a, const Expr& b) { return apply(Op::bitwise_or, a, b); }
Expr bitwise_xor(const Expr& a, const Expr& b) { return apply(Op::bitwise_xor, a, b); }
Expr bitwise_invert(const Expr& x) { return apply(Op::bitwise_invert, x); }
Expr logical_not(const Expr& x) { return x == constant_like(x, 0); }

Expr where(const Expr& condition, const Expr& a, const Expr& b) { return apply(Op::where, condition, a, b); }
Expr astype(const Expr& x, DType dtype) { return detail::convert("astype", term_of(x), dtype); }

}  // namespace weft
