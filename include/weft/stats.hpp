// Counters of what weft has compiled and run.
#pragma once

#include <cstdint>

#include <weft/export.hpp>

namespace weft {

struct Stats {
  std::int64_t compiled = 0;       ///< kernels that went through LLVM or NVRTC
  std::int64_t disk_hits = 0;      ///< kernels loaded from the disk cache
  std::int64_t launches = 0;       ///< runs of a generated kernel
  std::int64_t library_calls = 0;  ///< products handed to BLAS or cuBLASLt
  double compile_ms = 0;           ///< time spent on the kernels counted by `compiled`

  /// What happened between two readings.
  friend Stats operator-(const Stats& after, const Stats& before) {
    return {after.compiled - before.compiled, after.disk_hits - before.disk_hits, after.launches - before.launches,
            after.library_calls - before.library_calls, after.compile_ms - before.compile_ms};
  }
};

/// Totals over all threads since the process started.
WEFT_API Stats stats();

}  // namespace weft
