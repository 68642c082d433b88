// Expansions that rest on the exponential function.
#pragma once

#include "ir/maths/method.hpp"

namespace weft::ir::maths {

Value exp(Value x, const Method& method);
Value exp2(Value x, const Method& method);
Value expm1(Value x, const Method& method);
Value sinh(Value x, const Method& method);
Value cosh(Value x, const Method& method);
Value tanh(Value x, const Method& method);
Value erf(Value x, const Method& method);
Value erfc(Value x, const Method& method);

/// exp2 of an f64, as an f32.
Value narrowed_exp2(Value x, const Method& method);
/// exp of a sum whose tail is below an ULP of its head. A result that is representable comes out exactly.
Value long_exp(Sum x, const Method& method);

}  // namespace weft::ir::maths
