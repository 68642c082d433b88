// Products of matrices and of tensors. docs/matmul.md says which become library calls, and what folds into those.
#pragma once

#include <string_view>

#include <weft/views.hpp>

namespace weft {

/// NumPy's `a @ b`. The last two axes are matrices, and the others broadcast. A vector counts as a row on the left and
/// as a column on the right, and that axis is dropped from the result. 16-bit reals are summed in `f32`.
WEFT_API Expr matmul(const Expr& a, const Expr& b, Compute compute = {});

/// `alpha * matmul(a, b) + beta * c`, rounded to 16 bits only once. Where `beta` is 0, the values of `c` do not matter.
WEFT_API Expr gemm(const Expr& alpha, const Expr& a, const Expr& b, const Expr& beta, const Expr& c,
                   Compute compute = {});

/// NumPy's `einsum`, such as `einsum("bij,bjk->bik", {a, b})`. It chooses the order of the products.
WEFT_API Expr einsum(std::string_view subscripts, const Formulas& operands, Compute compute = {});

/// Sums over the last `count` axes of `a` and the first of `b`. The other axes of `a` come first in the result.
WEFT_API Expr tensordot(const Expr& a, const Expr& b, int count = 2);
/// Sums over each axis in `of_a` together with the one at the same place in `of_b`.
WEFT_API Expr tensordot(const Expr& a, const Expr& b, const Dims& of_a, const Dims& of_b);

/// NumPy's `dot`: sums over the last axis of `a` and the second last of `b`, and multiplies if either has none.
WEFT_API Expr dot(const Expr& a, const Expr& b);

/// Each element of `a` times each of `b`, as a matrix. Both are flattened first.
WEFT_API Expr outer(const Expr& a, const Expr& b);

}  // namespace weft
