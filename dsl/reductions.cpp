// Reductions.
#include "dsl/reductions.hpp"

#include <limits>

#include <weft/functions.hpp>

namespace weft {

using detail::count_along;
using ir::Reducer;

Expr detail::reduce(Reducer reducer, const Expr& x, std::uint64_t axes, KeepDims keep) {
  const Term& source = term_of(x);
  Draft result(ir::NodeKind::reduce, source.dtype, {});
  result->reducer = reducer;
  result->immediate = axes;
  for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
    const bool is_reduced = (axes >> axis & 1U) != 0;
    if (!is_reduced || keep == keepdims) result->shape.push_back(is_reduced ? 1 : source.shape[axis]);
  }
  result->add_operand("reduce", source);
  if (ir::tuple_size(reducer) == 2) {
    result->add_operand("reduce", *iota(source.shape, axes));
    result->dtype = result->operands().back()->dtype;
  }
  return result;
}

namespace {

std::uint64_t mask_of(detail::Operation operation, const Expr& x, const Axes& axes) {
  return axes.list ? detail::check_axes(operation, *axes.list, x.shape()) : (std::uint64_t{1} << x.ndim()) - 1;
}

Expr accumulated(const Expr& x, DType for_integers) {
  return astype(x, ir::is_real(x.dtype()) ? x.dtype() : for_integers);
}

Expr mean_over(const Expr& real, std::uint64_t axes, KeepDims keep) {
  return detail::reduce(Reducer::sum, real, axes, keep) / count_along(real.shape(), axes);
}

Expr extreme(Reducer reducer, const Expr& x, const Axes& axes, KeepDims keep) {
  const std::uint64_t mask = mask_of(to_string(reducer), x, axes);
  if (count_along(x.shape(), mask) == 0) {
    fail("{}: there is nothing to choose from, since a reduced axis of shape {} is empty", to_string(reducer),
         x.shape());
  }
  return detail::reduce(reducer, x, mask, keep);
}

}  // namespace

Expr sum(const Expr& x, const Axes& axes, KeepDims keep) {
  return detail::reduce(Reducer::sum, accumulated(x, i64), mask_of("sum", x, axes), keep);
}

Expr prod(const Expr& x, const Axes& axes, KeepDims keep) {
  return detail::reduce(Reducer::prod, accumulated(x, i64), mask_of("prod", x, axes), keep);
}

Expr mean(const Expr& x, const Axes& axes, KeepDims keep) {
  return mean_over(accumulated(x, f64), mask_of("mean", x, axes), keep);
}

Expr var(const Expr& x, const Axes& axes, KeepDims keep, Correction correction) {
  const std::uint64_t mask = mask_of("var", x, axes);
  const Expr real = accumulated(x, f64);
  const double freedom = static_cast<double>(count_along(x.shape(), mask)) - correction.value;
  return detail::reduce(Reducer::sum, square(real - mean_over(real, mask, keepdims)), mask, keep) /
         (freedom > 0 ? freedom : std::numeric_limits<double>::quiet_NaN());
}

Expr max(const Expr& x, const Axes& axes, KeepDims keep) { return extreme(Reducer::max, x, axes, keep); }
Expr min(const Expr& x, const Axes& axes, KeepDims keep) { return extreme(Reducer::min, x, axes, keep); }
Expr argmax(const Expr& x, const Axes& axes, KeepDims keep) {
  return astype(extreme(Reducer::argmax, x, axes, keep), i64);
}
Expr argmin(const Expr& x, const Axes& axes, KeepDims keep) {
  return astype(extreme(Reducer::argmin, x, axes, keep), i64);
}

}  // namespace weft
