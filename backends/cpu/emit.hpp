// Writes a loop program as LLVM IR.
#pragma once

#include <llvm/IR/Module.h>

#include "backends/cpu/isa.hpp"
#include "ir/program.hpp"

namespace weft::backends::cpu {

/// Adds the kernel to `module`, as a function of the type `Entry`.
void emit(const ir::Program& program, const Machine& machine, llvm::Module& module);

}  // namespace weft::backends::cpu
