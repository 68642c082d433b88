// Fits vectors of any width to the library's functions, which take whole registers or arrays.
#include "backends/cpu/emit_call.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/maths_library.hpp"
#include "ir/fail.hpp"

namespace weft::backends::cpu {
namespace {

using llvm::Value;
using Values = llvm::SmallVector<Value*, 4>;

int lanes_of(const Value* vector) { return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements(); }

Value* call(llvm::IRBuilder<>& b, const std::string& symbol, llvm::Type* result, const Values& arguments) {
  const auto types = llvm::map_to_vector(arguments, [](const Value* each) { return each->getType(); });
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  return b.CreateCall(module.getOrInsertFunction(symbol, llvm::FunctionType::get(result, types, false)), arguments);
}

/// A narrow vector is repeated to fill the register, since other padding might send the function down a slow path.
Value* call_by_registers(llvm::IRBuilder<>& b, const std::string& symbol, int width, const Values& operands) {
  const int lanes = lanes_of(operands[0]);
  Values parts;
  for (int first = 0; first < lanes; first += width) {
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < width; ++lane) picks.push_back((first + lane) % lanes);
    Values registers;
    for (Value* operand : operands) registers.push_back(b.CreateShuffleVector(operand, picks));
    parts.push_back(call(b, symbol, registers[0]->getType(), registers));
  }
  if (parts.size() > 1) return llvm::concatenateVectors(b, parts);
  return b.CreateShuffleVector(parts[0], llvm::createSequentialMask(0, lanes, 0));
}

/// The room is taken in the entry block, so that a loop does not grow the stack.
Value* spill(llvm::IRBuilder<>& b, Value* vector) {
  llvm::BasicBlock& entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  Value* address = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(vector->getType(), nullptr, "lanes");
  b.CreateStore(vector, address);
  return address;
}

Value* repaired(llvm::IRBuilder<>& b, const std::string& symbol, Value* result, const Values& operands) {
  Value* results = spill(b, result);
  Value* first = spill(b, operands[0]);
  Value* last = operands.size() == 1 ? first : spill(b, operands[1]);
  call(b, symbol, b.getVoidTy(), {results, first, last, b.getInt64(lanes_of(result))});
  return b.CreateLoad(result->getType(), results);
}

}  // namespace

Value* emit_call(llvm::IRBuilder<>& builder, const Machine& machine, ir::Op op, llvm::ArrayRef<Value*> operands) {
  llvm::Type* type = operands[0]->getType();
  ensure(type->getScalarType()->isDoubleTy(), "the CPU's maths library is given only f64");
  Values vectors;
  for (Value* each : operands) vectors.push_back(type->isVectorTy() ? each : builder.CreateVectorSplat(1, each));

  const auto [vector, repair] = library_function(op, machine);
  Value* result = vectors[0];
  if (!vector.empty()) result = call_by_registers(builder, vector, machine.vector_bytes / sizeof(double), vectors);
  if (!repair.empty()) result = repaired(builder, repair, result, vectors);
  return builder.CreateBitCast(result, type);
}

}  // namespace weft::backends::cpu
