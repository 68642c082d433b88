// Highway's vectorised quicksort, as a module of its own that the first sort loads. Highway's library spends
// milliseconds timing the clock as it starts, and a program that never sorts should not pay for that.
#pragma once

#include <cstdint>
#include <span>

namespace weft::backends::cpu {

struct alignas(16) WideItem {
  std::uint64_t low;
  std::uint64_t high;
};

/// Sorts in ascending order. It may be called from several threads at once.
class SortModule {
 public:
  virtual void sort(std::span<std::uint32_t> items) const = 0;
  virtual void sort(std::span<std::uint64_t> items) const = 0;
  virtual void sort(std::span<WideItem> items) const = 0;

 protected:
  ~SortModule() = default;
};

extern "C" [[gnu::visibility("default")]] const SortModule* weft_sort_module();

}  // namespace weft::backends::cpu
