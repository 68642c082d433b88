// Host memory that is kept for reuse, since faulting in a fresh output costs more than computing it.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace weft::backends::cpu {

inline constexpr int cache_line = 64;

/// Aligned to a cache line. Throws if there is no memory even after the pools are emptied.
std::byte* allocate(std::size_t bytes);
/// `bytes` is what was asked for. Any thread may release a block.
void release(std::byte* block, std::size_t bytes) noexcept;

/// A block for the length of one call, or none if `bytes` is 0.
inline auto allocate_scoped(std::size_t bytes) {
  const auto give_back = [bytes](std::byte* block) { release(block, bytes); };
  return std::unique_ptr<std::byte, decltype(give_back)>(bytes != 0 ? allocate(bytes) : nullptr, give_back);
}

/// Whether the process could map so many bytes more, once the pools are emptied if need be. It is for calls into
/// libraries that abort or hang when an allocation fails.
bool has_room(std::size_t bytes);
/// Throws if not.
void require_room(std::size_t bytes, std::string_view operation);

}  // namespace weft::backends::cpu
