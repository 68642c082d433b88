// From a loop program to an object file, through LLVM's code generator.
#pragma once

#include "backends/backend.hpp"
#include "backends/cpu/isa.hpp"

namespace weft::backends::cpu {

Binary compile_object(const ir::Program& program, const Machine& machine);
std::string llvm_source(const ir::Program& program, const Machine& machine);
/// Costs nothing to find: it does not start the compiler.
ir::Hash compiler_identity(const Machine& machine);

}  // namespace weft::backends::cpu
