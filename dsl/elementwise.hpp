// Applies a row of the op table to formulas, with NumPy's promotion and broadcasting.
#pragma once

#include <initializer_list>

#include "dsl/term.hpp"

namespace weft::detail {

Draft elementwise(Operation operation, ir::Op op, std::initializer_list<const Term*> operands);

/// `x` in `dtype`, and no longer weak. An integer number that does not fit is an error.
Expr convert(Operation operation, const Term& x, DType dtype);

/// The dtype in which a function of reals takes `x`.
DType real_type_for(const Term& x);

}  // namespace weft::detail
