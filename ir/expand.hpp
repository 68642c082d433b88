// Writes the operations that emitters lack in terms of those they have, once for all back ends.
#pragma once

#include <span>

#include "ir/builder.hpp"

namespace weft::ir {

/// Any operation of a graph, with weft's meaning. `result` is its dtype.
Value expand(Op op, std::span<const Value> operands, DType result, bool has_maths_library);

/// These propagate NaN, and are quickest when `a` is the accumulator.
Value maximum(Value a, Value b);
Value minimum(Value a, Value b);

}  // namespace weft::ir
