// What weft runs on, and what it keeps on disk.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/export.hpp>

namespace weft {

/// Such as `0.1.0`.
WEFT_API std::string_view version();

/// For people to read, and to quote in a report of a fault.
struct SystemInfo {
  /// The processor that kernels are compiled for under the current settings, and its vector instructions.
  std::string cpu;
  std::string compiler;
  std::string blas;
  /// One entry for each GPU: what it is, or why it cannot be used.
  std::vector<std::string> gpus;
  /// Set if `gpus` is empty.
  std::string why_no_gpus;
};

/// Starts the CUDA driver, if there is one.
WEFT_API SystemInfo system_info();

/// What this process can do with `cache_dir()`.
struct CacheStatus {
  enum class Mode : std::uint8_t { on, read_only, off };

  Mode mode = Mode::on;
  /// Why it is not on, for people to read.
  std::string reason;
};

/// Looks at the folder now, and changes nothing.
WEFT_API CacheStatus cache_status();

struct CacheUsage {
  std::int64_t kernels = 0;
  std::int64_t bytes = 0;
  /// Those that tuning has stored.
  std::int64_t schedules = 0;
};

/// The entries in `cache_dir()`. Throws if the folder exists and cannot be read.
WEFT_API CacheUsage cache_usage();
/// Removes those entries, and nothing else in the folder, and says what went. Throws if one cannot be removed.
WEFT_API CacheUsage clear_cache();

}  // namespace weft
