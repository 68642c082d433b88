// Both questions come down to whether a distance can be made from a limited number of each of some strides.
#include "dsl/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>

namespace weft::detail {
namespace {

/// A step of `size` that may be taken up to `most` times.
struct Step {
  std::int64_t size;
  std::int64_t most;
};

/// Steps of different sizes, largest first.
class Steps {
 public:
  void add(Step step) {
    if (step.size == 0 || step.most <= 0) return;
    const std::span<Step> known(steps_.data(), count_);
    const auto place = std::ranges::find_if(known, [&](Step each) { return each.size <= step.size; });
    if (place != known.end() && place->size == step.size) {
      place->most += step.most;
      return;
    }
    steps_[count_++] = step;
    std::rotate(place, known.end(), known.end() + 1);
  }

  bool can_make(std::int64_t distance) {
    int budget = 4096;
    return can_make(std::span(steps_).first(count_), distance, budget);
  }

 private:
  static bool can_make(std::span<const Step> steps, std::int64_t distance, int& budget) {
    if (distance <= 0 || steps.empty()) return distance == 0;
    const auto [size, most] = steps.front();
    std::int64_t reach_of_rest = 0;
    std::int64_t divisor = size;
    for (const Step step : steps.subspan(1)) {
      reach_of_rest += step.size * step.most;
      divisor = std::gcd(divisor, step.size);
    }
    if (distance % divisor != 0) return false;
    for (std::int64_t taken = std::min(most, distance / size); taken >= 0; --taken) {
      const std::int64_t left = distance - taken * size;
      if (left > reach_of_rest) break;
      if (--budget < 0 || can_make(steps.subspan(1), left, budget)) return true;
    }
    return false;
  }

  std::array<Step, 2 * max_rank> steps_;
  std::size_t count_ = 0;
};

}  // namespace

Bounds::Bounds(const Array& array) : low(static_cast<std::int64_t>(array.address())), high(low) {
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::int64_t reach =
        array.strides[axis] * std::max<std::int64_t>(array.shape[axis] - 1, 0) * ir::bytes_of(array.dtype);
    (reach < 0 ? low : high) += reach;
  }
  high += ir::bytes_of(array.dtype) - 1;
}

void OverlapIndex::finish() {
  std::ranges::sort(items_, {}, [](const Item& item) { return item.bounds.low; });
  for (std::int64_t highest = 0; Item & item : items_)
    item.highest_so_far = highest = std::max(highest, item.bounds.high);
}

// A walk up from the first byte of `a` meets a walk down from the last byte of `b`.
bool overlap(const Array& a, const Array& b) {
  if (ir::size_of(a.shape) == 0 || ir::size_of(b.shape) == 0) return false;
  if (a.data == b.data) return true;
  const Bounds of_a(a);
  const Bounds of_b(b);
  if (of_a.high < of_b.low || of_b.high < of_a.low) return false;

  Steps steps;
  for (const Array* array : {&a, &b}) {
    for (std::size_t axis = 0; axis < array->shape.size(); ++axis) {
      if (array->shape[axis] == 1) continue;
      steps.add({std::abs(array->strides[axis]) * ir::bytes_of(array->dtype), array->shape[axis] - 1});
    }
  }
  for (int inside = ir::bytes_of(a.dtype) + ir::bytes_of(b.dtype) - 2; inside >= 0; --inside) {
    if (steps.can_make(of_b.high - of_a.low - inside)) return true;
  }
  return false;
}

// Two indices first differ along some axis. One or more steps along it must be undone by the axes after it, which can
// each go either way.
bool overlaps_itself(const Array& array) {
  if (ir::size_of(array.shape) == 0) return false;
  Steps later;
  std::int64_t reach_of_later = 0;
  for (std::size_t axis = array.shape.size(); axis-- > 0;) {
    if (array.shape[axis] == 1) continue;
    const Step step{std::abs(array.strides[axis]), array.shape[axis] - 1};
    Steps steps = later;
    steps.add({step.size, step.most - 1});
    if (step.size == 0 || steps.can_make(reach_of_later - step.size)) return true;
    later.add({step.size, 2 * step.most});
    reach_of_later += step.size * step.most;
  }
  return false;
}

}  // namespace weft::detail
