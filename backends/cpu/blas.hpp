// The BLAS, held to one thread.
#pragma once

#include "backends/cpu/blas_module.hpp"

namespace weft::backends::cpu {

/// OpenBLAS has a fixed number of buffers, and needs one for each call that is running.
inline constexpr int max_blas_callers = 64;

/// The first call loads it, and throws if it cannot.
const BlasModule& blas_module();

/// An OpenMP build of the BLAS takes its thread count from the calling task. This sets that to 1 while it lives, once
/// it is among the first `max_blas_callers`.
class SerialBlas {
 public:
  explicit SerialBlas(const BlasModule& module);
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

  const BlasModule* operator->() const { return &module_; }

 private:
  const BlasModule& module_;
  int saved_threads_;
};

}  // namespace weft::backends::cpu
