// The functions that kernels call for a maths operation on f64: SLEEF's, and the repairs that some of them need.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backends/cpu/isa.hpp"
#include "ir/op.hpp"

namespace weft::backends::cpu {

/// Recomputes, one by one, the results that SLEEF cannot be trusted with. A function of one operand ignores `b`.
using Repair = void(double* results, const double* a, const double* b, std::int64_t lanes);

/// Two symbols, which called in turn give an operation within 1 ULP over its whole range. Either may be empty.
struct LibraryFunction {
  /// Takes each operand in one whole register.
  std::string vector;
  std::string repair;
};

LibraryFunction library_function(ir::Op op, const Machine& machine);

/// Null for a symbol that `library_function` cannot have given.
void* library_address(std::string_view symbol);

std::string library_version();

}  // namespace weft::backends::cpu
