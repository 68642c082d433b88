// The matrix product.
#include <algorithm>
#include <limits>

#include "dsl/primitives.hpp"

namespace weft {

Expr matmul(const Expr& a, const Expr& b) {
  if (a.ndim() != 2 || b.ndim() != 2) fail("matmul: takes two matrices, not shapes {} and {}", a.shape(), b.shape());
  if (a.shape(1) != b.shape(0)) {
    fail("matmul: shapes {} and {} do not chain: {} columns against {} rows", a.shape(), b.shape(), a.shape(1),
         b.shape(0));
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  if (ir::is_half(dtype)) return astype(matmul(astype(a, f32), astype(b, f32)), dtype);
  if (ir::is_complex(dtype)) {
    const auto times = [&](const Expr& real_matrix) {
      return ir::is_complex(b.dtype()) ? make_complex(matmul(real_matrix, real(b)), matmul(real_matrix, imag(b)))
                                       : matmul(real_matrix, b);
    };
    const Expr z = astype(a, ir::is_complex(a.dtype()) ? dtype : ir::part_of(dtype));
    if (!ir::is_complex(a.dtype())) return times(z);
    const Expr turned = times(imag(z));
    return times(real(z)) + make_complex(-imag(turned), real(turned));
  }
  const Expr left = astype(a, dtype);
  const Expr right = astype(b, dtype);
  detail::Draft product(ir::NodeKind::matmul, dtype, {a.shape(0), b.shape(1)});
  detail::check_shape("matmul", product->shape);
  product->add_operand("matmul", detail::term_of(left));
  product->add_operand("matmul", detail::term_of(right));

  // The libraries take only reals, and sizes that fit in 32 bits.
  const std::int64_t longest = std::max({a.shape(0), a.shape(1), b.shape(1)});
  if (ir::is_real(dtype) && longest <= std::numeric_limits<std::int32_t>::max()) return product;
  return detail::reduce(dtype == bool_ ? ir::Reducer::max : ir::Reducer::sum, left(all, all, newaxis) * right, 0b010);
}

}  // namespace weft
