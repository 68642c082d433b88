// Kernels also compile for AArch64 with NEON. They are inspected, but not run.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/TargetSelect.h>

#include <functional>
#include <set>
#include <string>

#include "backends/cpu/compile.hpp"
#include "backends/cpu/maths_library.hpp"
#include "ir/expand.hpp"

namespace weft::ir {
namespace {

namespace cpu = backends::cpu;

const cpu::Machine& neon() {
  static const cpu::Machine machine = [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    return cpu::neon_machine("aarch64-unknown-linux-gnu");
  }();
  return machine;
}

/// One loop over a buffer, eight lanes at a time.
struct Kernel : Builder {
  static constexpr int lanes = 8;

  Kernel(DType from, DType to)
      : input(add_parameter({Parameter::Role::input, memory_type(from)})),
        output(add_parameter({Parameter::Role::output, memory_type(to)})) {}

  void for_each_vector(const std::function<void(Value)>& body) { loop(index(0), length, lanes, body); }

  const int input;
  const int output;
  const Value length = scalar(add_parameter({Parameter::Role::scalar, i64}));
  Expander expander{neon().capabilities};
};

struct Object {
  int vector_instructions = 0;
  std::set<std::string> calls;
};

Object compile(Kernel& kernel) {
  const Program program = std::move(kernel).finish();
  verify(program);
  const backends::Binary binary = cpu::compile_object(program, neon());
  const llvm::StringRef bytes(reinterpret_cast<const char*>(binary.data()), binary.size());
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({bytes, "kernel"}));
  REQUIRE(file->getArch() == llvm::Triple::aarch64);

  Object object;
  for (const llvm::object::SymbolRef& symbol : file->symbols()) {
    const bool is_undefined = (llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0;
    if (is_undefined) object.calls.emplace(llvm::cantFail(symbol.getName()));
  }
  for (const llvm::object::SectionRef& section : file->sections()) {
    if (!section.isText()) continue;
    const llvm::StringRef code = llvm::cantFail(section.getContents());
    for (std::size_t at = 0; at < code.size(); at += 4) {
      // The encoding of arithmetic on whole 128-bit registers.
      if ((llvm::support::endian::read32le(&code.data()[at]) & 0xde000000) == 0x4e000000) ++object.vector_instructions;
    }
  }
  return object;
}

Object compile(const Operation& operation) {
  Kernel kernel(operation.from, operation.to);
  kernel.for_each_vector([&](Value i) {
    std::vector<Value> operands;
    for (int each = 0; each < info(operation.op).arity; ++each) {
      const Value stored = kernel.load({kernel.input, index_add(i, each)}, Kernel::lanes);
      operands.push_back(kernel.expander.widen(stored, operation.from));
    }
    kernel.store({kernel.output, i}, kernel.expander.narrow(kernel.expander.apply(operation, operands), operation.to));
  });
  return compile(kernel);
}

TEST_CASE("each maths function is vectorised, and calls only the maths library") {
  std::set<std::string> library;
  std::vector<Op> functions;
  for (std::size_t row = 0; row < op_table.size(); ++row) {
    const auto op = static_cast<Op>(row);
    if (info(op).lowering == Lowering::maths || info(op).lowering == Lowering::composite) functions.push_back(op);
    if (info(op).lowering != Lowering::maths) continue;
    const auto [vector, repair] = cpu::library_function(op, neon());
    library.insert({vector, repair});
  }
  CHECK(library.contains("Sleef_sind2_u10advsimd"));

  for (const Op op : functions) {
    for (const DType dtype : {f32, f64}) {
      for (const Accuracy tier : {Accuracy::precise, Accuracy::standard, Accuracy::fast}) {
        INFO(info(op).name, " of ", to_string(dtype), " in tier ", tier);
        const Object object = compile({op, tier, dtype, dtype});
        CHECK(std::ranges::includes(library, object.calls));
        if (dtype == f32 || tier != Accuracy::precise) CHECK(object.vector_instructions >= 4);
      }
    }
  }
}

TEST_CASE("16-bit conversions and roundings are vectorised, and call nothing") {
  std::vector<Operation> operations;
  for (const DType half : {f16, bf16}) {
    for (const DType other : {f32, f64, i32}) {
      operations.push_back({.op = Op::astype, .from = half, .to = other});
      operations.push_back({.op = Op::astype, .from = other, .to = half});
    }
  }
  for (const Op op : {Op::floor, Op::ceil, Op::trunc, Op::round}) operations.push_back({.op = op});
  for (const Operation& operation : operations) {
    INFO(info(operation.op).name, " from ", to_string(operation.from), " to ", to_string(operation.to));
    const Object object = compile(operation);
    CHECK(object.calls.empty());
    // Widening a bf16 only shifts its bits.
    if (operation.from != bf16) CHECK(object.vector_instructions > 0);
  }
}

TEST_CASE("masked and strided accesses compile") {
  for (const DType dtype : {bool_, u16, f32, f64}) {
    Kernel kernel(dtype, dtype);
    kernel.for_each_vector([&](Value i) {
      const Value inside = index_add(kernel.ramp(i64, Kernel::lanes), i) < kernel.length;
      for (const Value stride : {Value(), kernel.index(-1), kernel.index(2), kernel.length}) {
        for (const Value mask : {Value(), inside}) {
          kernel.store({kernel.output, i, stride, mask}, kernel.load({kernel.input, i, stride, mask}, Kernel::lanes));
        }
      }
    });
    CHECK(compile(kernel).calls.empty());
  }
}

TEST_CASE("reductions are vectorised") {
  for (const Op op : {Op::add, Op::multiply, Op::maximum, Op::minimum}) {
    Kernel kernel(f32, f32);
    const auto combine = [&](Value a, Value b) { return kernel.expander.apply({.op = op}, std::array{a, b}); };
    const int total = kernel.add_local({Local::Scope::variable, f32, Kernel::lanes});
    kernel.write(total, {}, kernel.load({kernel.input, kernel.length}, Kernel::lanes));
    kernel.for_each_vector([&](Value i) {
      const Value term = kernel.load({kernel.input, i}, Kernel::lanes);
      kernel.write(total, {}, combine(kernel.read(total, {}, Kernel::lanes), term));
    });
    Value folded = kernel.read(total, {}, Kernel::lanes);
    for (int half = Kernel::lanes / 2; half > 0; half /= 2) {
      folded = combine(kernel.extract(folded, 0, half), kernel.extract(folded, half, half));
    }
    kernel.store({kernel.output, kernel.index(0)}, folded);
    const Object object = compile(kernel);
    CHECK(object.calls.empty());
    CHECK(object.vector_instructions >= 2);
  }
}

}  // namespace
}  // namespace weft::ir
