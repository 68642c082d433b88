// The reductions of NumPy.
#include <cmath>
#include <limits>

#include "dsl/derivative.hpp"
#include "dsl/matmul.hpp"
#include "ir/float_mode.hpp"
#include "jit/heuristics.hpp"

namespace weft {
namespace {

using namespace detail;
using namespace detail::literals;
using ir::Reducer;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

Expr averageable(const Expr& x) { return ir::is_inexact(x.dtype()) ? summable(x) : astype(x, f64); }

Expr squared_magnitude(const Expr& x) {
  return ir::is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
}

Expr mean_over(const Expr& x, std::uint64_t axes, KeepDims keep) {
  return reduce(Reducer::sum, x, axes, keep) / count_along(x.shape(), axes);
}

/// Whether a second sweep over some axes would find that its elements have left the cache.
bool leaves_cache(const Shape& shape, std::uint64_t mask) {
  const std::int64_t count = count_along(shape, mask);
  if (ir::size_of(shape) <= compiler::heuristics::max_elements_swept_twice) return false;
  return count > (is_along_rows(shape, mask) ? compiler::heuristics::max_row_swept_twice
                                             : compiler::heuristics::max_column_swept_twice);
}

/// One pass over f32, about its first element. The sums may cancel by a factor of their count, which f64 can spare.
Expr squared_deviations_in_one_pass(const Expr& x, std::uint64_t mask, KeepDims keep) {
  Expr first = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (has_axis(mask, axis)) first = stretch(first, axis, 0, 1);
  }
  const Expr shifted = astype(x, f64) - first;
  const Expr drift = square(reduce(Reducer::sum, shifted, mask, keep)) / count_along(x.shape(), mask);
  return relu(reduce(Reducer::sum, square(shifted), mask, keep) - drift);
}

Expr variance(Operation operation, const Expr& x, const Axes& axes, KeepDims keep, Correction correction) {
  const DefaultFloatMode mode;
  const std::uint64_t mask = mask_of(operation, axes, x.shape());
  const Expr terms = averageable(x);
  const double freedom = static_cast<double>(count_along(x.shape(), mask)) - correction.value;
  const double divisor = freedom > 0 ? freedom : not_a_number;
  const bool is_one_pass = terms.dtype() == f32 && leaves_cache(x.shape(), mask);
  const Expr result =
      is_one_pass
          ? astype(squared_deviations_in_one_pass(terms, mask, keep) / divisor, f32)
          : reduce(Reducer::sum, squared_magnitude(terms - mean_over(terms, mask, keepdims)), mask, keep) / divisor;
  // The deviations sum to 0, so nothing comes back through the mean.
  const auto rule = [=](const Cotangent& g, const Expr& each) {
    return g.spread_over(each.shape(), mask) * ((each - mean_over(each, mask, keepdims)) * (2 / divisor));
  };
  return with_derivative(result, of_one(rule), terms);
}

std::uint64_t nonempty_mask(Operation operation, const Expr& x, const Axes& axes) {
  const std::uint64_t mask = mask_of(operation, axes, x.shape());
  if (count_along(x.shape(), mask) == 0) {
    fail("{}: there is nothing to choose from, since a reduced axis of shape {} is empty", operation, x.shape());
  }
  return mask;
}

Expr extreme(Reducer reducer, const Expr& x, const Axes& axes, KeepDims keep) {
  return reduce(reducer, x, nonempty_mask(to_string(reducer), x, axes), keep);
}

/// NaN is the identity of an extreme that leaves it out.
Expr extreme_of_numbers(Operation operation, Reducer reducer, const Expr& x, const Axes& axes, KeepDims keep) {
  const std::uint64_t mask = nonempty_mask(operation, x, axes);
  if (!ir::is_real(x.dtype())) return reduce(reducer, x, mask, keep);
  const auto pick = [&](std::span<const Expr> a, std::span<const Expr> b) {
    return std::vector{where((reducer == Reducer::max ? a[0] < b[0] : b[0] < a[0]) | isnan(a[0]), b[0], a[0])};
  };
  return differentiated_as(reduce_in_any_order({x}, {not_a_number}, pick, mask, keep).front(), [&] {
    return reduce(reducer, where(isnan(x), constant(reducer == Reducer::max ? -infinity : infinity), x), mask, keep);
  });
}

/// Counts in 32 bits where they suffice, which is twice the lanes.
Expr count(const Expr& flags, std::uint64_t axes, KeepDims keep) {
  const bool is_small = count_along(flags.shape(), axes) <= std::numeric_limits<std::int32_t>::max();
  return reduce(Reducer::sum, astype(flags, is_small ? i32 : i64), axes, keep);
}

/// For each element, the product of the others along the axes in a mask: that of those before it times that of those
/// after it. Dividing the whole product would fail at a zero.
Expr product_of_others(const Expr& x, std::uint64_t axes) {
  Expr others = astype(1_c, x.dtype());
  Expr rest = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (!has_axis(axes, axis)) continue;
    const auto before = [&](const Expr& each) {
      return cumulative_prod(stretch(each, axis, 0, x.shape(axis) - 1), axis, Initial::include);
    };
    others *= before(rest) * flip(before(flip(rest, axis)), axis);
    rest = reduce(Reducer::prod, rest, std::uint64_t{1} << axis, keepdims);
  }
  return others;
}

