// Small blocks wait on lists that belong to a thread. Large ones are mappings, and wait in one pool with a cap.
#include "backends/cpu/allocator.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <span>

#include <weft/settings.hpp>

#include "backends/cpu/quota.hpp"
#include "ir/fail.hpp"
#include "ir/fork.hpp"
#include "ir/limit.hpp"
#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

constexpr std::size_t smallest = 64;
constexpr std::size_t largest_small = 256 << 10;
/// For each size, on each thread.
constexpr std::size_t most_small_bytes = 1 << 20;
constexpr std::size_t huge_page = 2 << 20;

/// For the fuzzers: AddressSanitizer sees the exact end of a block only if it came straight from `new`.
#ifdef WEFT_UNPOOLED
constexpr bool unpooled = true;
#else
constexpr bool unpooled = false;
#endif

/// Sizes are powers of two. The unused end of a block is never touched, so it costs only address space.
constexpr int class_of(std::size_t bytes) { return std::bit_width((bytes - 1) / smallest); }

struct SmallBlocks {
  std::array<FreeList, class_of(largest_small) + 1> by_class;
};

/// Eight sizes to each doubling, so that blocks of similar sizes serve each other.
std::size_t mapped_size(std::size_t bytes) {
  const std::size_t step = std::max(std::bit_floor(bytes) / 8, bytes < huge_page ? 0 : huge_page);
  return (bytes + step - 1) / step * step;
}

/// Null if there is no memory.
std::byte* map(std::size_t size) {
  const std::size_t slack = size < huge_page ? 0 : huge_page;
  void* mapping = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(mapping);
  if (slack == 0) return start;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  if (head != 0) munmap(start, head);
  munmap(start + head + size, slack - head);
  madvise(start + head, size, MADV_HUGEPAGE);
  return start + head;
}

std::int64_t default_pool_limit() {
  const std::int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(std::min(machine, bytes_in_quota().value_or(machine)) / 8, std::int64_t{4} << 30);
}

constinit Limit limit("set_pool_limit", "WEFT_POOL_LIMIT", default_pool_limit);

class LargeBlocks {
 public:
  /// Null if none of that size is idle.
  std::byte* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = count_; i-- > 0;) {
      if (idle_[i].size() == size) return remove(i).data();
    }
    return nullptr;
  }

  void give(std::span<std::byte> block, std::size_t most_bytes) {
    if (block.size() > most_bytes) return unmap(block);
    const std::scoped_lock lock(mutex_);
    while (count_ == idle_.size() || bytes_ + block.size() > most_bytes) unmap(remove(0));
    idle_[count_++] = block;
    bytes_ += block.size();
  }

  void shrink_to(std::size_t most_bytes) {
    const std::scoped_lock lock(mutex_);
    while (bytes_ > most_bytes) unmap(remove(0));
  }

 private:
  static void unmap(std::span<std::byte> block) { munmap(block.data(), block.size()); }

  std::span<std::byte> remove(std::size_t i) {
    const std::span<std::byte> block = idle_[i];
    std::shift_left(idle_.begin() + i, idle_.begin() + count_--, 1);
    bytes_ -= block.size();
    return block;
  }

  Mutex mutex_;
  /// Oldest first.
  std::array<std::span<std::byte>, 64> idle_{};
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

constinit LargeBlocks large_blocks;

/// Null if there is no memory to map. For a small block, `new` does the retrying and the throwing.
std::byte* try_to_allocate(std::size_t bytes) {
  if (unpooled) return static_cast<std::byte*>(::operator new(bytes, FreeList::alignment, std::nothrow));
  if (bytes <= largest_small) {
    const int size_class = class_of(bytes);
    return static_cast<std::byte*>(PerThread<SmallBlocks>::get().by_class[size_class].take(smallest << size_class));
  }
  pool_limit();  // a bad variable throws here, so that it cannot in `release`
  std::byte* block = large_blocks.take(mapped_size(bytes));
  return block != nullptr ? block : map(mapped_size(bytes));
}

auto retried_with_empty_pools(auto attempt) {
  if (const auto outcome = attempt()) return outcome;
  release_memory();
  return attempt();
}

}  // namespace

std::byte* allocate(std::size_t bytes) {
  std::byte* block = retried_with_empty_pools([bytes] { return try_to_allocate(bytes); });
  if (block == nullptr) fail("allocate: the host has no memory for {} bytes", bytes);
  return block;
}

void release(std::byte* block, std::size_t bytes) noexcept {
  if (!unpooled && bytes > largest_small) return large_blocks.give({block, mapped_size(bytes)}, pool_limit());
  SmallBlocks* small = PerThread<SmallBlocks>::find();
  if (small == nullptr) return FreeList::discard(block);
  const int size_class = class_of(bytes);
  small->by_class[size_class].give(block, most_small_bytes / smallest >> size_class);
}

bool has_room(std::size_t bytes) {
  return retried_with_empty_pools([bytes] {
    void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
  });
}

void require_room(std::size_t bytes, std::string_view operation) {
  if (!has_room(bytes)) fail("{}: the host has no memory for {} bytes of working space", operation, bytes);
}

}  // namespace weft::backends::cpu

void weft::set_pool_limit(std::int64_t bytes) {
  backends::cpu::limit.set(bytes);
  backends::cpu::large_blocks.shrink_to(bytes);
}

std::int64_t weft::pool_limit() { return backends::cpu::limit.get(); }

void weft::release_memory() {
  backends::cpu::large_blocks.shrink_to(0);
  if (auto* small = PerThread<backends::cpu::SmallBlocks>::find())
    std::ranges::for_each(small->by_class, &FreeList::clear);
}
