// Loads compiled kernels into a context, and launches them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "backends/cuda/keeper.hpp"

namespace weft::backends::cuda {

/// The modules of one context. It must outlive the kernels that it loads.
class Loader {
 public:
  Loader(const Context& context, Keeper& keeper) : context_(context), keeper_(keeper) {}

  std::unique_ptr<Executable> load(const ir::Program& program, std::span<const std::byte> binary);

 private:
  class Kernel;

  /// Unloads `module` some time after its queued launches have ended.
  void retire(CUmodule module) noexcept;
  /// Left to a launch, which unlike a destructor knows that its stream is not being captured.
  void unload_retired();

  const Context& context_;
  Keeper& keeper_;
  std::atomic<bool> has_batch_ = false;
  std::mutex mutex_;
  std::vector<CUmodule> retired_;
};

}  // namespace weft::backends::cuda
