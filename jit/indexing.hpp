// Hands an index down through a broadcast, a view or a reshape, so that all of them end as arithmetic in the loads.
#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "jit/kernel.hpp"

namespace weft::compiler {

/// An element of a tensor: one affine function of the kernel's axes for each of its own. Under a
/// join it may reach outside the tensor, where its value is not used and must touch no memory.
using TensorIndex = std::vector<Affine>;

AxisSet axes_of(const TensorIndex& index);

/// The least and the greatest value that it takes.
std::pair<std::int64_t, std::int64_t> range_of(const Affine& at, std::span<const std::int64_t> extents);

/// The element's position in memory.
Affine linearise(const TensorIndex& index, const Strides& strides);

/// The index into an operand of shape `operand` that broadcasts to the tensor indexed.
TensorIndex through_broadcast(const TensorIndex& index, const Shape& operand);

TensorIndex through_view(const TensorIndex& index, const ir::View& view);

/// `axis` runs over several axes of a tensor, and would not if its `inner` fastest points were an axis of their own.
struct Straddle {
  Axis axis;
  std::int64_t inner;
};
struct NotAffine {};

/// The index of the element at row-major `position` in a tensor of this shape.
std::variant<TensorIndex, Straddle, NotAffine> unravel(const Affine& position, const Shape& shape,
                                                       std::span<const std::int64_t> extents);

}  // namespace weft::compiler
