// The BLAS, held to one thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/dtype.hpp>

namespace weft::backends::cpu {

/// OpenBLAS has a fixed number of buffers, and needs one for each call that is running.
inline constexpr int max_blas_callers = 64;

struct BlasMatrix {
  std::byte* data;
  std::int64_t leading;
  bool transposed = false;
};

/// An OpenMP build of the BLAS takes its thread count from the calling task. This sets that to 1 while it lives, once
/// it is among the first `max_blas_callers`.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

  /// D = A B, in `f32`, `f64`, `c64` or `c128`.
  void multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a, const BlasMatrix& b,
                const BlasMatrix& d) const;

 private:
  int saved_threads_;
};

}  // namespace weft::backends::cpu
