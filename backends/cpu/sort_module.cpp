// The module's side of sort_module.hpp.
#include "backends/cpu/sort_module.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <array>

#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

class HighwaySort final : public SortModule {
 public:
  void sort(std::span<std::uint32_t> items) const override { run(items.data(), items.size()); }
  void sort(std::span<std::uint64_t> items) const override { run(items.data(), items.size()); }
  void sort(std::span<WideItem> items) const override {
    run(reinterpret_cast<hwy::uint128_t*>(items.data()), items.size());
  }

 private:
  static void run(auto* items, std::size_t count) { PerThread<hwy::Sorter>::get()(items, count, hwy::SortAscending()); }
};

constexpr HighwaySort highway;

}  // namespace

// One sort initialises the module's statics now, while its loader holds off any fork.
const SortModule* weft_sort_module() {
  std::array<std::uint64_t, 2> items{};
  highway.sort(items);
  return &highway;
}

}  // namespace weft::backends::cpu
