// Reducers: an identity and a way to combine, over a tuple of values.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/builder.hpp"

namespace weft::ir {

/// Each is associative and commutative, up to rounding. `argmax` and `argmin` reduce pairs of a value and its position.
/// The result of a reduction is the last member of its tuple.
enum class Reducer : std::uint8_t { sum, prod, max, min, argmax, argmin };

std::string_view to_string(Reducer reducer);

constexpr int tuple_size(Reducer reducer) { return reducer == Reducer::argmax || reducer == Reducer::argmin ? 2 : 1; }

Bits identity(Reducer reducer, int member, DType dtype);

using Tuple = std::vector<Value>;

/// Whether the second tuple is known to come later in the input than the first, which settles ties cheaply.
enum class Arrival : bool { any_order, in_order };

Tuple combine(Reducer reducer, const Tuple& a, const Tuple& b, Arrival arrival = Arrival::any_order);

}  // namespace weft::ir
