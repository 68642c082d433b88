// The kinds of reduction.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/dtype.hpp"

namespace weft::ir {

/// Each reduces a tuple, and is associative and commutative up to rounding. The tuples of `argmax` and `argmin` are a
/// value and its position, and those of `custom` are whatever its `Combiner` takes.
enum class Reducer : std::uint8_t { sum, prod, max, min, argmax, argmin, custom };

std::string_view to_string(Reducer reducer);

/// Of any but `custom`.
Bits identity(Reducer reducer, int member, DType dtype);

}  // namespace weft::ir
