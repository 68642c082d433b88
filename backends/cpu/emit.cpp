// The LLVM emitter. The program is already vectorised, hoisted and value-numbered, so no optimisation pass follows.
#include "backends/cpu/emit.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>

#include "backends/cpu/emit_call.hpp"
#include "backends/cpu/loader.hpp"
#include "backends/cpu/scratch.hpp"
#include "ir/fail.hpp"

namespace weft::backends::cpu {
namespace {

using ir::Code;
using ir::Instruction;
using ir::Op;
using llvm::Value;

/// Whole vectors make a sum of rows of 3 take 0.66 of the time, but a kernel that also scatters up to 1.7 times as
/// long.
int max_shuffled_stride(const ir::Program& program) {
  const auto scatters = [](const Instruction& each) {
    return each.code == Code::store && each.operands[1] != ir::no_value;
  };
  return std::ranges::any_of(program.code, scatters) ? 2 : 8;
}

class Emitter {
 public:
  Emitter(const ir::Program& program, const Machine& machine, llvm::Module& module)
      : program_(program), machine_(machine), context_(module.getContext()), b_(context_) {
    auto* type = llvm::FunctionType::get(b_.getVoidTy(), {b_.getPtrTy(), b_.getPtrTy(), b_.getPtrTy()}, false);
    function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, entry_name, module);
    function_->getArg(0)->setName("arguments");
    function_->getArg(1)->setName("tile");
    function_->getArg(2)->setName("scratch");
    function_->addParamAttr(2, llvm::Attribute::NoAlias);
    function_->addFnAttr(llvm::Attribute::NoUnwind);
    // Without these, LLVM splits 512-bit vectors in two on the processors where it thinks them unwise.
    function_->addFnAttr("prefer-vector-width", std::to_string(8 * machine.vector_bytes));
    function_->addFnAttr("min-legal-vector-width", std::to_string(8 * machine.vector_bytes));
    // Kept arrays can be larger than a stack's guard page.
    function_->addFnAttr("probe-stack", "inline-asm");
    // Without a frame pointer the stack cannot be aligned for spills, and each would straddle two cache lines.
    function_->addFnAttr("frame-pointer", "all");
    b_.SetInsertPoint(llvm::BasicBlock::Create(context_, "entry", function_));
  }

