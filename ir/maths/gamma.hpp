// The expansion of the logarithm of the gamma function's magnitude.
#pragma once

#include "ir/maths/method.hpp"

namespace weft::ir::maths {

Value lgamma(Value x, const Method& method);

}  // namespace weft::ir::maths
