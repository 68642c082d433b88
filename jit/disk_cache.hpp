// Compiled kernels on disk, one file for each key. Any fault makes a miss, and never an error.
#pragma once

#include <optional>
#include <span>

#include "backends/backend.hpp"

namespace weft::compiler {

std::optional<backends::Binary> read_cached(const ir::Hash& key);
void write_cached(const ir::Hash& key, std::span<const std::byte> binary);

}  // namespace weft::compiler
