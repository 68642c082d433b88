// The share of the processors and of the memory that Linux's control groups give this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace weft::backends::cpu {

/// The tightest limit on this process's group and those above it, in cores, rounded up. `root` stands for `/`.
std::optional<int> cores_in_quota(const std::string& root = "");
/// The same for memory.
std::optional<std::int64_t> bytes_in_quota(const std::string& root = "");

}  // namespace weft::backends::cpu
