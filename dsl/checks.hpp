// Checks on what users pass, which several operations share.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "backends/backend.hpp"

namespace weft::detail {

/// The name that an error message starts with.
using Operation = std::string_view;

/// More than any machine holds, and few enough that arithmetic on byte offsets cannot overflow.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 58;

/// Refuses negative extents, and more than `max_elements`.
void check_shape(Operation operation, const Shape& shape);

/// Counts a negative axis from the end.
std::size_t check_axis(Operation operation, std::int64_t axis, const Shape& shape);

/// One bit for each of `axes`, which must all differ.
std::uint64_t check_axes(Operation operation, const Dims& axes, const Shape& shape);

/// A formula made only of numbers and generators has no device yet, and takes that of whatever it meets.
inline void join_devices(Operation operation, std::optional<Device>& into, const std::optional<Device>& other) {
  if (!other) return;
  if (!into) {
    into = other;
  } else if (*other != *into) {
    fail("{}: devices {} and {} differ; move one tensor with to()", operation, *into, *other);
  }
}

}  // namespace weft::detail
