// The BLAS, held to one thread.
#pragma once

#include "backends/cpu/blas_module.hpp"
#include "ir/fork.hpp"

namespace weft::backends::cpu {

/// The first call loads it, and throws if it cannot.
const BlasModule& blas_module();

/// An OpenMP build of the BLAS takes its thread count from the calling task. This sets that to 1 while it lives, once
/// there is a buffer for one more caller.
class SerialBlas {
 public:
  explicit SerialBlas(const BlasModule& module);
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

  const BlasModule* operator->() const { return &module_; }

 private:
  ForkGuard guard_;
  const BlasModule& module_;
  int saved_threads_;
};

}  // namespace weft::backends::cpu
