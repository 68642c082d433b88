// Element-wise functions. Broadcasting and promotion are NumPy 2's, and special values the array API standard's.
//
// Each gives the same bits fused as alone. Those marked (c) also take complex numbers.
#pragma once

#include <optional>

#include <weft/tensor.hpp>

namespace weft {

// Arithmetic. Integers wrap.
WEFT_API Expr add(const Expr& a, const Expr& b);       ///< (c)
WEFT_API Expr subtract(const Expr& a, const Expr& b);  ///< (c)
WEFT_API Expr multiply(const Expr& a, const Expr& b);  ///< (c)
WEFT_API Expr divide(const Expr& a, const Expr& b);    ///< (c) Integers are divided in `f64`.
WEFT_API Expr negative(const Expr& x);                 ///< (c)
WEFT_API Expr positive(const Expr& x);                 ///< (c)
WEFT_API Expr abs(const Expr& x);                      ///< (c)
WEFT_API Expr sign(const Expr& x);                     ///< (c)
WEFT_API Expr square(const Expr& x);                   ///< (c)
WEFT_API Expr reciprocal(const Expr& x);               ///< (c)
/// Python's `//` and `%`, and C's `fmod`. An integer divided by 0 gives 0.
WEFT_API Expr floor_divide(const Expr& a, const Expr& b);
WEFT_API Expr remainder(const Expr& a, const Expr& b);
WEFT_API Expr fmod(const Expr& a, const Expr& b);
/// (c) An integer to a negative power is truncated towards 0, and is an error if the power is a literal.
WEFT_API Expr pow(const Expr& base, const Expr& exponent);
/// (c) By repeated squaring, which is quicker than `pow` and may lose half an ULP for each unit of the exponent.
WEFT_API Expr powi(const Expr& base, std::int64_t exponent);
Expr powi(const Expr& base, std::floating_point auto exponent) = delete;

// These propagate NaN.
WEFT_API Expr maximum(const Expr& a, const Expr& b);
WEFT_API Expr minimum(const Expr& a, const Expr& b);
/// Keeps the dtype of `x`, unless a bound is of a wider kind. Either bound may be `none`.
WEFT_API Expr clip(const Expr& x, const std::optional<Expr>& low, const std::optional<Expr>& high = {});

// Integers pass through these unchanged.
WEFT_API Expr floor(const Expr& x);
WEFT_API Expr ceil(const Expr& x);
WEFT_API Expr trunc(const Expr& x);
WEFT_API Expr round(const Expr& x);  ///< (c) Halves go to the even neighbour.

// Maths functions, as accurate as the current `Accuracy` says. Integers become the narrowest real that holds them.
WEFT_API Expr sqrt(const Expr& x);   ///< (c)
WEFT_API Expr exp(const Expr& x);    ///< (c)
WEFT_API Expr exp2(const Expr& x);   ///< (c)
WEFT_API Expr expm1(const Expr& x);  ///< (c)
WEFT_API Expr log(const Expr& x);    ///< (c)
WEFT_API Expr log2(const Expr& x);   ///< (c)
WEFT_API Expr log10(const Expr& x);  ///< (c)
WEFT_API Expr log1p(const Expr& x);  ///< (c)
WEFT_API Expr sin(const Expr& x);    ///< (c)
WEFT_API Expr cos(const Expr& x);    ///< (c)
WEFT_API Expr tan(const Expr& x);    ///< (c)
WEFT_API Expr asin(const Expr& x);   ///< (c)
WEFT_API Expr acos(const Expr& x);   ///< (c)
WEFT_API Expr atan(const Expr& x);   ///< (c)
WEFT_API Expr sinh(const Expr& x);   ///< (c)
WEFT_API Expr cosh(const Expr& x);   ///< (c)
WEFT_API Expr tanh(const Expr& x);   ///< (c)
WEFT_API Expr asinh(const Expr& x);  ///< (c)
WEFT_API Expr acosh(const Expr& x);  ///< (c)
WEFT_API Expr atanh(const Expr& x);  ///< (c)
WEFT_API Expr rsqrt(const Expr& x);
WEFT_API Expr cbrt(const Expr& x);
WEFT_API Expr erf(const Expr& x);
WEFT_API Expr erfc(const Expr& x);
WEFT_API Expr lgamma(const Expr& x);
WEFT_API Expr atan2(const Expr& y, const Expr& x);
WEFT_API Expr hypot(const Expr& a, const Expr& b);
WEFT_API Expr logaddexp(const Expr& a, const Expr& b);

// Activations. None overflows on the way.
WEFT_API Expr relu(const Expr& x);                      ///< maximum(x, 0)
WEFT_API Expr prelu(const Expr& x, const Expr& slope);  ///< x where it is positive, and slope * x elsewhere
WEFT_API Expr sigmoid(const Expr& x);                   ///< 1 / (1 + exp(-x))
WEFT_API Expr softplus(const Expr& x);                  ///< log(1 + exp(x))
WEFT_API Expr gelu(const Expr& x);                      ///< x (1 + erf(x / sqrt 2)) / 2
WEFT_API Expr swish(const Expr& x);                     ///< x sigmoid(x)
WEFT_API Expr swish(const Expr& x, const Expr& beta);   ///< x sigmoid(beta x)

// The parts of a floating-point number.
WEFT_API Expr isnan(const Expr& x);     ///< (c)
WEFT_API Expr isinf(const Expr& x);     ///< (c)
WEFT_API Expr isfinite(const Expr& x);  ///< (c)
WEFT_API Expr signbit(const Expr& x);
WEFT_API Expr copysign(const Expr& magnitude, const Expr& sign);
WEFT_API Expr nextafter(const Expr& from, const Expr& towards);

// The parts of a complex number. A real one is its own real part. Those of a tensor are views, and can be assigned to.
WEFT_API Expr make_complex(const Expr& real, const Expr& imag);
WEFT_API Expr real(const Expr& x);
WEFT_API Expr imag(const Expr& x);
WEFT_API Tensor real(const Tensor& x);
WEFT_API Tensor imag(const Tensor& x);
WEFT_API Expr conj(const Expr& x);
WEFT_API Expr angle(const Expr& x);

// Comparisons of integers are exact, whatever their dtypes.
WEFT_API Expr equal(const Expr& a, const Expr& b);      ///< (c)
WEFT_API Expr not_equal(const Expr& a, const Expr& b);  ///< (c)
WEFT_API Expr less(const Expr& a, const Expr& b);
WEFT_API Expr less_equal(const Expr& a, const Expr& b);
WEFT_API Expr greater(const Expr& a, const Expr& b);
WEFT_API Expr greater_equal(const Expr& a, const Expr& b);
/// (c) Whether `a` is within `absolute + relative * abs(b)` of `b`.
WEFT_API Expr isclose(const Expr& a, const Expr& b, double relative = 1e-5, double absolute = 1e-8);

// For booleans and integers. A shift by a negative count, or past the width, gives 0, or -1 for a negative number.
WEFT_API Expr bitwise_and(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_or(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_xor(const Expr& a, const Expr& b);
WEFT_API Expr bitwise_invert(const Expr& x);
WEFT_API Expr bitwise_left_shift(const Expr& x, const Expr& count);
WEFT_API Expr bitwise_right_shift(const Expr& x, const Expr& count);

// (c) Anything but zero is true.
WEFT_API Expr logical_and(const Expr& a, const Expr& b);
WEFT_API Expr logical_or(const Expr& a, const Expr& b);
WEFT_API Expr logical_xor(const Expr& a, const Expr& b);
WEFT_API Expr logical_not(const Expr& x);
WEFT_API Expr where(const Expr& condition, const Expr& a, const Expr& b);

/// Reals become integers by truncation; that saturates, and NaN gives 0. A complex number becomes only a bool or
/// another complex one: say `real(x)` to drop its imaginary part.
WEFT_API Expr astype(const Expr& x, DType dtype);
/// The same bits as another integer or real dtype of the same size.
WEFT_API Expr bitcast(const Expr& x, DType dtype);

inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return subtract(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return multiply(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return divide(a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return remainder(a, b); }
inline Expr operator+(const Expr& x) { return positive(x); }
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
inline Expr operator<<(const Expr& x, const Expr& count) { return bitwise_left_shift(x, count); }
inline Expr operator>>(const Expr& x, const Expr& count) { return bitwise_right_shift(x, count); }
inline Expr operator~(const Expr& x) { return bitwise_invert(x); }
inline Expr operator!(const Expr& x) { return logical_not(x); }

// On a formula these rebind the handle. On a tensor they write in place.
inline Expr& operator+=(Expr& a, const Expr& b) { return a = a + b; }
inline Expr& operator-=(Expr& a, const Expr& b) { return a = a - b; }
inline Expr& operator*=(Expr& a, const Expr& b) { return a = a * b; }
inline Expr& operator/=(Expr& a, const Expr& b) { return a = a / b; }

}  // namespace weft
