// Expansions of powers, roots and the remainder of a division.
#pragma once

#include <optional>

#include "ir/maths/method.hpp"

namespace weft::ir::maths {

Value pow(Value x, Value y, const Method& method);
Value cbrt(Value x, const Method& method);
Value hypot(Value x, Value y, const Method& method);
/// Exact in every tier.
Value fmod(Value x, Value y, const Method& method);

/// pow(x, y) by products or a square root, if `y` is a constant for which those keep the tier's bound.
std::optional<Value> constant_power(Value x, Value y, const Method& method);

}  // namespace weft::ir::maths
