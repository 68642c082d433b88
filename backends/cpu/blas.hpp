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

  /// As the module's. Once the exiting process has finalised the BLAS, plain loops stand in for it.
  void multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a, const BlasMatrix& b,
                const BlasMatrix& d) const;

 private:
  ForkGuard guard_;
  const BlasModule& module_;
  bool is_admitted_;
  int saved_threads_;
};

}  // namespace weft::backends::cpu
