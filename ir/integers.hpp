// The integer operations that take more than an instruction. The op table says what each means.
#pragma once

#include "ir/builder.hpp"
#include "ir/features.hpp"

namespace weft::ir {

Value quotient(Value a, Value b, const Features& features);
/// Wraps. A negative exponent gives the reciprocal, truncated.
Value integer_power(Value base, Value exponent);
Value threefry(Value counter, Value key);

}  // namespace weft::ir
