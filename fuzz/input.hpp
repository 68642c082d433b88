// What the fuzzers share. Any input may be refused with a weft::Error, and with nothing else.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include <weft/weft.hpp>

inline constexpr std::uint64_t max_bytes = 16 << 20;

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline void require_no_internal_error(const weft::Error& error) {
  require(std::string_view(error.what()).find("internal error in weft") == std::string_view::npos);
}

/// The path of a file in memory that now holds these bytes.
inline std::string file_of(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size));
  return "/proc/self/fd/" + std::to_string(file);
}
