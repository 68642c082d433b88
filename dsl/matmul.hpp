// What dense and sparse products share.
#pragma once

#include "dsl/primitives.hpp"

namespace weft::detail {

void check_compute(Operation operation, DType dtype, Compute compute);

/// The shape of `matmul`'s result. Throws if there is none.
Shape product_shape(Operation operation, const Shape& a, const Shape& b);

/// `matmul`, before the sums of 16-bit reals are rounded to those.
Expr wide_product(Operation operation, const Expr& a, const Expr& b, Compute compute);

/// A sum of products, in their own dtype.
inline Expr add_up(const Expr& products, std::uint64_t axes) {
  return reduce(products.dtype() == bool_ ? ir::Reducer::max : ir::Reducer::sum, products, axes);
}

/// What `gemm` makes of a wide product of two operands of `dtype`.
Expr scale_and_add(const Expr& alpha, const Expr& product, DType dtype, const Expr& beta, const Expr& c);

}  // namespace weft::detail
