// Affine indices, and the merging and splitting of axes.
#include "jit/kernel.hpp"

#include <algorithm>
#include <utility>

namespace weft::compiler {
namespace {

std::vector<Affine*> indices_in(Kernel& kernel) {
  std::vector<Affine*> indices;
  for (Access& load : kernel.loads) indices.push_back(&load.at);
  for (Affine& position : kernel.positions) indices.push_back(&position);
  for (Store& store : kernel.stores) indices.push_back(&store.to.at);
  return indices;
}

std::vector<AxisSet*> sets_in(Kernel& kernel) {
  std::vector<AxisSet*> sets;
  for (Store& store : kernel.stores) sets.push_back(&store.axes);
  for (KernelValue& value : kernel.values) sets.insert(sets.end(), {&value.axes, &value.bound});
  return sets;
}

}  // namespace

void Affine::add(const Affine& other, std::int64_t factor) {
  offset += factor * other.offset;
  for (Axis axis = 0; axis < max_axes; ++axis) steps[axis] += factor * other.steps[axis];
}

AxisSet Affine::axes() const {
  AxisSet used;
  for (Axis axis = 0; axis < max_axes; ++axis) {
    if (steps[axis] != 0) used |= AxisSet::of(axis);
  }
  return used;
}

AxisSet Kernel::axes() const {
  AxisSet used;
  for (Axis axis = 0; axis < std::ssize(extents); ++axis) {
    if (extents[axis] > 1) used |= AxisSet::of(axis);
  }
  return used;
}

AxisSet Kernel::bounding_axes() const {
  AxisSet found;
  for (const KernelValue& value : values) {
    if (value.is_ragged) found |= values[value.operand_ids[0]].axes | values[value.operand_ids[1]].axes;
  }
  return found;
}

double Kernel::points(AxisSet axes) const {
  double product = 1;
  for (const Axis axis : axes) product *= static_cast<double>(extents[axis]);
  return product;
}

void merge_axes(Kernel& kernel) {
  const std::vector<Affine*> indices = indices_in(kernel);
  const std::vector<AxisSet*> sets = sets_in(kernel);
  const auto try_merge = [&](Axis outer, Axis inner) {
    const std::int64_t extent = kernel.extents[inner];
    const auto is_contiguous = [&](const Affine* index) { return index->steps[outer] == index->steps[inner] * extent; };
    const auto has_both_or_neither = [&](const AxisSet* set) { return set->has(outer) == set->has(inner); };
    if (!std::ranges::all_of(indices, is_contiguous) || !std::ranges::all_of(sets, has_both_or_neither)) return false;
    for (Affine* index : indices) index->steps[outer] = 0;
    for (AxisSet* set : sets) *set = *set - AxisSet::of(outer);
    kernel.extents[inner] *= std::exchange(kernel.extents[outer], 1);
    return true;
  };
  for (const Axis outer : kernel.axes()) {
    for (const Axis inner : kernel.axes() - AxisSet::of(outer)) {
      if (try_merge(outer, inner)) break;
    }
  }
}

void split_axis(Kernel& kernel, Axis axis, std::int64_t inner) {
  const auto added = static_cast<Axis>(kernel.extents.size());
  kernel.extents[axis] /= inner;
  kernel.extents.push_back(inner);
  for (Affine* index : indices_in(kernel)) index->split(axis, added, inner);
  for (AxisSet* set : sets_in(kernel)) {
    if (set->has(axis)) *set |= AxisSet::of(added);
  }
}

}  // namespace weft::compiler
