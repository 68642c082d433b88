// Expansions of the circular functions and their inverses.
#pragma once

#include "ir/maths/method.hpp"

namespace weft::ir::maths {

Value sin(Value x, const Method& method);
Value cos(Value x, const Method& method);
Value tan(Value x, const Method& method);
Value asin(Value x, const Method& method);
Value acos(Value x, const Method& method);
Value atan(Value x, const Method& method);
Value atan2(Value y, Value x, const Method& method);

}  // namespace weft::ir::maths
