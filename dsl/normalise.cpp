// Softmax and its kin, and the norms of neural networks.
#include <limits>

#include "dsl/derivative.hpp"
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

/// What a rule that sums along some axes needs of `g`.
Expr in_full(const Cotangent& g) { return broadcast_to(g.values(), g.shape()); }

enum class Centre : bool { zero, mean };

/// Scales `x` about its centre to a root mean square of 1.
struct Standardised {
  Standardised(const Expr& x, std::uint64_t axes, const Expr& count, const Expr& epsilon, Centre centre) {
    const Expr centred = centre == Centre::mean ? x - total(x, axes) / count : x;
    scale = rsqrt(total(square(centred), axes) / count + epsilon);
    y = centred * scale;
  }

  Expr scale;
  Expr y;
};

// The rule is given the very numbers that the result read, so that what both compute is computed once.
Expr standardised(const Expr& x, std::uint64_t axes, double given_epsilon, Centre centre) {
  const auto rule = [=](const Cotangent& g, std::span<const Expr> inputs, std::size_t /*position*/) {
    const Expr& count = inputs[1];
    const auto [scale, y] = Standardised(inputs[0], axes, count, inputs[2], centre);
    const Expr each = in_full(g);
    const Expr centred = centre == Centre::mean ? each - total(each, axes) / count : each;
    return g.mixed(scale * (centred - y * (total(each * y, axes) / count)), g.shape(), axes);
  };
  const Expr count = astype(count_along(x.shape(), axes), x.dtype());
  const Expr epsilon = astype(given_epsilon, x.dtype());
  return with_derivative(Standardised(x, axes, count, epsilon, centre).y, rule, x, count, epsilon);
}

Expr probabilities(const Expr& x, std::uint64_t axes) {
  const auto rule = [=](const Cotangent& g, const Expr& input) {
    const Expr y = probabilities(input, axes);
    return g.mixed(y * (g.values() - total(g.values() * y, axes)), g.shape(), axes);
  };
  const Expr weights = exp(below_peak(x, axes));
  return with_derivative(weights * reciprocal(total(weights, axes)), of_one(rule), x);
}

/// With the reduced axes kept.
Expr log_of_total(const Expr& x, std::uint64_t axes) {
  const bool is_short_row = x.ndim() > 0 && has_axis(axes, x.ndim() - 1) &&
                            count_along(x.shape(), axes) <= compiler::heuristics::max_row_swept_twice;
  if (!is_short_row) return running_logsumexp(x, axes);
  const Expr peak = reduce(Reducer::max, x, axes, keepdims);
  const Expr shift = where(isfinite(peak), peak, 0_c);
  return shift + log(total(exp(x - shift), axes));
}

}  // namespace

Expr logsumexp(const Expr& x, const Axes& axes, KeepDims keep) {
  return on_reals("logsumexp", x, axes, [&](const Expr& real, std::uint64_t mask) {
    const auto rule = [=](const Cotangent& g, const Expr& input) {
      return g.spread_over(input.shape(), mask) * probabilities(input, mask);
    };
    const Expr result = log_of_total(stop_gradient(real), mask).reshape(reduced(x.shape(), mask, keep));
    return with_derivative(result, of_one(rule), real);
  });
}

Expr softmax(const Expr& x, const Axes& axes) { return on_reals("softmax", x, axes, probabilities); }

Expr log_softmax(const Expr& x, const Axes& axes) {
  return on_reals("log_softmax", x, axes, [](const Expr& real, std::uint64_t mask) {
    const auto rule = [=](const Cotangent& g, const Expr& input) {
      return g.mixed(g.values() - probabilities(input, mask) * total(in_full(g), mask), g.shape(), mask);
    };
    const Expr shifted = below_peak(real, mask);
    return with_derivative(shifted - log(total(exp(shifted), mask)), of_one(rule), real);
  });
}

Expr layer_norm(const Expr& x, const std::optional<Expr>& gain, const std::optional<Expr>& bias, double epsilon,
                const Axes& axes) {
  return on_reals("layer_norm", x, axes, [&](const Expr& real, std::uint64_t mask) {
    return scaled("layer_norm", standardised(real, mask, epsilon, Centre::mean), gain, bias);
  });
}

Expr rms_norm(const Expr& x, const std::optional<Expr>& gain, double epsilon, const Axes& axes) {
  return on_reals("rms_norm", x, axes, [&](const Expr& real, std::uint64_t mask) {
    return scaled("rms_norm", standardised(real, mask, epsilon, Centre::zero), gain, {});
  });
}

}  // namespace weft
