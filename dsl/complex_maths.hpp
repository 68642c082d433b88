// Functions of complex numbers, composed from real ones.
#pragma once

#include <optional>
#include <span>

#include <weft/expr.hpp>

#include "ir/op.hpp"

namespace weft::detail {

/// `op` beyond plain arithmetic; nothing if it has no complex meaning. At least one operand is complex, and any other
/// is a real of the same precision.
std::optional<Expr> complex_maths(ir::Op op, std::span<const Expr> operands);

/// z / |z|, and 0 for 0.
Expr complex_sign(const Expr& z);

}  // namespace weft::detail
