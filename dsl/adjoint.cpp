// Putting the cotangents of slices and gathers in their places.
#include "dsl/adjoint.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

using namespace literals;
using Patch = Adjoint::Patch;
using Picked = Adjoint::Picked;

/// The cotangent of the box of `shape` at `origin`, in which the patches lie. Those that lie apart along some axis are
/// joined, and those that do not are added.
Cotangent assembled(std::span<Patch> patches, const Dims& origin, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto start_of = [&](const Patch& patch) { return patch.origin[axis]; };
    const auto end_of = [&](const Patch& patch) { return patch.origin[axis] + patch.part.shape()[axis]; };
    std::ranges::stable_sort(patches, {}, start_of);

    std::vector<Cotangent> parts;
    std::int64_t reached = origin[axis];
    const auto skip_to = [&](std::int64_t position) {
      if (position > reached) parts.push_back(patches[0].part.dead(with_extent(shape, axis, position - reached)));
    };
    for (auto first = patches.begin(), last = first; first != patches.end(); first = last) {
      const std::int64_t start = start_of(*first);
      std::int64_t end = end_of(*first);
      for (; last != patches.end() && start_of(*last) < end; ++last) end = std::max(end, end_of(*last));
      if (end - start == shape[axis]) break;
      skip_to(start);
      parts.push_back(
          assembled({first, last}, with_extent(origin, axis, start), with_extent(shape, axis, end - start)));
      reached = end;
    }
    if (parts.empty()) continue;
    skip_to(origin[axis] + shape[axis]);
    return Cotangent::joined(parts, axis);
  }
  if (patches.size() == 1) return patches[0].part;
  const std::size_t half = patches.size() / 2;
  const Cotangent earlier = assembled(patches.first(half), origin, shape);
  return earlier + assembled(patches.subspan(half), origin, shape);
}

bool can_join(const Picked& a, const Picked& b) {
  return a.axis == b.axis && with_extent(a.indices.shape(), a.axis, 1) == with_extent(b.indices.shape(), a.axis, 1);
}

Cotangent scattered(std::span<const Picked> alike, const Shape& shape) {
  const std::size_t axis = alike.front().axis;
  Formulas lists;
  std::vector<Cotangent> parts;
  for (const Picked& each : alike) {
    lists.push_back(each.indices);
    parts.push_back(each.part);
  }
  const Expr indices = concat(lists, static_cast<int>(axis));
  const Cotangent part = Cotangent::joined(parts, axis);
  // One element of each row, such as the score of its label, needs only a comparison, and that fuses.
  const std::int64_t count = indices.shape()[axis];
  if (count == 1) return part.broadcast_to(shape).only_where(positions_along(shape, axis) == indices);
  return part.with_flags().moved([&](const Expr& values) {
    const Expr zeros = broadcast_to(constant_on(term_of(values).device, false, values.dtype()), shape);
    return scatter_add(zeros, indices.size() == count ? indices.reshape({count}) : indices, values,
                       static_cast<int>(axis));
  });
}

}  // namespace

void Adjoint::add(const Cotangent& whole, const Shape& shape) {
  whole_ = whole_ ? *whole_ + whole.summed_to(shape) : whole.summed_to(shape);
}

std::optional<Cotangent> Adjoint::total(const Shape& shape) && {
  if (!patches_.empty()) add(assembled(patches_, Dims::filled(shape.size(), 0), shape), shape);
  for (std::span rest(picked_); !rest.empty();) {
    const Picked first = rest.front();
    const std::span others =
        std::ranges::stable_partition(rest, [&](const Picked& each) { return can_join(first, each); });
    add(scattered(rest.first(rest.size() - others.size()), shape), shape);
    rest = others;
  }
  return std::move(whole_);
}

}  // namespace weft::detail
