// What can stand between the brackets of `x(...)`.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include <weft/shape.hpp>

namespace weft {

/// Python's `start:stop:step`. Negative bounds count from the end, and bounds past an end are clamped.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// An open bound: `slice(1, none)` is `1:`, and `slice(none, none, -1)` is `::-1`.
inline constexpr std::nullopt_t none = std::nullopt;

/// An integer or `none`, and never a real, which would be truncated.
struct SliceBound {
  template <std::integral T>
  constexpr SliceBound(T at) : position(Integer(at).value) {}
  constexpr SliceBound(std::nullopt_t /*open*/) {}
  template <std::integral T>
  constexpr SliceBound(std::optional<T> at) : position(at) {}

  std::optional<std::int64_t> position;
};

constexpr Slice slice(SliceBound start, SliceBound stop, Integer step = 1) {
  return {start.position, stop.position, step.value};
}

class Expr;

/// As a subscript it is Python's `:`, and as a function it is NumPy's reduction.
struct WEFT_API All {
  Expr operator()(const Expr& x, const Axes& axes = {}, KeepDims keep = {}) const;
};
struct NewAxis {};
struct Ellipsis {};

inline constexpr All all;            ///< Python's `:`
inline constexpr NewAxis newaxis;    ///< Python's `None`
inline constexpr Ellipsis ellipsis;  ///< Python's `...`

/// One subscript. An integer picks a position and drops the axis.
struct Index {
  enum class Kind : std::uint8_t { position, range, new_axis, rest };

  template <std::integral T>
  constexpr Index(T at) : kind(Kind::position), position(Integer(at).value) {}
  constexpr Index(const Slice& bounds) : kind(Kind::range), range(bounds) {}
  constexpr Index(All /*tag*/) : kind(Kind::range) {}
  constexpr Index(NewAxis /*tag*/) : kind(Kind::new_axis) {}
  constexpr Index(Ellipsis /*tag*/) : kind(Kind::rest) {}

  Kind kind;
  std::int64_t position = 0;
  Slice range{};
};

}  // namespace weft
