// Elementary functions as branch-free arithmetic, for devices with no vector maths library.
#pragma once

#include "ir/builder.hpp"

/// Each takes f32 or f64, is within 4 ULP over the whole range with or without FMA, and gives C's special values.
namespace weft::ir::maths {

Value exp(Value x);
Value log(Value x);
Value tanh(Value x);
Value erf(Value x);

}  // namespace weft::ir::maths
