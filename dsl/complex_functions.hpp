// The complex functions, each as a formula in the parts of its argument. docs/complex.md has their errors.
//
// The fast tier contracts products into sums, so no formula here may rely on a product being rounded.
#pragma once

#include <limits>

#include "dsl/complex.hpp"

namespace weft::detail::complex {

/// x + i y. The parts are both f32 or both f64, and are not weak.
struct Parts {
  Expr x, y;
};

inline Parts parts_of(const Expr& z) { return {real(z), imag(z)}; }
inline Expr joined(const Parts& z) { return pair(z.x, z.y); }

inline Expr isinf(const Parts& z) { return isinf(z.x) | isinf(z.y); }
inline Expr infinity() { return constant(std::numeric_limits<double>::infinity()); }

/// The exponent of the first power of 2 that overflows.
inline int max_exponent(DType part) {
  return part == f32 ? std::numeric_limits<float>::max_exponent : std::numeric_limits<double>::max_exponent;
}

/// `a` where the condition holds and `b` elsewhere, in the dtype of `part`.
inline Expr either(const Expr& condition, double a, double b, const Expr& part) {
  return where(condition, astype(constant(a), part.dtype()), constant(b));
}

// complex_algebraic.cpp

/// The numerator may be real.
Expr divide(const Expr& numerator, const Expr& denominator);
Parts sign(const Parts& z);
Parts sqrt(const Parts& z);

// complex_exponential.cpp

Parts exp(const Parts& z);
Parts exp2(const Parts& z);
Parts expm1(const Parts& z);
Parts sinh(const Parts& z);
Parts cosh(const Parts& z);
Parts tanh(const Parts& z);

// complex_logarithmic.cpp

Parts log(const Parts& z);
Parts log2(const Parts& z);
Parts log10(const Parts& z);
Parts log1p(const Parts& z);
Parts asin(const Parts& z);
Parts acos(const Parts& z);
Parts acosh(const Parts& z);
Parts atanh(const Parts& z);

}  // namespace weft::detail::complex