  void run() {
    std::vector<llvm::AllocaInst*> variables;
    const bool has_scratch = scratch_bytes(program_) != 0;
    for (std::size_t offset = 0; const ir::Local& local : program_.locals) {
      if (local.scope == ir::Local::Scope::variable) {
        const ir::Type type{local.dtype, static_cast<std::uint16_t>(local.length)};
        locals_.push_back(variables.emplace_back(b_.CreateAlloca(held_type(type), nullptr, "acc")));
      } else if (has_scratch) {
        locals_.push_back(b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), function_->getArg(2), offset, "kept"));
        offset += array_bytes(local);
      } else {
        auto* array = b_.CreateAlloca(llvm::ArrayType::get(stored_type({local.dtype}), local.length), nullptr, "kept");
        array->setAlignment(llvm::Align(cache_line));
        locals_.push_back(array);
      }
    }
    for (const ir::Parameter& parameter : program_.parameters) parameters_.push_back(read_parameter(parameter));
    for (const Instruction& instruction : program_.code) {
      Value* value = emit(instruction);
      const bool is_mask = !has_effect(instruction.code) && crosses_as_bytes(instruction.type);
      values_.push_back(is_mask ? to_stored(value, instruction.type) : value);
    }
    // Streaming stores are not ordered with others, so without this another thread might not see them.
    if (std::ranges::any_of(program_.code, [](const Instruction& each) { return each.hint == ir::Hint::streaming; })) {
      b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    }
    b_.CreateRetVoid();
    llvm::DominatorTree dominators(*function_);
    llvm::PromoteMemToReg(variables, dominators);
  }

 private:
  struct OpenLoop {
    /// Null in a branch.
    llvm::PHINode* index;
    Value* end;
    std::uint64_t step;
    llvm::BasicBlock* after;
  };

  static llvm::Type* with_lanes(llvm::Type* element, int lanes) {
    return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
  }

  llvm::Type* type_of(ir::Type type) {
    if (ir::is_real(type.dtype)) return with_lanes(type.dtype == f32 ? b_.getFloatTy() : b_.getDoubleTy(), type.lanes);
    return with_lanes(b_.getIntNTy(type.dtype == bool_ ? 1 : 8 * ir::bytes_of(type.dtype)), type.lanes);
  }

  // A bool is a bit in registers and a byte in memory.
  llvm::Type* stored_type(ir::Type type) {
    return type.dtype == bool_ ? with_lanes(b_.getInt8Ty(), type.lanes) : type_of(type);
  }
  Value* to_stored(Value* value, ir::Type type) { return b_.CreateZExtOrBitCast(value, stored_type(type)); }
  Value* from_stored(Value* value, ir::Type type) { return type.dtype == bool_ ? b_.CreateIsNotNull(value) : value; }

  /// Without mask registers, LLVM would pass so wide a mask from block to block one lane at a time.
  bool crosses_as_bytes(ir::Type type) const {
    return type.dtype == bool_ && machine_.vector_bytes < 64 && type.lanes > machine_.vector_bytes;
  }
  llvm::Type* held_type(ir::Type type) { return crosses_as_bytes(type) ? stored_type(type) : type_of(type); }

  Value* read_parameter(const ir::Parameter& parameter) {
    const std::string name = fmt::format("p{}", parameters_.size());
    Value* address = b_.CreateConstInBoundsGEP1_64(b_.getInt64Ty(), function_->getArg(0), parameters_.size());
    if (parameter.role != ir::Parameter::Role::scalar) return b_.CreateLoad(b_.getPtrTy(), address, name);
    return from_stored(b_.CreateLoad(stored_type({parameter.dtype}), address, name), {parameter.dtype});
  }

  Value* operand(const Instruction& instruction, std::size_t i) {
    const ir::ValueId id = instruction.operands[i];
    if (id == ir::no_value) return nullptr;
    const ir::Type type = program_.code[id].type;
    return crosses_as_bytes(type) ? from_stored(values_[id], type) : values_[id];
  }

  Value* emit(const Instruction& instruction) {
    const ir::Type type = instruction.type;
    const std::uint64_t n = instruction.immediate;
    Value* first = operand(instruction, 0);
    switch (instruction.code) {
      case Code::constant: return constant(type, n);
      case Code::scalar: return parameters_[n];
      case Code::address: return b_.CreatePtrToInt(parameters_[n], b_.getInt64Ty());
      case Code::tile:
        return b_.CreateLoad(b_.getInt64Ty(), b_.CreateConstInBoundsGEP1_64(b_.getInt64Ty(), function_->getArg(1), n));
      case Code::apply: return apply(instruction);
      case Code::splat: return b_.CreateVectorSplat(type.lanes, first);
      case Code::ramp: return ramp(type);
      case Code::extract:
        if (type.lanes == 1) return b_.CreateExtractElement(first, n);
        return b_.CreateShuffleVector(first, llvm::createSequentialMask(n, type.lanes, 0));
      case Code::interleave:
        return b_.CreateShuffleVector(first, operand(instruction, 1), llvm::createInterleaveMask(type.lanes / 2, 2));
      case Code::pick: return b_.CreateShuffleVector(first, operand(instruction, 1), program_.picks[n]);
      case Code::any:
        return b_.CreateIsNotNull(
            b_.CreateBitCast(first, b_.getIntNTy(program_.code[instruction.operands[0]].type.lanes)));
      case Code::load: return from_stored(load(instruction), type);
      case Code::store: store(instruction); break;
      case Code::prefetch: {
        Value* address = element(parameters_[n], type, first);
        b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                           {address, b_.getInt32(0), b_.getInt32(2), b_.getInt32(1)});
        break;
      }
      case Code::read:
        if (first == nullptr) return b_.CreateLoad(held_type(type), locals_[n]);
        return from_stored(
            b_.CreateAlignedLoad(stored_type(type), element(locals_[n], type, first), alignment(instruction)), type);
      case Code::write:
        if (first == nullptr) return b_.CreateStore(values_[instruction.operands[1]], locals_[n]);
        return b_.CreateAlignedStore(to_stored(operand(instruction, 1), type), element(locals_[n], type, first),
                                     alignment(instruction));
      case Code::loop: return open_loop(first, operand(instruction, 1), n, instruction.hint);
      case Code::end: close_loop(); break;
      case Code::thread:
      case Code::shuffle:
      case Code::barrier: ensure(false, "a CPU program has no blocks of threads");
    }
    return nullptr;
  }

  llvm::Constant* constant(ir::Type type, ir::Bits bits) {
    if (!ir::is_real(type.dtype)) return llvm::ConstantInt::get(type_of(type), bits);
    const llvm::APInt pattern(8 * ir::bytes_of(type.dtype), bits);
    return llvm::ConstantFP::get(type_of(type), llvm::APFloat(type_of({type.dtype})->getFltSemantics(), pattern));
  }

  llvm::Constant* ramp(ir::Type type) {
    std::vector<llvm::Constant*> lanes(type.lanes);
    for (int lane = 0; lane < type.lanes; ++lane)
      lanes[lane] = constant({type.dtype}, ir::encode_integer(type.dtype, lane));
    return llvm::ConstantVector::get(lanes);
  }

  Value* apply(const Instruction& instruction) {
    using Binary = llvm::Instruction;
    using Compare = llvm::CmpInst;
    Value* x = operand(instruction, 0);
    Value* y = operand(instruction, 1);
    if (const ir::OpInfo& op = ir::info(instruction.op); op.lowering == ir::Lowering::maths) {
      return emit_call(b_, machine_, instruction.op, llvm::ArrayRef<Value*>({x, y}).take_front(op.arity));
    }
    const DType from = program_.code[instruction.operands[0]].type.dtype;
    const bool real = ir::is_real(from);
    const bool is_signed = ir::is_signed(from);
    llvm::Type* halves = with_lanes(b_.getHalfTy(), instruction.type.lanes);
    llvm::Type* result = type_of(instruction.type);
    switch (instruction.op) {
      case Op::add: return b_.CreateBinOp(real ? Binary::FAdd : Binary::Add, x, y);
      case Op::subtract: return b_.CreateBinOp(real ? Binary::FSub : Binary::Sub, x, y);
      case Op::multiply: return b_.CreateBinOp(real ? Binary::FMul : Binary::Mul, x, y);
      case Op::divide: return b_.CreateFDiv(x, y);
      case Op::negative: return real ? b_.CreateFNeg(x) : b_.CreateNeg(x);
      case Op::abs:
        return real ? b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x)
                    : b_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, b_.getFalse());
      case Op::sqrt: return b_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
      case Op::equal: return b_.CreateCmp(real ? Compare::FCMP_OEQ : Compare::ICMP_EQ, x, y);
      case Op::not_equal: return b_.CreateCmp(real ? Compare::FCMP_UNE : Compare::ICMP_NE, x, y);
      case Op::less:
        return b_.CreateCmp(real ? Compare::FCMP_OLT : is_signed ? Compare::ICMP_SLT : Compare::ICMP_ULT, x, y);
      case Op::less_equal:
        return b_.CreateCmp(real ? Compare::FCMP_OLE : is_signed ? Compare::ICMP_SLE : Compare::ICMP_ULE, x, y);
      case Op::bitwise_and: return b_.CreateAnd(x, y);
      case Op::bitwise_or: return b_.CreateOr(x, y);
      case Op::bitwise_xor: return b_.CreateXor(x, y);
      case Op::bitwise_invert: return b_.CreateNot(x);
      case Op::where: return b_.CreateSelect(x, y, operand(instruction, 2));
      case Op::convert:
        return b_.CreateCast(llvm::CastInst::getCastOpcode(x, is_signed, result, ir::is_signed(instruction.type.dtype)),
                             x, result);
      case Op::bitcast: return b_.CreateBitCast(x, result);
      case Op::multiply_add:
        return b_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {result}, {x, y, operand(instruction, 2)});
      case Op::shift_left: return b_.CreateShl(x, y);
      case Op::shift_right: return b_.CreateBinOp(is_signed ? Binary::AShr : Binary::LShr, x, y);
      case Op::divide_integers: return b_.CreateBinOp(is_signed ? Binary::SDiv : Binary::UDiv, x, y);
      case Op::floor: return b_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, x);
      case Op::ceil: return b_.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x);
      case Op::trunc: return b_.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, x);
      case Op::round: return b_.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, x);
      case Op::from_f16: return b_.CreateFPExt(b_.CreateBitCast(x, halves), result);
      case Op::to_f16: return b_.CreateBitCast(b_.CreateFPTrunc(x, halves), result);
      default: fail("internal error in weft: {} reached the CPU emitter", ir::info(instruction.op).name);
    }
  }

  Value* element(Value* base, ir::Type type, Value* index) {
    return b_.CreateGEP(stored_type({type.dtype}), base, index);
  }

  static llvm::Align alignment(const Instruction& access) {
    const std::uint64_t bytes = ir::bytes_of(access.type.dtype);
    const bool is_aligned = access.hint == ir::Hint::aligned || access.hint == ir::Hint::streaming;
    return llvm::Align(is_aligned ? std::min<std::uint64_t>(bytes * access.type.lanes, cache_line) : bytes);
  }

  Value* lane_address(const Instruction& access, Value* first, int lane) {
    return element(first, access.type, b_.CreateMul(operand(access, 1), b_.getInt64(lane)));
  }

  Value* lane_addresses(const Instruction& access, Value* first) {
    const int lanes = access.type.lanes;
    return element(first, access.type,
                   b_.CreateMul(b_.CreateVectorSplat(lanes, operand(access, 1)), ramp({i64, access.type.lanes})));
  }

  bool has_stride(const Instruction& access, std::int64_t stride) {
    const auto* constant = llvm::dyn_cast_or_null<llvm::ConstantInt>(operand(access, 1));
    return constant != nullptr && constant->getSExtValue() == stride;
  }

  /// Null if it has none. One lane is accessed as a vector of one, since only vectors can be masked.
  Value* mask_of(const Instruction& access) {
    Value* mask = operand(access, 2);
    return mask == nullptr || mask->getType()->isVectorTy() ? mask : b_.CreateVectorSplat(access.type.lanes, mask);
  }

  Value* load_run(const Instruction& access, Value* first, Value* mask) {
    llvm::Type* type = stored_type(access.type);
    if (mask == nullptr) return b_.CreateAlignedLoad(type, first, alignment(access));
    auto* vector = llvm::FixedVectorType::get(type->getScalarType(), access.type.lanes);
    return b_.CreateBitCast(
        b_.CreateMaskedLoad(vector, first, alignment(access), mask, llvm::Constant::getNullValue(vector)), type);
  }

  Value* load(const Instruction& access) {
    const int lanes = access.type.lanes;
    llvm::Type* type = stored_type(access.type);
    Value* first = element(parameters_[access.immediate], access.type, operand(access, 0));
    Value* mask = mask_of(access);
    if (operand(access, 1) == nullptr) return load_run(access, first, mask);
    if (has_stride(access, -1)) {
      Value* backwards = mask == nullptr ? nullptr : reversed(mask);
      return reversed(load_run(access, lane_address(access, first, lanes - 1), backwards));
    }
    Value* vector = llvm::Constant::getNullValue(type);
    if (Value* offsets = operand(access, 1); offsets->getType()->isVectorTy()) {
      return b_.CreateMaskedGather(type, element(first, access.type, offsets), alignment(access), mask, vector);
    }
    if (mask != nullptr)
      return b_.CreateMaskedGather(type, lane_addresses(access, first), alignment(access), mask, vector);
    for (int stride = 2; stride <= std::clamp(lanes / 2, 2, max_shuffled_stride_); ++stride) {
      if (has_stride(access, stride)) return load_shuffled(access, first, stride);
    }
    // Loading each lane on its own is as quick as a gather instruction, and on many processors much quicker.
    for (int lane = 0; lane < lanes; ++lane) {
      vector =
          b_.CreateInsertElement(vector, b_.CreateLoad(type->getScalarType(), lane_address(access, first, lane)), lane);
    }
    return vector;
  }

  /// Picks the lanes from whole vectors. The last of those moves back, to end at the last lane and not past it.
  Value* load_shuffled(const Instruction& access, Value* first, int stride) {
    const int lanes = access.type.lanes;
    const int last = (lanes - 1) * (stride - 1);
    Value* vector = load_run(access, first, nullptr);
    llvm::SmallVector<int> picks(lanes);
    for (int run = lanes; run < last + lanes; run += lanes) {
      const int start = std::min(run, last);
      for (int lane = 0; lane < lanes; ++lane) {
        const int at = lane * stride;
        picks[lane] = at >= run + lanes ? -1 : at >= run ? lanes + at - start : run == lanes ? at : lane;
      }
      vector = b_.CreateShuffleVector(
          vector, load_run(access, element(first, access.type, b_.getInt64(start)), nullptr), picks);
    }
    return vector;
  }

  Value* reversed(Value* vector) { return b_.CreateVectorReverse(vector); }

  void store(const Instruction& access) {
    const int lanes = access.type.lanes;
    Value* first = element(parameters_[access.immediate], access.type, operand(access, 0));
    Value* mask = mask_of(access);
    Value* value = to_stored(operand(access, 3), access.type);
    const bool is_strided = operand(access, 1) != nullptr;
    if (is_strided && mask != nullptr) {
      b_.CreateMaskedScatter(value, lane_addresses(access, first), alignment(access), mask);
    } else if (has_stride(access, -1)) {
      b_.CreateAlignedStore(reversed(value), lane_address(access, first, lanes - 1), alignment(access));
    } else if (is_strided) {
      for (int lane = 0; lane < lanes; ++lane)
        b_.CreateStore(b_.CreateExtractElement(value, lane), lane_address(access, first, lane));
    } else if (mask != nullptr) {
      b_.CreateMaskedStore(lanes == 1 ? b_.CreateVectorSplat(1, value) : value, first, alignment(access), mask);
    } else {
      llvm::StoreInst* plain = b_.CreateAlignedStore(value, first, alignment(access));
      if (access.hint != ir::Hint::streaming) return;
      plain->setMetadata(llvm::LLVMContext::MD_nontemporal,
                         llvm::MDNode::get(context_, llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    }
  }

  // Taking a rare branch for a loop, the register allocator would spill around it in the usual path.
  Value* open_loop(Value* begin, Value* end, std::uint64_t step, ir::Hint hint) {
    llvm::BasicBlock* before = b_.GetInsertBlock();
    auto* body = llvm::BasicBlock::Create(context_, "loop", function_);
    auto* after = llvm::BasicBlock::Create(context_, "done");
    llvm::MDNode* weights = hint == ir::Hint::rare ? llvm::MDBuilder(context_).createUnlikelyBranchWeights() : nullptr;
    b_.CreateCondBr(b_.CreateICmpSLT(begin, end), body, after, weights);
    b_.SetInsertPoint(body);
    llvm::PHINode* index = hint == ir::Hint::none ? b_.CreatePHI(begin->getType(), 2, "i") : nullptr;
    loops_.push_back({index, end, step, after});
    if (index == nullptr) return begin;
    index->addIncoming(begin, before);
    return index;
  }

  void close_loop() {
    const auto [index, end, step, after] = loops_.back();
    loops_.pop_back();
    if (index == nullptr) {
      b_.CreateBr(after);
    } else {
      Value* next = b_.CreateNSWAdd(index, llvm::ConstantInt::get(index->getType(), step));
      index->addIncoming(next, b_.GetInsertBlock());
      b_.CreateCondBr(b_.CreateICmpSLT(next, end), index->getParent(), after);
    }
    after->insertInto(function_);
    b_.SetInsertPoint(after);
  }

  const ir::Program& program_;
  const int max_shuffled_stride_ = max_shuffled_stride(program_);
  const Machine& machine_;
  llvm::LLVMContext& context_;
  llvm::IRBuilder<> b_;
  llvm::Function* function_;
  std::vector<Value*> parameters_;
  std::vector<Value*> locals_;
  std::vector<Value*> values_;
  std::vector<OpenLoop> loops_;
};

}  // namespace

void emit(const ir::Program& program, const Machine& machine, llvm::Module& module) {
  Emitter(program, machine, module).run();
}

}  // namespace weft::backends::cpu