/// Whether two kernels that both compute `x` may round it differently, as they may a sum. A large formula is assumed
/// to.
bool may_round_apart(const Expr& x) {
  constexpr int most_examined = 256;
  std::vector<const Term*> waiting{&term_of(x)};
  for (int examined = 0; !waiting.empty(); ++examined) {
    const Term& term = *waiting.back();
    waiting.pop_back();
    if (examined == most_examined || ir::is_reduction(term.kind)) return true;
    if (term.kind == ir::NodeKind::in_memory || ir::is_library_call(term.kind)) continue;
    const std::span operands = term.is_marker() ? term.operands().last(1) : term.operands();
    waiting.insert(waiting.end(), operands.begin(), operands.end());
  }
  return false;
}

}  // namespace

// The elements that tie for an extreme share its cotangent equally.
void detail::pull_reduction(const Term& term, const Cotangent& g, Adjoint& operand) {
  const Expr x = share(*term.operands()[0]);
  const std::uint64_t axes = term.immediate;
  const Cotangent each = g.spread_over(x.shape(), axes);
  if (term.reducer == Reducer::sum) return operand.add(each, x.shape());
  if (term.reducer == Reducer::prod) return operand.add(each * product_of_others(x, axes), x.shape());
  ensure(term.reducer != Reducer::custom, "a user's reduction of variables is a tree");
  const Expr settled = may_round_apart(x) ? in_memory(x) : x;
  const Expr extreme = reduce(term.reducer, settled, axes, keepdims);
  const Expr ties =
      where(isnan(extreme), widened(extreme), astype(count(settled == extreme, axes, keepdims), g.dtype()));
  operand.add((each / ties).only_where((settled == extreme) | isnan(extreme)), x.shape());
}

Expr sum(const Expr& x, const Axes& axes, KeepDims keep) {
  const std::uint64_t mask = mask_of("sum", axes, x.shape());
  if (x.dtype() == bool_) return astype(count(x, mask, keep), i64);
  return narrowed(reduce(Reducer::sum, summable(x), mask, keep), x);
}

Expr prod(const Expr& x, const Axes& axes, KeepDims keep) {
  return narrowed(reduce(Reducer::prod, summable(x), mask_of("prod", axes, x.shape()), keep), x);
}

Expr mean(const Expr& x, const Axes& axes, KeepDims keep) {
  return narrowed(mean_over(averageable(x), mask_of("mean", axes, x.shape()), keep), x);
}

Expr var(const Expr& x, const Axes& axes, KeepDims keep, Correction correction) {
  return narrowed(variance("var", x, axes, keep, correction), x);
}

Expr stddev(const Expr& x, const Axes& axes, KeepDims keep, Correction correction) {
  return narrowed(sqrt(variance("stddev", x, axes, keep, correction)), x);
}

