// From a loop program to an object file, through LLVM's code generator.
#pragma once

#include "backends/backend.hpp"
#include "backends/cpu/isa.hpp"

namespace weft::backends::cpu {

Binary compile_object(const ir::Program& program, const Machine& machine);
std::string llvm_source(const ir::Program& program, const Machine& machine);
std::string assembly_source(const ir::Program& program, const Machine& machine);
/// Such as `LLVM 19.1.7, SLEEF 3.5.1`.
std::string compiler_version();
/// Costs nothing to find: it does not start the compiler.
ir::Hash compiler_identity(const Machine& machine);

}  // namespace weft::backends::cpu
