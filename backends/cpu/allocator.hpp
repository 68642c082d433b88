// Host memory that is kept for reuse, since faulting in a fresh output costs more than computing it.
#pragma once

#include <cstddef>

namespace weft::backends::cpu {

/// Aligned to a cache line.
std::byte* allocate(std::size_t bytes);
/// `bytes` is what was asked for. Any thread may release a block.
void release(std::byte* block, std::size_t bytes) noexcept;

}  // namespace weft::backends::cpu
