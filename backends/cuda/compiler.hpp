// Compiles CUDA C with NVRTC.
#pragma once

#include <string>
#include <vector>

#include "backends/backend.hpp"

namespace weft::backends::cuda {

/// NVRTC, with its options for one kind of GPU.
class Compiler {
 public:
  /// `architecture` is 90 for compute capability 9.0, and `driver_version` is 13000 for CUDA 13.0. Throws if NVRTC is
  /// missing, or can make nothing that this GPU and its driver would load.
  Compiler(int architecture, int driver_version);

  /// Covers NVRTC's build and the options.
  ir::Hash identity() const { return identity_; }

  /// A cubin, or PTX for the driver to finish if the GPU is newer than NVRTC.
  Binary compile(const std::string& source) const;

 private:
  bool makes_cubin_;
  std::vector<std::string> options_;
  ir::Hash identity_;
};

}  // namespace weft::backends::cuda
