// A map from addresses to small numbers, which costs nothing to empty.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace weft::detail {

class NumberTable {
 public:
  static constexpr std::int32_t absent = -1;

  void clear() {
    ++generation_;
    size_ = 0;
  }

  /// A new key starts as `absent`. The reference is valid until the next call.
  std::int32_t& operator[](std::uint64_t key) {
    if (2 * size_ >= entries_.size()) grow();
    Entry& entry = place_of(key);
    if (entry.generation != generation_) {
      entry = {key, generation_, absent};
      ++size_;
    }
    return entry.number;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    /// Those of an earlier one are vacant.
    std::uint64_t generation = 0;
    std::int32_t number = absent;
  };

  Entry& place_of(std::uint64_t key) {
    for (std::uint64_t probe = key * 0x9e3779b97f4a7c15 >> 32U;; ++probe) {
      Entry& entry = entries_[probe & (entries_.size() - 1)];
      if (entry.generation != generation_ || entry.key == key) return entry;
    }
  }

  [[gnu::noinline]] void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.generation == generation_) place_of(entry.key) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(64);
  std::size_t size_ = 0;
  std::uint64_t generation_ = 1;
};

}  // namespace weft::detail
