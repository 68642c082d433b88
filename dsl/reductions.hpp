// The primitive behind the reductions.
#pragma once

#include <weft/reductions.hpp>

#include "dsl/term.hpp"

namespace weft::detail {

/// Reduces `x` in its own dtype, over the axes in a mask. `argmax` and `argmin` give the dtype of `iota`.
Expr reduce(ir::Reducer reducer, const Expr& x, std::uint64_t axes, KeepDims keep = {});

}  // namespace weft::detail
