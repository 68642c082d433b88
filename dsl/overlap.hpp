// Whether arrays share memory. The answers are exact, short of strides so tangled that a search gives up and says yes.
#pragma once

#include <algorithm>
#include <vector>

#include "dsl/array.hpp"

namespace weft::detail {

/// Whether some byte belongs to an element of each.
bool overlap(const Array& a, const Array& b);

/// Whether two of its elements lie at one address.
bool overlaps_itself(const Array& array);

/// The addresses of an array's first and last bytes.
struct Bounds {
  explicit Bounds(const Array& array);

  std::int64_t low;
  std::int64_t high;
};

/// Finds which of many arrays overlap another, without trying them all.
class OverlapIndex {
 public:
  void clear() { items_.clear(); }
  void add(const Array& array, std::int32_t tag) { items_.push_back({&array, tag, Bounds(array), 0}); }
  /// Comes between the last `add` and the first search.
  void finish();

  /// Calls `visit(other, tag)`.
  void for_each_overlapping(const Array& array, auto&& visit) const {
    const Bounds bounds(array);
    auto item = std::ranges::lower_bound(items_, bounds.low, {}, &Item::highest_so_far);
    for (; item != items_.end() && item->bounds.low <= bounds.high; ++item) {
      if (item->bounds.high >= bounds.low && overlap(*item->array, array)) visit(*item->array, item->tag);
    }
  }

 private:
  struct Item {
    const Array* array;
    std::int32_t tag;
    Bounds bounds;
    std::int64_t highest_so_far;
  };

  /// By their first bytes.
  std::vector<Item> items_;
};

}  // namespace weft::detail
