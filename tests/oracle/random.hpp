// Seeded random choices, shapes, data and memory layouts.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "oracle/reference.hpp"

namespace test {

/// Uses no standard distribution, so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  std::int64_t below(std::int64_t count) { return between(0, count - 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(std::ssize(items))];
  }
  const auto& one_of(const auto& items) { return items[below(std::ssize(items))]; }

  /// 0 to `count - 1`, in any order.
  weft::Dims permutation(std::size_t count);

 private:
  std::mt19937_64 engine_;
};

weft::DType random_dtype(Random& random);

/// At most `limit`, and often on an edge that schedules care about: 1, a few, or near a multiple of a vector's width.
std::int64_t random_extent(Random& random, std::int64_t limit);
/// With `fewest` to `most` elements. Axes often have equal extents, which hides a mix-up from everything but the
/// values.
weft::Shape random_shape(Random& random, std::int64_t fewest, std::int64_t most);
/// Another shape with as many elements.
weft::Shape random_reshape(Random& random, const weft::Shape& shape);
/// Valid subscripts for `shape`: positions, new axes, and slices with any bounds and step.
std::vector<weft::Index> random_subscripts(Random& random, const weft::Shape& shape);
std::string show(const std::vector<weft::Index>& subscripts);

/// Mostly small whole numbers or quarters, whose sums are exact and which tie often; now and then full mantissas, huge
/// integers, and special values.
std::vector<Number> random_values(Random& random, weft::DType dtype, std::int64_t count);

/// Where a tensor's elements lie, counted from the lowest of them.
struct Layout {
  weft::Strides strides;
  std::int64_t offset = 0;
  /// From the lowest element to just past the highest.
  std::int64_t span = 0;
};

/// Row-major, or with axes permuted, padded, stepped and reversed. Unless `writable`, strides may be 0 too.
Layout random_layout(Random& random, const weft::Shape& shape, bool writable);

}  // namespace test
