// Compiled kernels and tuned schedules on disk, one file for each key. Any fault of the folder makes a miss, and never
// an error.
#pragma once

#include <optional>
#include <span>

#include "backends/backend.hpp"
#include "jit/cache_folder.hpp"

namespace weft::compiler {

std::optional<backends::Binary> read_cached(Cached kind, const ir::Hash& key);
void write_cached(Cached kind, const ir::Hash& key, std::span<const std::byte> binary);

}  // namespace weft::compiler
