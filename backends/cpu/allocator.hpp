// Host memory that is kept for reuse, since faulting in a fresh output costs more than computing it.
#pragma once

#include <cstddef>
#include <string_view>

namespace weft::backends::cpu {

/// Aligned to a cache line. Throws if there is no memory even after the pools are emptied.
std::byte* allocate(std::size_t bytes);
/// `bytes` is what was asked for. Any thread may release a block.
void release(std::byte* block, std::size_t bytes) noexcept;

/// Whether the process could map so many bytes more, once the pools are emptied if need be. It is for calls into
/// libraries that abort or hang when an allocation fails.
bool has_room(std::size_t bytes);
/// Throws if not.
void require_room(std::size_t bytes, std::string_view operation);

}  // namespace weft::backends::cpu
