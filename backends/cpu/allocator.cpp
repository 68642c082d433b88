// Small blocks wait on lists that belong to a thread. Large ones are mappings, and wait in one pool with a cap.
#include "backends/cpu/allocator.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>

#include "ir/fail.hpp"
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

class LargeBlocks {
 public:
  std::byte* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = count_; i-- > 0;) {
      if (idle_[i].size() == size) return remove(i).data();
    }
    std::byte* block = map(size);
    if (block != nullptr) return block;
    while (count_ > 0) unmap(remove(0));
    return map(size);
  }

  void give(std::span<std::byte> block) {
    if (block.size() > cap_) return unmap(block);
    const std::scoped_lock lock(mutex_);
    while (count_ == idle_.size() || bytes_ + block.size() > cap_) unmap(remove(0));
    idle_[count_++] = block;
    bytes_ += block.size();
  }

 private:
  static void unmap(std::span<std::byte> block) { munmap(block.data(), block.size()); }

  std::span<std::byte> remove(std::size_t i) {
    const std::span<std::byte> block = idle_[i];
    std::shift_left(idle_.begin() + i, idle_.begin() + count_--, 1);
    bytes_ -= block.size();
    return block;
  }

  /// An eighth of the machine's memory, up to 4 GiB.
  const std::size_t cap_ = std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8, 4L << 30);
  std::mutex mutex_;
  /// Oldest first.
  std::array<std::span<std::byte>, 64> idle_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

std::byte* allocate(std::size_t bytes) {
  if (unpooled) return static_cast<std::byte*>(::operator new(bytes, std::align_val_t{smallest}));
  std::byte* block = nullptr;
  if (bytes <= largest_small) {
    const int size_class = class_of(bytes);
    block = static_cast<std::byte*>(PerThread<SmallBlocks>::get().by_class[size_class].take(smallest << size_class));
  } else {
    block = immortal<LargeBlocks>().take(mapped_size(bytes));
  }
  if (block == nullptr) fail("allocate: the host has no memory for {} bytes", bytes);
  return block;
}

void release(std::byte* block, std::size_t bytes) noexcept {
  if (unpooled) return ::operator delete(block, std::align_val_t{smallest});
  if (bytes > largest_small) return immortal<LargeBlocks>().give({block, mapped_size(bytes)});
  const int size_class = class_of(bytes);
  PerThread<SmallBlocks>::get().by_class[size_class].give(block, most_small_bytes / smallest >> size_class);
}

}  // namespace weft::backends::cpu
