// Applies element-wise operations to formulas, with NumPy's promotion and broadcasting.
#pragma once

#include <span>

#include "dsl/term.hpp"

namespace weft::detail {

using Terms = std::span<const Term* const>;

/// The dtype in which operands meet under a rule. Throws if the rule does not take them.
DType common_type(Operation operation, ir::Rule rule, Terms operands);

/// Widens `shape` to take in `other`, or throws.
void broadcast_into(Operation operation, Shape& shape, const Shape& other);

/// A row of the op table.
Expr elementwise(Operation operation, ir::Op op, Terms operands);

template <class... Operands>
Expr apply(ir::Op op, const Operands&... operands) {
  return elementwise(ir::info(op).name, op, std::array{&term_of(operands)...});
}

/// `x` in `dtype`, and no longer weak. An integer number that does not fit is an error.
Expr convert(Operation operation, const Term& x, DType dtype);

/// Whether every value that `x` can have is also one of the integer type `dtype`.
bool fits(const Term& x, DType dtype);

/// The value of `x`, if it is a real or integer number that was written into the formula.
std::optional<Scalar> literal_in(const Term& x);

/// Checks that the operands broadcast, and are on one device. Gives whether they are all weak.
bool check_operands(Operation operation, Terms operands);
Expr weakened(const Expr& x);

/// A function that is composed from others. `body` is given the operands in their common dtype, which is not complex,
/// and errors name `operation` rather than its parts.
template <class... Operands>
Expr composite(Operation operation, ir::Rule rule, auto&& body, const Operands&... operands) {
  const std::array terms{&term_of(operands)...};
  const bool weak = check_operands(operation, terms);
  const DType dtype = common_type(operation, rule, terms);
  if (ir::is_complex(dtype)) fail("{}: does not take complex numbers", operation);
  const Expr result = body(convert(operation, term_of(operands), dtype)...);
  return weak ? weakened(result) : result;
}

/// A 16-bit real as an f32, so that a composite rounds only once; anything else as it is.
inline Expr widened(const Expr& x) { return ir::is_half(x.dtype()) ? x.astype(f32) : x; }

namespace literals {
/// `2_c` and `0.5_c` are weak numbers that are compiled in, where `2` and `0.5` would be passed to the kernel.
inline Expr operator""_c(unsigned long long value) { return constant(value); }
inline Expr operator""_c(long double value) { return constant(value); }
}  // namespace literals

}  // namespace weft::detail
