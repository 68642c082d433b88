// Element-wise functions, views and the matrix product. Broadcasting and promotion are NumPy 2's.
#pragma once

#include <weft/tensor.hpp>

namespace weft {

// Each of these gives the same bits fused as alone. Integers wrap.
WEFT_API Expr add(const Expr& a, const Expr& b);
WEFT_API Expr subtract(const Expr& a, const Expr& b);
WEFT_API Expr multiply(const Expr& a, const Expr& b);
/// True division: integers are divided in `f64`.
WEFT_API Expr divide(const Expr& a, const Expr& b);
WEFT_API Expr negative(const Expr& x);
WEFT_API Expr abs(const Expr& x);
WEFT_API Expr square(const Expr& x);
WEFT_API Expr sqrt(const Expr& x);

// These three propagate NaN.
WEFT_API Expr maximum(const Expr& a, const Expr& b);
WEFT_API Expr minimum(const Expr& a, const Expr& b);
WEFT_API Expr relu(const Expr& x);

// Within 4 ULP over the whole range on the CPU, and within NVIDIA's bounds on CUDA.
WEFT_API Expr exp(const Expr& x);
WEFT_API Expr log(const Expr& x);
WEFT_API Expr tanh(const Expr& x);
WEFT_API Expr erf(const Expr& x);
/// 1 / (1 + exp(-x)), without overflow at either end.
WEFT_API Expr sigmoid(const Expr& x);

WEFT_API Expr equal(const Expr& a, const Expr& b);
WEFT_API Expr not_equal(const Expr& a, const Expr& b);
WEFT_API Expr less(const Expr& a, const Expr& b);
WEFT_API Expr less_equal(const Expr& a, const Expr& b);
WEFT_API Expr greater(const Expr& a, const Expr& b);
WEFT_API Expr greater_equal(const Expr& a, const Expr& b);

// For booleans and integers.
WEFT_API Expr bitwise_and(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_or(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_xor(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_invert(const Expr& x);
WEFT_API Expr logical_not(const Expr& x);

/// `a` where `condition` is not zero, and `b` elsewhere.
WEFT_API Expr where(const Expr& condition, const Expr& a, const Expr& b);
/// Floats become integers by truncation; that saturates, and NaN gives 0.
WEFT_API Expr astype(const Expr& x, DType dtype);

inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return subtract(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return multiply(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return divide(a, b); }
inline Expr operator-(const Expr& x) { return negative(x); }
inline Expr operator==(const Expr& a, const Expr& b) { return equal(a, b); }
inline Expr operator!=(const Expr& a, const Expr& b) { return not_equal(a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return less(a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return less_equal(a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return greater(a, b); }
inline Expr operator>=(const Expr& a, const Expr& b) { return greater_equal(a, b); }
inline Expr operator&(const Expr& a, const Expr& b) { return bitwise_and(a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return bitwise_or(a, b); }
inline Expr operator^(const Expr& a, const Expr& b) { return bitwise_xor(a, b); }
inline Expr operator~(const Expr& x) { return bitwise_invert(x); }
inline Expr operator!(const Expr& x) { return logical_not(x); }

// A view of a tensor is a tensor over the same storage, and a view of a formula is a formula.

/// Axis `i` of the result is axis `axes[i]` of `x`.
WEFT_API Tensor permute_dims(const Tensor& x, const Dims& axes);
WEFT_API Expr permute_dims(const Expr& x, const Dims& axes);
WEFT_API Tensor broadcast_to(const Tensor& x, const Shape& shape);
WEFT_API Expr broadcast_to(const Expr& x, const Shape& shape);
inline Tensor transpose(const Tensor& x) { return x.T(); }
inline Expr transpose(const Expr& x) { return x.T(); }
inline Tensor reshape(const Tensor& x, const Shape& shape) { return x.reshape(shape); }
inline Expr reshape(const Expr& x, const Shape& shape) { return x.reshape(shape); }

/// The product of two matrices. Floats go to BLAS or cuBLASLt, at their full precision.
WEFT_API Expr matmul(const Expr& a, const Expr& b);

}  // namespace weft
