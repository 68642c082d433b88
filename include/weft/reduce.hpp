// Reductions of your own.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <weft/reductions.hpp>

namespace weft {

/// Combines an earlier tuple `a` with a later one `b`, using only element-wise functions of them and of numbers.
using TupleCombiner = std::function<std::vector<Expr>(std::span<const Expr> a, std::span<const Expr> b)>;
using Combiner = std::function<Expr(const Expr& a, const Expr& b)>;

/// Reduces formulas that broadcast to one shape, as a tuple. `combine` must be associative, must keep each member's
/// dtype, and must leave a tuple as it is when the other is `identities`.
///
/// Elements are combined in row-major order. If `combine` reads the same with its operands exchanged, and the tuple
/// has at most four real members, order cannot matter and it runs inside one kernel as `sum` does. Otherwise it takes a
/// few kernels.
WEFT_API std::vector<Expr> reduce(const std::vector<Expr>& members, const std::vector<Scalar>& identities,
                                  const TupleCombiner& combine, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr reduce(const Expr& x, Scalar identity, const Combiner& combine, const Axes& axes = {},
                     KeepDims keep = {});

}  // namespace weft