Expr sum_to(const Expr& x, const Shape& shape) {
  if (ir::broadcast(shape, x.shape()) != x.shape()) fail("sum_to: shape {} does not broadcast to {}", shape, x.shape());
  const int added = x.ndim() - static_cast<int>(shape.size());
  Dims axes;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axis < added || shape[axis - added] != x.shape(axis)) axes.push_back(axis);
  }
  return sum(x, axes, keepdims).index(std::vector<Index>(added, 0));
}

Expr max(const Expr& x, const Axes& axes, KeepDims keep) { return extreme(Reducer::max, x, axes, keep); }
Expr min(const Expr& x, const Axes& axes, KeepDims keep) { return extreme(Reducer::min, x, axes, keep); }
Expr argmax(const Expr& x, const Axes& axes, KeepDims keep) {
  return astype(extreme(Reducer::argmax, x, axes, keep), i64);
}
Expr argmin(const Expr& x, const Axes& axes, KeepDims keep) {
  return astype(extreme(Reducer::argmin, x, axes, keep), i64);
}

Expr any(const Expr& x, const Axes& axes, KeepDims keep) {
  return reduce(Reducer::max, astype(x, bool_), mask_of("any", axes, x.shape()), keep);
}

Expr All::operator()(const Expr& x, const Axes& axes, KeepDims keep) const {
  return reduce(Reducer::min, astype(x, bool_), mask_of("all", axes, x.shape()), keep);
}

Expr count_nonzero(const Expr& x, const Axes& axes, KeepDims keep) {
  return astype(count(astype(x, bool_), mask_of("count_nonzero", axes, x.shape()), keep), i64);
}

Expr nansum(const Expr& x, const Axes& axes, KeepDims keep) {
  return narrowed(reduce(Reducer::sum, where(isnan(x), 0_c, summable(x)), mask_of("nansum", axes, x.shape()), keep), x);
}

Expr nanmean(const Expr& x, const Axes& axes, KeepDims keep) {
  const std::uint64_t mask = mask_of("nanmean", axes, x.shape());
  const Expr total = reduce(Reducer::sum, where(isnan(x), 0_c, averageable(x)), mask, keep);
  return narrowed(total / astype(count(~isnan(x), mask, keep), ir::part_of(total.dtype())), x);
}

Expr nanmax(const Expr& x, const Axes& axes, KeepDims keep) {
  return extreme_of_numbers("nanmax", Reducer::max, x, axes, keep);
}
Expr nanmin(const Expr& x, const Axes& axes, KeepDims keep) {
  return extreme_of_numbers("nanmin", Reducer::min, x, axes, keep);
}

Expr vector_norm(const Expr& x, const Axes& axes, KeepDims keep, double order) {
  const DefaultFloatMode mode;
  const std::uint64_t mask = mask_of("vector_norm", axes, x.shape());
  const Expr terms = averageable(x);
  const auto total = [&](const Expr& each) { return reduce(Reducer::sum, each, mask, keep); };
  if (order == 2) return narrowed(sqrt(total(squared_magnitude(terms))), x);
  const Expr magnitude = abs(terms);
  if (order == 0) return narrowed(astype(count(magnitude != 0_c, mask, keep), magnitude.dtype()), x);
  if (order == infinity) return narrowed(maximum(reduce(Reducer::max, magnitude, mask, keep), 0_c), x);
  if (order == -infinity) return narrowed(reduce(Reducer::min, magnitude, mask, keep), x);
  return narrowed(pow(total(pow(magnitude, order)), 1 / order), x);
}

Expr vecdot(const Expr& a, const Expr& b, int axis) {
  if (a.shape()[check_axis("vecdot", axis, a.shape())] != b.shape()[check_axis("vecdot", axis, b.shape())]) {
    fail("vecdot: shapes {} and {} differ along axis {}", a.shape(), b.shape(), axis);
  }
  const auto [left, right] = std::pair(moveaxis(a, axis, -1), moveaxis(b, axis, -1));
  check_operands("vecdot", std::array{&term_of(left), &term_of(right)});
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Expr products = conj(widened(astype(left, dtype))) * widened(astype(right, dtype));
  return astype(add_up(products, mask_of("vecdot", -1, products.shape())), dtype);
}

}  // namespace weft
