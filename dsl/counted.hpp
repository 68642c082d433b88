// The base of the small shared objects that every call makes and drops.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ir/per_thread.hpp"

namespace weft::detail {

/// Starts with one reference, and takes its memory from a list that belongs to the thread.
template <class T>
class Counted {
 public:
  void add_reference() const { count_.fetch_add(1, std::memory_order_relaxed); }
  /// Whether that was the last. A sole holder races with nobody, and so needs no atomic update.
  bool drop_reference() const { return !is_shared() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1; }
  bool is_shared() const { return count_.load(std::memory_order_acquire) > 1; }

  static void* operator new(std::size_t bytes) { return PerThread<Spare>::get().take(bytes); }
  static void operator delete(void* block) {
    Spare* spare = PerThread<Spare>::find();
    spare != nullptr ? spare->give(block, most_spare) : FreeList::discard(block);
  }

 private:
  friend T;
  Counted() = default;

  struct Spare : FreeList {};
  static constexpr std::size_t most_spare = 1024;

  mutable std::atomic<std::int64_t> count_ = 1;
};

}  // namespace weft::detail
