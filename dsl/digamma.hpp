// The derivative of lgamma.
#pragma once

#include <weft/expr.hpp>

namespace weft::detail {

/// Of a real, and in its dtype.
Expr digamma(const Expr& x);

}  // namespace weft::detail
