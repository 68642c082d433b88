// Loads compiled kernels into a context, and launches them.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "backends/cuda/driver.hpp"

namespace weft::backends::cuda {

/// The modules of one context. It must outlive the kernels that it loads.
class Loader {
 public:
  explicit Loader(const Context& context) : context_(context) {}

  std::unique_ptr<Executable> load(const ir::Program& program, std::span<const std::byte> binary);

 private:
  class Kernel;

  /// Unloads `module` some time after its queued launches have ended.
  void retire(CUmodule module) noexcept;

  const Context& context_;
  std::mutex mutex_;
  std::vector<CUmodule> retired_;
};

}  // namespace weft::backends::cuda
