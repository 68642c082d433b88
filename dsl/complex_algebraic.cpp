// Complex division, sign and square root: the textbook formulas, on operands that are first scaled to about 1.
#include "dsl/complex_functions.hpp"

namespace weft::detail::complex {
namespace {

using namespace literals;

/// A power of 4 near the larger part of a number, to scale it by without rounding. Its exponent is kept as it lies in
/// the bits of a real, and is clamped so that the power and its reciprocal are both normal.
class Magnitude {
 public:
  explicit Magnitude(const Parts& z) : dtype_(z.x.dtype()) {
    const auto exponent_of = [&](const Expr& part) {
      return bitcast(part, ir::same_size_integer(dtype_)) & field(2 * bias() + 1);
    };
    // The bias is odd, so an odd field is an even exponent.
    exponent_ = minimum(maximum(exponent_of(z.x), exponent_of(z.y)) | field(1), field(2 * bias() - 1));
  }

  Parts divided_out_of(const Parts& z) const { return {z.x * reciprocal(), z.y * reciprocal()}; }
  Expr reciprocal() const { return bitcast(field(2 * bias()) - exponent_, dtype_); }
  Expr root() const { return root_of(exponent_ - field(bias())); }
  /// The root of a ratio is in range even where the ratio is not.
  Expr root_of_ratio_to(const Magnitude& other) const { return root_of(exponent_ - other.exponent_); }

 private:
  std::int64_t bias() const { return max_exponent(dtype_) - 1; }
  Expr field(std::int64_t value) const { return constant(value << ir::info(dtype_).fraction_bits); }
  Expr root_of(const Expr& unbiased) const {
    return bitcast(apply(ir::Op::shift_right, unbiased, 1_c) + field(bias()), dtype_);
  }

  DType dtype_;
  Expr exponent_;
};

Expr norm(const Parts& z) { return z.x * z.x + z.y * z.y; }

}  // namespace

Expr divide(const Expr& numerator, const Expr& denominator) {
  const Magnitude above(parts_of(numerator));
  const Magnitude below(parts_of(denominator));
  const Parts w = below.divided_out_of(parts_of(denominator));
  const Expr divisor = norm(w);
  // A zero or an infinity leaves only its direction in the product, so that the divisor makes an infinity or a zero.
  const Parts conjugate{where(isinf(w.x) | (divisor == 0_c), copysign(1_c, w.x), w.x),
                        -where(isinf(w.y), copysign(1_c, w.y), w.y)};
  const Expr root = above.root_of_ratio_to(below);
  return numerator * above.reciprocal() * joined(conjugate) / divisor * root * root;
}

Parts sign(const Parts& z) {
  const Parts w = Magnitude(z).divided_out_of(z);
  const Expr modulus = sqrt(norm(w));
  return {where(modulus == 0_c, 0_c, w.x / modulus), where(modulus == 0_c, 0_c, w.y / modulus)};
}

// The larger part of the root is a sum that cannot cancel, and twice the product of the parts is y.
Parts sqrt(const Parts& z) {
  const Magnitude magnitude(z);
  const Parts w = magnitude.divided_out_of(z);
  const Expr larger = where(isinf(z), infinity(), sqrt((abs(w.x) + sqrt(norm(w))) * 0.5_c) * magnitude.root());
  const Expr smaller = where((larger == 0_c) | isinf(z.y), abs(z.y), abs(z.y) / (larger + larger));
  const Expr is_left = z.x < 0_c;
  return {where(is_left, smaller, larger), copysign(where(is_left, larger, smaller), z.y)};
}

}  // namespace weft::detail::complex
