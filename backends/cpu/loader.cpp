// ORC with only its linking layer, so that loading a cached kernel starts no part of the compiler.
#include "backends/cpu/loader.hpp"

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if __has_include(<llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>)
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if __has_include(<llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>)
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <atomic>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/maths_library.hpp"
#include "ir/fail.hpp"
#include "ir/float_mode.hpp"
#include "ir/fork.hpp"
#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

namespace orc = llvm::orc;

constexpr std::size_t room_to_link = 2 << 20;

/// Gives kernels the maths library's symbols, and no others.
class MathsSymbols final : public orc::DefinitionGenerator {
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/, orc::JITDylib& library,
                            orc::JITDylibLookupFlags /*flags*/, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* address = library_address(*name)) {
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    return library.define(orc::absoluteSymbols(std::move(found)));
  }
};

struct Linker {
  Linker() {
    // A failure also reaches the lookup that caused it, and by default ORC would print it.
    session.setErrorReporter(llvm::consumeError);
  }

  orc::ExecutionSession session{
      llvm::cantFail(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer layer{session};
  std::atomic<std::uint64_t> libraries = 0;
};

void unload(orc::JITDylib& library) {
  const ForkGuard guard;
  const DefaultFloatMode mode;
  llvm::consumeError(immortal<Linker>().session.removeJITDylib(library));
}

}  // namespace

// Each kernel has a library to itself, so they can all have one name and be removed one by one.
LoadedCode::LoadedCode(std::span<const std::byte> object) {
  const ForkGuard guard;
  require_room(room_to_link + 8 * object.size(), "compile");
  auto& linker = immortal<Linker>();
  library_ = &linker.session.createBareJITDylib(std::to_string(linker.libraries++));
  library_->addGenerator(std::make_unique<MathsSymbols>());
  const llvm::StringRef bytes(reinterpret_cast<const char*>(object.data()), object.size());
  llvm::Error error = linker.layer.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(bytes));
  if (!error) {
    auto symbol = linker.session.lookup({library_}, entry_name);
    if (symbol) entry_ = symbol->getAddress().toPtr<Entry*>();
    error = symbol.takeError();
  }
  if (error) {
    unload(*library_);
    fail("compile: a kernel could not be loaded: {}", toString(std::move(error)));
  }
}

LoadedCode::~LoadedCode() { unload(*library_); }

}  // namespace weft::backends::cpu
