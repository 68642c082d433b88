// Chooses where a CPU's kernel asks for a large input ahead of its use: wherever the hardware could not guess it.
#include <algorithm>
#include <cstdlib>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

namespace limits = heuristics::cpu;

/// For a load with its lanes along `columns`, in the loop over `axis` inside one over `outer`.
std::optional<Prefetch::Kind> kind_for(const Kernel& kernel, const Schedule& schedule, const Access& from, Axis columns,
                                       Axis axis, Axis outer) {
  if (from.at.steps[columns] != 1) return {};
  const std::int64_t length = kernel.extents[columns];
  const int bytes = ir::bytes_of(from.dtype);
  if (axis != columns) {
    const std::int64_t stride = from.at.steps[axis];
    const std::int64_t band = stride * (axis == schedule.split ? schedule.axes[axis].tile : kernel.extents[axis]);
    const bool has_next = axis == schedule.split || std::ranges::count(from.at.steps, band) != 0;
    const bool is_band =
        has_next && stride > 0 && stride <= length + length / 8 && band * bytes <= limits::max_prefetched_band_bytes;
    return is_band ? Prefetch::Kind::next_band : Prefetch::Kind::next_strip;
  }
  // Short rows make a strip too, if each is far from the one before and next to a later one.
  const bool is_strip = outer != no_axis && std::abs(from.at.steps[outer]) * bytes > limits::prefetch_bytes &&
                        length * bytes <= limits::max_scattered_row_bytes &&
                        std::ranges::count(from.at.steps, length) != 0;
  return is_strip ? std::optional(Prefetch::Kind::next_strip) : std::nullopt;
}

/// Whether the loops inside the one over `across` read nearly all that lies between its lanes.
bool crosses_whole_rows(const Kernel& kernel, const Schedule& schedule, const Affine& at, Axis across) {
  const AxisSet rows = at.axes() & axes_inside(schedule.root, across);
  for (const Axis axis : rows) {
    if (at.steps[axis] < 0 || at.steps[axis] >= at.steps[across] || axis == schedule.split) return false;
  }
  const double length = kernel.points(rows);
  return length >= limits::min_crossed_row && length + length / 8 >= static_cast<double>(at.steps[across]);
}

/// `is_followed` has the loads for which an earlier sweep asks for a later step.
void choose_for_loop(const Kernel& kernel, const Schedule& schedule, Loop& loop, Axis outer, ValueSet& is_followed) {
  for (const ValueId id : loop.computes) {
    const KernelValue& value = kernel.values[id];
    if (value.kind != KernelValue::Kind::load || value.arity != 0 || is_followed[id]) continue;
    const Access& from = kernel.loads[value.immediate];
    if (kernel.bytes(from) < limits::min_prefetched_bytes) continue;
    for (const Axis columns : value.axes & schedule.vectorised()) {
      if (crosses_whole_rows(kernel, schedule, from.at, columns)) {
        loop.prefetches.push_back({value.immediate, Prefetch::Kind::later_step});
        is_followed[id] = true;
      } else if (const auto kind = kind_for(kernel, schedule, from, columns, loop.axis, outer)) {
        loop.prefetches.push_back({value.immediate, *kind});
      }
    }
  }
}

}  // namespace

void choose_prefetches(const Kernel& kernel, Schedule& schedule) {
  ValueSet is_followed(kernel.values.size());
  for_each_loop(schedule.root, [&](Loop& outer) {
    for (Loop& loop : outer.inner) choose_for_loop(kernel, schedule, loop, outer.axis, is_followed);
  });
  // A block reads many rows at once, and then nothing for a while.
  for (Staged& staged : schedule.staged) {
    const int bytes = ir::bytes_of(staged.dtype);
    if (staged.store || kernel.points(staged.at.axes()) * bytes < limits::min_prefetched_bytes) continue;
    if (std::ranges::any_of(staged.formula, [&](ValueId id) { return bool(is_followed[id]); })) continue;
    staged.prefetched_columns = staged.is_for_tile ? staged.block.side
                                                   : std::max(widest_step(schedule, staged.columns),
                                                              limits::prefetch_bytes / bytes / staged.height);
  }
}

}  // namespace weft::compiler
