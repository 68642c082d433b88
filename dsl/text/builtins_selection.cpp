// Sorting, searching, and picking elements, where the result's shape does not depend on the values.
#include <cmath>

#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/indexing.hpp>
#include <weft/sorting.hpp>

#include "dsl/derivative.hpp"
#include "dsl/text/builtins.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

constexpr std::string_view sort_parameters = "x, axis=-1, kind=None, *, descending=False, stable=True";

template <Expr (*function)(const Expr&, int, Direction)>
Result in_order(Call& c) {
  return function(c.has(1) ? c.expr(0) : flattened(c.expr(0)), c.maybe_axis(1).value_or(0),
                  static_cast<Direction>(c.flag(3)));
}

Result largest(Call& c) {
  const auto [values, positions] = top_k(c.expr(0), c.integer(1), c.axis(2), static_cast<Direction>(c.flag(3)));
  return std::vector{values, positions};
}

Result choose(Call& c) {
  if (c.has(1) != c.has(2)) fail("where: takes a condition alone, or with two values");
  if (c.has(1)) return where(c.expr(0), c.expr(1), c.expr(2));
  const Builtin& positions = *find_member("numpy", "nonzero");
  if (c.machine.arrays.tracer) require_pure(positions);
  return positions.call(c.machine, {{&c[0], 1}});
}

Result repeated(Call& c) {
  if (is_scalar(c[1])) return repeat(c.expr(0), c.integer(1), c.maybe_axis(2));
  if (!c.is_held(0)) return repeat(c.expr(0), c.tensor(1), c.maybe_axis(2));
  return picked_by_position(c.expr(0), [&](const Expr& at) { return repeat(at, c.tensor(1), c.maybe_axis(2)); });
}

/// Between the two nearest ranks, as NumPy's default method has it.
template <int whole>
Result quantile(Call& c) {
  const Expr given = c.has(2) ? moveaxis(c.expr(0), c.axis(2), 0) : flattened(c.expr(0));
  const Expr ranked = sort(ir::is_inexact(given.dtype()) ? given : astype(given, f64), 0);
  const Expr fractions = to_formula(c.machine, c.array(1)) / static_cast<double>(whole);
  const Value is_within = c[1].is_number() ? c.real(1) >= 0 && c.real(1) <= whole
                                           : c.machine.arrays.add(all((fractions >= 0) & (fractions <= 1)));
  if (!to_truth(c.machine, is_within)) {
    fail("{}: q must be from 0 to {}", c.builtin.name, whole);
  }
  const std::int64_t last = ranked.shape(0) - 1;
  const Expr rank = astype(fractions, f64) * last;
  const Expr below = astype(rank, i64);
  std::vector<Index> padding(ranked.ndim(), newaxis);
  padding[0] = ellipsis;
  const Expr weight =
      cast_if((rank - below).index(padding), c[1].is_number() ? std::optional(ranked.dtype()) : std::nullopt);
  const Expr low = take(ranked, below, 0);
  const Expr high = take(ranked, minimum(below + 1, last), 0);
  const Expr between = where(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight));
  return where(isnan(ranked(-1)), std::nan(""), between);
}

Result interpolate(Call& c) {
  const Expr x = astype(c.expr(0), f64);
  const Expr knots = astype(c.expr(1), f64);
  const Expr values = astype(c.expr(2), f64);
  if (knots.ndim() != 1 || knots.shape() != values.shape() || knots.size() == 0) {
    fail("interp: xp and fp are vectors of one length, not of shapes {} and {}", knots.shape(), values.shape());
  }
  const Expr after = searchsorted(knots, x, Side::right);
  const Expr left = maximum(after - 1, 0);
  const Expr right = minimum(after, knots.size() - 1);
  const auto line = [&](const Expr& from, const Expr& to) {
    const Expr slope = (take(values, to) - take(values, from)) / (take(knots, to) - take(knots, from));
    return slope * (x - take(knots, from)) + take(values, from);
  };
  const Expr result =
      where(isnan(x), x, where((left == right) | (x == take(knots, left)), take(values, left), line(left, right)));
  // At a knot the slope is that of the next piece, if there is one.
  return detail::differentiated_as(result, [&] {
    const Expr from = maximum(right - 1, 0);
    const Expr is_flat = (x < knots(0)) | (x > knots(-1)) | (take(knots, from) == take(knots, right));
    return where(is_flat, take(values, left), line(from, right));
  });
}

