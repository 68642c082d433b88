// Sorting and searching. Every sort is stable, and NaN counts as larger than any number.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/reductions.hpp>

namespace weft {

enum class Direction : bool { ascending, descending };
inline constexpr Direction descending = Direction::descending;

/// -0 comes before +0 in ascending order.
WEFT_API Expr sort(const Expr& x, int axis = -1, Direction direction = {});
/// `i64` positions. The two zeros tie.
WEFT_API Expr argsort(const Expr& x, int axis = -1, Direction direction = {});
/// The first `k` values in that order, and their positions: by default the largest.
WEFT_API std::pair<Expr, Expr> top_k(const Expr& x, std::int64_t k, int axis = -1, Direction direction = descending);
/// NaN if any element is, or if there are none. Booleans and integers are taken in `f64`.
WEFT_API Expr median(const Expr& x, const Axes& axes = {}, KeepDims keep = {});

enum class Side : bool { left, right };
/// Where each of `values` would go in the ascending vector `sorted`: before its equals, or after them.
WEFT_API Expr searchsorted(const Expr& sorted, const Expr& values, Side side = Side::left);

/// The distinct elements in ascending order, with each NaN distinct. It evaluates at once, as `nonzero` does.
WEFT_API Tensor unique_values(const Expr& x);

}  // namespace weft
