// The complex exponentials and hyperbolic functions.
#include <array>
#include <cmath>
#include <numbers>

#include "dsl/complex_functions.hpp"
#include "ir/float_mode.hpp"

namespace weft::detail::complex {
namespace {

using namespace literals;
using std::numbers::ln2;

/// An exponential may overflow though its product with a sine or a cosine does not. So a large exponent gives up a
/// fixed amount, exactly, and the factor that this stands for joins the product. Twice is enough for the least sine.
class Growth {
 public:
  /// `power` is the exponential, and each unit of its argument is `bits` doublings.
  explicit Growth(const Expr& x, double (*power)(double) = std::exp, double bits = 1 / ln2) : exponent_(x) {
    const DefaultFloatMode mode;
    const int range = max_exponent(x.dtype());
    const double amount = std::floor(0.75 * range / bits);
    for (Expr& factor : factors_) {
      const Expr is_large = exponent_ > constant((range - 1) / bits);
      exponent_ = where(is_large, exponent_ - constant(amount), exponent_);
      factor = either(is_large, power(amount), 1, x);
    }
  }

  const Expr& exponent() const { return exponent_; }
  /// `modulus` is an exponential of `exponent()`.
  Expr product(const Expr& sine, const Expr& modulus) const { return sine * factors_[0] * factors_[1] * modulus; }

 private:
  Expr exponent_;
  std::array<Expr, 2> factors_;
};

/// Where the modulus is infinite and the angle unknown, the real part is still infinite.
Expr has_no_direction(const Expr& is_infinite, const Expr& angle) { return is_infinite & ~isfinite(angle); }

/// The number at an angle of y, whose modulus is an exponential of x.
Parts polar(const Parts& z, const Growth& growth, const Expr& modulus) {
  const Expr is_lost = has_no_direction(isinf(z.x), z.y);
  const Expr is_zero = (z.y == 0_c) | (is_lost & (z.x < 0_c));
  return {where(is_lost, modulus, growth.product(cos(z.y), modulus)),
          where(is_zero, copysign(0_c, z.y), growth.product(sin(z.y), modulus))};
}

}  // namespace

Parts exp(const Parts& z) {
  const Growth growth(z.x);
  return polar(z, growth, exp(growth.exponent()));
}

Parts exp2(const Parts& z) {
  const Growth growth(z.x, std::exp2, 1);
  return polar({z.x, z.y * constant(ln2)}, growth, exp2(growth.exponent()));
}

// exp x cos y - 1 is expm1 x cos y - (1 - cos y), and 1 - cos y is sin² y / (1 + cos y).
Parts expm1(const Parts& z) {
  const auto [x, y] = exp(z);
  const Expr cosine = cos(z.y);
  const Expr may_cancel = (abs(z.x) < 1_c) & (cosine > 0_c);
  return {where(may_cancel, expm1(z.x) * cosine - square(sin(z.y)) / (1_c + cosine), x - 1_c), y};
}

Parts sinh(const Parts& z) {
  const Growth growth(abs(z.x));
  const Expr& x = growth.exponent();
  const Expr keeps_x = has_no_direction(isinf(x) | (x == 0_c), z.y);
  return {where(keeps_x, z.x, growth.product(cos(z.y), copysign(sinh(x), z.x))),
          where(z.y == 0_c, z.y, growth.product(sin(z.y), cosh(x)))};
}

Parts cosh(const Parts& z) {
  const Growth growth(abs(z.x));
  const Expr& x = growth.exponent();
  const Expr sine = sin(z.y);
  const Expr y = where((x == 0_c) | (z.y == 0_c), copysign(0_c, sine), growth.product(sine, sinh(x)));
  return {where(has_no_direction(isinf(x), z.y), x, growth.product(cos(z.y), cosh(x))), y * copysign(1_c, z.x)};
}

// With e = exp(-2 |x|) and t = tan y, it is ((1 + t²) (1 - e²) + 4 i e t) / ((1 + t²) (1 - e)² + 4 e) up to the sign of
// x. No term overflows, and no sum cancels.
Parts tanh(const Parts& z) {
  const Expr exponent = abs(z.x) * constant(-2);
  const Expr e = exp(exponent);
  const Expr fall = -expm1(exponent);
  const Expr t = tan(where(isinf(z.x), copysign(0_c, z.y), z.y));
  const Expr weight = (1_c + t * t) * fall;
  const Expr divisor = weight * fall + 4_c * e;
  return {where(z.x == 0_c, z.x, copysign(weight * (1_c + e) / divisor, z.x)),
          where(z.y == 0_c, z.y, 4_c * e * t / divisor)};
}

}  // namespace weft::detail::complex
