// Chooses the loads that a CPU's tiles transpose, and the shape of those tiles.
#include <algorithm>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

namespace limits = heuristics::cpu;

/// A plain load that is contiguous along another axis than the one with the lanes, and is all inside a tile.
std::optional<Staged> stageable(const Kernel& kernel, const Schedule& schedule, const KernelValue& value,
                                int register_bytes) {
  if (value.kind != KernelValue::Kind::load || value.arity != 0 || value.dtype == bool_) return {};
  const Axis columns = *schedule.vectorised().begin();
  AxisSet in_tile = schedule.axes[columns].fixed ? AxisSet::of(columns) : AxisSet();
  for (const Axis axis : schedule.tiled) in_tile |= AxisSet::of(axis);
  const Affine& at = kernel.loads[value.immediate].at;
  const auto rows = std::ranges::find_if(schedule.tiled, [&](Axis axis) { return at.steps[axis] == 1; });
  if (!value.axes.has(columns) || !value.axes.within(in_tile) || at.steps[columns] == 1 || rows == schedule.tiled.end())
    return {};

  const int side = std::min(limits::max_block_side, register_bytes / ir::bytes_of(value.dtype));
  const int step = std::max(side, widest_step(schedule, columns));
  if (kernel.extents[*rows] < side || kernel.extents[columns] < step) return {};
  return Staged{value.immediate, *rows, columns, side, step};
}

/// The size of equal parts of at most about `most`.
int even_part(std::int64_t extent, std::int64_t most, int granule) {
  return static_cast<int>(
      ir::round_up(ir::divide_up(extent, ir::divide_up(extent, std::max<std::int64_t>(most, granule))), granule));
}

}  // namespace

void choose_staging(const Kernel& kernel, const backends::Target& target, Schedule& schedule) {
  if (schedule.choices.stage == false || schedule.split != no_axis || schedule.vectorised().size() != 1) return;
  std::vector<Staged>& all = schedule.staged;
  int bytes = 0;
  for (const KernelValue& value : kernel.values) {
    const std::optional<Staged> staged = stageable(kernel, schedule, value, target.vector_bytes);
    if (!staged || all.size() == limits::max_kept_arrays || (!all.empty() && all.front().rows != staged->rows))
      continue;
    all.push_back(*staged);
    bytes += ir::bytes_of(value.dtype);
  }
  if (all.empty()) return;

  // A tile is a rectangle of those two axes, at one point of the others. The arrays have a few sizes, so that
  // matrices of many shapes share a kernel.
  const auto [rows, columns] = std::pair(all.front().rows, all.front().columns);
  const int step = std::max(limits::max_block_side, widest_step(schedule, columns));
  const int widest =
      std::max<int>(step, std::bit_floor<unsigned>(
                              std::min(limits::max_staged_row, limits::staged_bytes / limits::max_block_side / bytes)));
  const int room = kernel.extents[columns] <= widest / 8 ? std::max(step, widest / 8) : widest;
  const auto height = static_cast<int>(ir::round_up(limits::staged_bytes / bytes / widest, limits::max_block_side));
  const auto share = static_cast<std::int64_t>(kernel.points(schedule.outer) / limits::min_staged_tiles / room);
  for (const Axis axis : schedule.tiled) schedule.axes[axis].tile = 1;
  if (!schedule.axes[columns].fixed) schedule.axes[columns].tile = even_part(kernel.extents[columns], room, step);
  schedule.axes[rows].tile =
      even_part(kernel.extents[rows], std::min<std::int64_t>(height, share), limits::max_block_side);
  // A row has room for a masked step too, which also keeps its length from being a power of two.
  for (Staged& staged : all) {
    staged.height = height;
    staged.pitch = room + std::max(schedule.axes[columns].lanes, staged.side);
  }
}

}  // namespace weft::compiler
