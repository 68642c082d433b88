// The digamma function, which is the derivative of lgamma. It is composed, and so has derivatives of its own.
#include "dsl/digamma.hpp"

#include <array>
#include <numbers>

#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"

namespace weft::detail {

using namespace literals;
using std::numbers::pi;

// A reflection makes the argument at least 1/2, ψ(x) = ψ(x + 1) - 1/x takes it past 10, and there the asymptotic series
// is good to 1e-16 in seven terms.
Expr digamma(const Expr& x) {
  constexpr int steps = 10;
  // The Bernoulli numbers B(2n) over 2n, from the last.
  constexpr std::array series{1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12};
  const Expr wide = astype(x, f64);
  const Expr is_reflected = wide < 0.5_c;
  const Expr near = where(is_reflected, 1_c - wide, wide);
  const Expr far = near + constant(steps);
  const Expr inverse = reciprocal(far);
  Expr tail = 0_c;
  for (const double coefficient : series) tail = (tail + constant(coefficient)) * square(inverse);
  Expr result = log(far) - 0.5_c * inverse - tail;
  for (int step = steps; step-- > 0;) result -= reciprocal(near + constant(step));
  const Expr reflection = constant(pi) / tan(constant(pi) * (wide - round(wide)));
  return astype(where(is_reflected, result - reflection, result), x.dtype());
}

}  // namespace weft::detail
