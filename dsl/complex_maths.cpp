// Functions of complex numbers.
#include "dsl/complex_maths.hpp"

#include "dsl/complex.hpp"

namespace weft::detail {

using namespace literals;

std::optional<Expr> complex_maths(ir::Op op, std::span<const Expr> operands) {
  const Expr& z = operands.front();
  if (op == ir::Op::abs) return hypot(real(z), imag(z));
  return {};
}

Expr complex_sign(const Expr& z) { return where(z == 0_c, z, z / abs(z)); }

}  // namespace weft::detail