Expr is_among(const Expr& x, const Expr& values) {
  constexpr std::int64_t max_compared = 256;
  if (values.size() <= max_compared || ir::is_complex(result_type(x.dtype(), values.dtype()))) {
    return any(x(ellipsis, newaxis) == values, -1);
  }
  const Expr ranked = sort(values);
  return take(ranked, minimum(searchsorted(ranked, x), values.size() - 1)) == x;
}

Result unravel(Call& c) {
  const Shape shape = c.dims(1);
  std::vector<Expr> coordinates;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape along = Shape::filled(shape.size(), 1);
    along[axis] = shape[axis];
    coordinates.push_back(
        take(broadcast_to(arange(shape[axis]).reshape(along), shape), to_formula(c.machine, c.array(0))));
  }
  return coordinates;
}

constexpr auto definitions = std::to_array<Definition>({
    {"where", "condition, x1=None, x2=None", "x1 where the condition holds, and x2 elsewhere. Alone, it is nonzero.",
     choose},
    {"sort", sort_parameters, "A sorted copy. Every sort is stable, and NaN counts as greatest.", in_order<sort>},
    {"argsort .argsort", sort_parameters, "The positions that would sort x.", in_order<argsort>},
    {"top_k", "x, k, axis=-1, *, descending=True", "The k greatest values in order, and their positions.", largest},
    {"quantile", "x, q, axis=None", "The values below which the fractions q lie.", quantile<1>},
    {"percentile", "x, q, axis=None", "The values below which q per cent lie.", quantile<100>},
    {"searchsorted .searchsorted", "sorted, values, side='left'", "Where each value would go in an ascending vector.",
     WEFT_BODY(searchsorted(c.expr(0), c.expr(1), static_cast<Side>(c.choice(2, {"left", "right"}))))},
    {"interp", "x, xp, fp", "Linear interpolation between the points (xp, fp), where xp ascends.", interpolate},
    {"isin", "x, values", "Whether each element is among the values.",
     WEFT_BODY(new_array(c, is_among(c.expr(0), flattened(c.expr(1)))))},
    {"take .take", "x, indices, axis=None", "The slices at these indices along an axis, or else the elements.",
     WEFT_BODY(take(c.expr(0), c.expr(1), c.maybe_axis(2)))},
    {"take_along_axis", "x, indices, axis=-1", "For each row along an axis, the elements at its own indices.",
     WEFT_BODY(take_along_axis(c.expr(0), c.expr(1), c.axis(2)))},
    {"scatter", "x, indices, values, axis=0", "A copy of x with the values put at the indices. The last one wins.",
     WEFT_BODY(scatter(c.expr(0), c.expr(1), c.expr(2), c.axis(3)))},
    {"scatter_add", "x, indices, values, axis=0", "A copy of x with the values added at the indices.",
     WEFT_BODY(scatter_add(c.expr(0), c.expr(1), c.expr(2), c.axis(3)))},
    {"repeat .repeat", "x, repeats, axis=None", "Each element or slice, repeated.", repeated},
    {"unravel_index", "indices, shape", "Row-major positions as one coordinate for each axis.", unravel},
});

}  // namespace

Expr picked_by_position(const Expr& x, const std::function<Tensor(const Expr&)>& pick) {
  return take(x, pick(arange(0, x.size(), 1, i64, x.device()).reshape(x.shape())));
}

Definitions selection_builtins() { return definitions; }

}  // namespace weft::text
