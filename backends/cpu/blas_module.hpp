// The BLAS, as a module of its own that the first product loads.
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

class BlasModule {
 public:
  virtual const char* version() const = 0;
  /// Has the library map the working space for one more call at a time. One thread at a time may ask.
  virtual void add_buffer() const = 0;
  /// When the process exits, `drain` runs before the library frees its buffers.
  virtual void at_exit(void (*drain)()) const = 0;
  /// D = A B, in `f32`, `f64`, `c64` or `c128`.
  virtual void multiply(DType dtype, std::int64_t m, std::int64_t n, std::int64_t k, const BlasMatrix& a,
                        const BlasMatrix& b, const BlasMatrix& d) const = 0;

 protected:
  ~BlasModule() = default;
};

extern "C" [[gnu::visibility("default")]] const BlasModule* weft_blas_module();

}  // namespace weft::backends::cpu
