// Writes a maths operation as calls of the maths library.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "backends/cpu/isa.hpp"
#include "ir/op.hpp"

namespace weft::backends::cpu {

/// The operands are f64, and have any number of lanes. A lane's result does not depend on that number.
llvm::Value* emit_call(llvm::IRBuilder<>& builder, const Machine& machine, ir::Op op,
                       llvm::ArrayRef<llvm::Value*> operands);

}  // namespace weft::backends::cpu
