// Running sums and products.
#include "dsl/derivative.hpp"

namespace weft {
namespace {

using namespace detail;
using ir::Reducer;

constexpr std::int64_t block = 16;

Expr identity_of(Reducer reducer) { return constant(reducer == Reducer::prod); }

/// Along the axis before the last, each position reduces all those up to it.
Expr prefixes(Reducer reducer, const Expr& x) {
  const Expr terms = expand_dims(x, -3);
  const std::size_t axis = terms.ndim() - 2;
  const Shape square = with_extent(terms.shape(), axis - 1, x.shape(-2));
  const Expr is_included = positions_along(square, axis) <= positions_along(square, axis - 1);
  return reduce(reducer, where(is_included, terms, identity_of(reducer)), std::uint64_t{1} << axis);
}

/// Scans short blocks by brute force, and starts each from a scan of the blocks' totals.
Expr scan_by_blocks(Reducer reducer, const Expr& x) {
  const auto [outer, length, inner] = std::tuple(x.shape(0), x.shape(1), x.shape(2));
  if (length <= block) return prefixes(reducer, x);
  const std::int64_t count = ir::divide_up(length, block);
  const Expr blocks = in_memory(pad(x, {{}, {0, count * block - length}, {}}, identity_of(reducer)))
                          .reshape({outer, count, block, inner});
  const Expr totals = in_memory(reduce(reducer, stretch(blocks, 1, 0, count - 1), 0b0100));
  const Expr before =
      pad(in_memory(scan_by_blocks(reducer, totals)), {{}, {1, 0}, {}}, identity_of(reducer))(all, all, newaxis);
  const Expr within = prefixes(reducer, blocks);
  // The identity is chosen rather than multiplied in, since (1 + 0j) times an infinity is NaN.
  const Expr result = where(positions_along(before.shape(), 1) == 0, within,
                            reducer == Reducer::sum ? before + within : before * within);
  return stretch(result.reshape({outer, count * block, inner}), 1, 0, length);
}

Expr scan(Operation operation, Reducer reducer, const Expr& x) {
  if (!is_on_host(x) || (ir::is_complex(x.dtype()) && reducer == Reducer::prod)) return scan_by_blocks(reducer, x);
  return on_parts(x, [&](const Expr& part) -> Expr {
    Draft result = routine(operation, ir::NodeKind::scan, part.dtype(), part.shape(), {part});
    result->reducer = reducer;
    return result;
  });
}

/// The running product as a tree of multiplications. Its derivative needs no division, and so is right at zeros.
Expr product_by_pairs(const Expr& x) {
  const std::int64_t length = x.shape(1);
  if (length == 1) return x;
  const std::int64_t count = ir::divide_up(length, 2);
  const Expr pairs = in_memory(pad(x, {{}, {0, length % 2}, {}}, true)).reshape({x.shape(0), count, 2, x.shape(2)});
  const Expr odd = in_memory(product_by_pairs(pairs(all, all, 0) * pairs(all, all, 1)));
  const Expr even = pad(stretch(odd, 1, 0, count - 1), {{}, {1, 0}, {}}, true) * pairs(all, all, 0);
  return stretch(stack({even, odd}, 2).reshape(with_extent(x.shape(), 1, 2 * count)), 1, 0, length);
}

Cotangent pull_running_sum(const Cotangent& g, const Expr& /*x*/) {
  return g.without_cheap_flags().moved([](const Expr& each) { return flip(cumulative_sum(flip(each, 1), 1), 1); });
}

Expr differentiable_scan(Operation operation, Reducer reducer, const Expr& x) {
  if (x.size() == 0) return x;
  const Expr result = scan(operation, reducer, x);
  if (reducer == Reducer::sum) return with_derivative(result, of_one(pull_running_sum), x);
  return differentiated_as(result, [&] { return product_by_pairs(x); });
}

Expr cumulative(Operation operation, Reducer reducer, const Expr& x, int given_axis, Initial initial) {
  const std::size_t axis = check_axis(operation, given_axis, x.shape());
  Expr result = narrowed(differentiable_scan(operation, reducer, around(summable(x), axis)).reshape(x.shape()), x);
  if (initial == Initial::omit) return result;
  std::vector<Padding> widths(x.ndim());
  widths[axis].before = 1;
  return pad(result, widths, identity_of(reducer));
}

}  // namespace

Expr cumulative_sum(const Expr& x, int axis, Initial initial) {
  return cumulative("cumulative_sum", Reducer::sum, x, axis, initial);
}
Expr cumulative_prod(const Expr& x, int axis, Initial initial) {
  return cumulative("cumulative_prod", Reducer::prod, x, axis, initial);
}

}  // namespace weft
