// A complex formula is a pair of real ones, so it fuses like any other, and the compiler knows nothing of it.
#pragma once

#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"

namespace weft::detail {

/// The parts have one real dtype of 32 or 64 bits, and are broadcast to one shape.
Expr pair(const Expr& real, const Expr& imag);

/// The real (0) or imaginary (1) parts of a complex array.
ArrayRef part_of(const Array& array, int part);

// A complex formula as a real one with a last axis for the two parts, and back. Parts that lie so are not copied.
Expr interleaved(const Expr& z);
Expr from_interleaved(const Expr& x);
/// The `x` of which `z` is `from_interleaved(x)`, if there is one.
const Term* interleaved_source(const Term& z);
/// The same for an array, given its real parts.
ArrayRef interleaved(const Array& real);

/// `function(x)` if `x` is not complex, and otherwise that of each part.
Expr on_parts(const Expr& x, auto&& function) {
  return ir::is_complex(x.dtype()) ? pair(function(real(x)), function(imag(x))) : function(x);
}

// What `convert` and `elementwise` do where a dtype is complex.
Expr convert_complex(Operation operation, const Term& x, DType dtype);
Expr complex_elementwise(Operation operation, ir::Op op, Terms operands, DType dtype);

}  // namespace weft::detail
