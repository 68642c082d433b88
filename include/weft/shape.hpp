// Shapes, strides and lists of axes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include <weft/export.hpp>

namespace weft {

inline constexpr int max_rank = 16;

/// Any integer, so that `{rows, v.size()}` needs no casts. An unsigned one that has wrapped below 0 stays too large,
/// and is not taken to count from the end.
struct Integer {
  template <std::integral T>
  constexpr Integer(T number) : value(static_cast<std::int64_t>(number)) {
    if (std::unsigned_integral<T> && value < 0) value = INT64_MAX;
  }
  std::int64_t value;
};

/// One integer for each axis, held inline. Growing past `max_rank` throws.
class WEFT_API Dims {
 public:
  using value_type = std::int64_t;

  Dims() = default;
  Dims(std::initializer_list<Integer> values) {
    for (const Integer item : values) push_back(item.value);
  }
  template <std::integral T>
  Dims(const std::vector<T>& values) {
    for (const Integer item : values) push_back(item.value);
  }
  static Dims filled(std::size_t count, std::int64_t value);

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }
  std::int64_t front() const { return values_[0]; }
  std::int64_t back() const { return values_[size_ - 1]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }

  void push_back(std::int64_t value) {
    if (size_ == max_rank) too_many_axes();
    values_[size_++] = value;
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t axis = 0; axis < a.size_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] static void too_many_axes();

  std::size_t size_ = 0;
  std::array<std::int64_t, max_rank> values_{};
};

using Shape = Dims;
/// Counted in elements. They may be zero or negative.
using Strides = Dims;

/// The axes that an operation works on: one, a list, or by default all. Negative ones count from the end.
struct Axes {
  Axes() = default;
  template <std::integral T>
  Axes(T axis) : list(Dims{axis}) {}
  Axes(std::initializer_list<Integer> axes) : list(Dims(axes)) {}
  Axes(const Dims& axes) : list(axes) {}
  template <std::integral T>
  Axes(const std::vector<T>& axes) : list(Dims(axes)) {}

  std::optional<Dims> list;
};

enum class KeepDims : bool { no, yes };
/// Leaves the reduced axes in place with extent 1, so that the result broadcasts against the input.
inline constexpr KeepDims keepdims = KeepDims::yes;

/// As Python prints a tuple: `(3, 4)`, `(5,)`, `()`.
WEFT_API std::string to_string(const Dims& dims);

}  // namespace weft
