// The matrix product.
#pragma once

#include <weft/tensor.hpp>

namespace weft {

/// The product of two matrices. Floats go to BLAS or cuBLASLt, and are summed in `f32` or better.
WEFT_API Expr matmul(const Expr& a, const Expr& b);

}  // namespace weft
