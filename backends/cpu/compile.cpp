// Runs LLVM's code generator.
#include "backends/cpu/compile.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <array>
#include <map>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/emit.hpp"
#include "backends/cpu/maths_library.hpp"
#include "ir/fork.hpp"
#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

/// Several times what the largest kernel takes.
constexpr std::size_t room_to_compile = 32 << 20;

/// LLVM's code generator, less the optional passes that find nothing to do in code that is already vectorised, hoisted
/// and free of branches. That halves the time to compile, and slows no benchmark.
class LeanPipeline final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr || !llvm::is_contained(left_out, info->getPassArgument())) PassManager::add(owned.release());
  }

 private:
  // clang-format off
  static constexpr std::array left_out = std::to_array<llvm::StringLiteral>({
      // On LLVM IR.
      "canon-freeze", "loop-reduce", "mergeicmps", "expand-memcmp", "consthoist", "replace-with-veclib",
      "partially-inline-libcalls", "tlshoist", "interleaved-access", "x86-partial-reduction", "codegenprepare",
      // Before registers are allocated.
      "x86-domain-reassignment", "early-tailduplication", "stack-coloring", "early-ifcvt", "machine-combiner",
      "x86-cmov-conversion", "machine-cse", "machine-sink", "lrshrink", "x86-optimize-LEAs", "x86-cf-opt",
      "x86-avoid-SFB", "tilepreconfig", "machine-scheduler", "tileconfig",
      // After.
      "machinelicm", "x86-lvi-load", "postra-machine-sink", "shrink-wrap", "machine-latecleanup", "tailduplication",
      "post-RA-sched", "x86-fixup-bw-insts", "x86-fixup-LEAs", "x86-fixup-vector-constants", "x86-compress-evex",
      "livedebugvalues", "stack-frame-layout"});
  // clang-format on
};

/// A target machine serves one thread at a time, and is slow to make.
struct Generators {
  std::map<std::string, std::unique_ptr<llvm::TargetMachine>> by_processor;
};

llvm::TargetMachine& generator_for(const Machine& machine) {
  static const bool failed = llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  ensure(!failed, "LLVM has a code generator for this processor");
  std::unique_ptr<llvm::TargetMachine>& generator =
      PerThread<Generators>::get().by_processor[machine.triple + machine.cpu + machine.features];
  if (generator) return *generator;

  llvm::orc::JITTargetMachineBuilder builder{llvm::Triple(machine.triple)};
  builder.setCPU(machine.cpu).setFeatures(machine.features);
  builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  auto made = builder.createTargetMachine();
  if (!made) fail("compile: LLVM cannot target {}: {}", machine.cpu, toString(made.takeError()));
  generator = std::move(*made);
  return *generator;
}

llvm::SmallVector<char, 0> generate(const ir::Program& program, const Machine& machine, llvm::CodeGenFileType type) {
  const ForkGuard guard;
  require_room(room_to_compile, "compile");
  llvm::TargetMachine& generator = generator_for(machine);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("weft", context);
  module.setDataLayout(generator.createDataLayout());
  emit(program, machine, module);
  ensure(!llvm::verifyModule(module), "the emitted LLVM IR is well formed");

  llvm::SmallVector<char, 0> file;
  llvm::raw_svector_ostream stream(file);
  LeanPipeline passes;
  ensure(!generator.addPassesToEmitFile(passes, stream, nullptr, type), "LLVM can write that kind of file");
  passes.run(module);
  return file;
}

}  // namespace

Binary compile_object(const ir::Program& program, const Machine& machine) {
  const auto object = generate(program, machine, llvm::CodeGenFileType::ObjectFile);
  const auto bytes = std::as_bytes(std::span(object));
  return {bytes.begin(), bytes.end()};
}

std::string llvm_source(const ir::Program& program, const Machine& machine) {
  const ForkGuard guard;
  llvm::LLVMContext context;
  llvm::Module module("weft", context);
  emit(program, machine, module);
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

std::string assembly_source(const ir::Program& program, const Machine& machine) {
  const auto text = generate(program, machine, llvm::CodeGenFileType::AssemblyFile);
  return {text.begin(), text.end()};
}

std::string compiler_version() { return "LLVM " LLVM_VERSION_STRING ", " + library_version(); }

ir::Hash compiler_identity(const Machine& machine) {
  ir::Hasher hasher;
  hasher.add(compiler_version(), machine.triple, machine.cpu, machine.features);
  return hasher.finish();
}

}  // namespace weft::backends::cpu
