// Softmax and its kin, and the norms of neural networks.
#include <limits>

#include "dsl/primitives.hpp"
#include "jit/heuristics.hpp"

namespace weft {
namespace {

using namespace detail;
using namespace detail::literals;
using ir::Reducer;

/// Runs `body` on `x` as a real of at least 32 bits, and gives the result in the dtype of `exp(x)`.
Expr on_reals(Operation operation, const Expr& x, const Axes& axes, auto&& body) {
  const DType dtype = common_type(operation, ir::Rule::real, std::array{&term_of(x)});
  if (ir::is_complex(dtype)) fail("{}: does not take complex numbers", operation);
  return astype(body(widened(astype(x, dtype)), mask_of(operation, axes, x.shape())), dtype);
}

Expr total(const Expr& x, std::uint64_t axes) { return reduce(Reducer::sum, x, axes, keepdims); }

Expr below_peak(const Expr& x, std::uint64_t axes) { return x - reduce(Reducer::max, x, axes, keepdims); }

/// One pass, which carries the largest term so far and the sum relative to it.
Expr running_logsumexp(const Expr& x, std::uint64_t axes) {
  const auto merge = [](std::span<const Expr> a, std::span<const Expr> b) {
    const Expr ratio = exp(where(a[0] == b[0], 0_c, -abs(a[0] - b[0])));
    const Expr b_leads = a[0] < b[0];
    return std::vector{where(b_leads, b[0], a[0]), where(b_leads, a[1], b[1]) * ratio + where(b_leads, b[1], a[1])};
  };
  const std::vector<Expr> state = reduce_in_any_order(
      {x, astype(1_c, x.dtype())}, {-std::numeric_limits<double>::infinity(), 0}, merge, axes, keepdims);
  return state[0] + log(state[1]);
}

Expr scaled(Operation operation, Expr y, const std::optional<Expr>& gain, const std::optional<Expr>& bias) {
  for (const std::optional<Expr>& parameter : {gain, bias}) {
    if (parameter && literal_in(term_of(*parameter)))
      fail("{}: a gain or a bias is a tensor or none; epsilon comes after them", operation);
  }
  for (const auto& [op, parameter] : {std::pair(ir::Op::multiply, &gain), std::pair(ir::Op::add, &bias)}) {
    if (*parameter) y = elementwise(operation, op, std::array{&term_of(y), &term_of(**parameter)});
  }
  return y;
}

Expr to_unit_rms(const Expr& x, std::uint64_t axes, double epsilon) {
  return x * rsqrt(total(square(x), axes) / count_along(x.shape(), axes) + epsilon);
}

}  // namespace

Expr logsumexp(const Expr& x, const Axes& axes, KeepDims keep) {
  return on_reals("logsumexp", x, axes, [&](const Expr& real, std::uint64_t mask) {
    const Shape shape = reduced(x.shape(), mask, keep);
    const bool is_short_row = x.ndim() > 0 && has_axis(mask, x.ndim() - 1) &&
                              count_along(x.shape(), mask) <= compiler::heuristics::max_row_swept_twice;
    if (!is_short_row) return running_logsumexp(real, mask).reshape(shape);
    const Expr peak = reduce(Reducer::max, real, mask, keepdims);
    const Expr shift = where(isfinite(peak), peak, 0_c);
    return (shift + log(total(exp(real - shift), mask))).reshape(shape);
  });
}

Expr softmax(const Expr& x, const Axes& axes) {
  return on_reals("softmax", x, axes, [](const Expr& real, std::uint64_t mask) {
    const Expr weights = exp(below_peak(real, mask));
    return weights * reciprocal(total(weights, mask));
  });
}

Expr log_softmax(const Expr& x, const Axes& axes) {
  return on_reals("log_softmax", x, axes, [](const Expr& real, std::uint64_t mask) {
    const Expr shifted = below_peak(real, mask);
    return shifted - log(total(exp(shifted), mask));
  });
}

Expr layer_norm(const Expr& x, const std::optional<Expr>& gain, const std::optional<Expr>& bias, double epsilon,
                const Axes& axes) {
  return on_reals("layer_norm", x, axes, [&](const Expr& real, std::uint64_t mask) {
    const Expr centred = real - total(real, mask) / count_along(x.shape(), mask);
    return scaled("layer_norm", to_unit_rms(centred, mask, epsilon), gain, bias);
  });
}

Expr rms_norm(const Expr& x, const std::optional<Expr>& gain, double epsilon, const Axes& axes) {
  return on_reals("rms_norm", x, axes, [&](const Expr& real, std::uint64_t mask) {
    return scaled("rms_norm", to_unit_rms(real, mask, epsilon), gain, {});
  });
}

}  // namespace weft
