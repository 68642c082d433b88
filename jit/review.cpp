// The cuts that are about speed: wasted work under a broadcast, too few tiles, and long walks down columns.
#include "jit/review.hpp"

#include <algorithm>
#include <cmath>

#include "jit/heuristics.hpp"

namespace weft::compiler {
namespace {

using Phase = KernelValue::Phase;

bool can_split(const KernelValue& reduction) { return reduction.phase == Phase::whole && !reduction.is_ragged; }

/// Costly values in loops that they do not depend on. Of a chain of them, only the last is worth storing.
Cuts recomputed_under_broadcast(const CutGraph& graph, const Kernel& kernel, const Schedule& schedule) {
  Cuts cuts;
  std::vector<double> cost(kernel.values.size());
  for_each_loop(schedule.root, [&](const Loop& loop) {
    ValueSet costly(kernel.values.size());
    for (const ValueId id : loop.computes) {
      const KernelValue& value = kernel.values[id];
      // Masks and offsets are applied too, but belong to nodes that storing would not rid of them.
      const bool is_operation = value.kind == KernelValue::Kind::apply &&
                                graph.graph[value.origin].kind == ir::NodeKind::apply &&
                                !graph.placements[value.origin].stored;
      if (!is_operation || value.axes == loop.open) continue;
      cost[id] = ir::info(value.op).cost;
      for (const ValueId operand : value.operands()) {
        if (kernel.values[operand].axes != value.axes) continue;
        cost[id] += cost[operand];
        costly[operand] = false;
      }
      const double runs = kernel.points(loop.open);
      const auto stored = static_cast<double>(ir::size_of(graph.graph[value.origin].shape));
      costly[id] =
          cost[id] >= heuristics::costly_value && 4 * stored <= runs && runs * cost[id] >= heuristics::max_wasted_cost;
    }
    for (const ValueId id : loop.computes) {
      if (costly[id]) cuts.push_back({kernel.values[id].origin, Reason::under_broadcast});
    }
  });
  return cuts;
}

/// If a CPU would take a narrow strip down the whole height of a large matrix, and then the next strip: the number of
/// bands of rows that stay in its cache and within reach of its prefetchers. Otherwise 0.
std::int64_t bands_wanted(const Kernel& kernel, const Schedule& schedule, const KernelValue& reduction) {
  namespace limits = heuristics::cpu;
  const AxisSet columns = schedule.vectorised() & reduction.axes;
  const double rows = kernel.points(reduction.bound);
  int operands = 0;
  double row_bytes = 0;
  for (const Access& load : kernel.loads) {
    const AxisSet axes = load.at.axes();
    if (!reduction.bound.within(axes) || !axes.meets(columns) || load.at.steps[*columns.begin()] != 1) continue;
    ++operands;
    row_bytes += kernel.points(columns) * ir::bytes_of(load.dtype);
  }
  if (rows * row_bytes <= limits::max_column_walk_bytes * operands) return 0;
  const double bands = rows / std::max({limits::min_band_rows / operands, double{heuristics::block_terms},
                                        limits::band_bytes / row_bytes});
  return bands < 4 ? 0 : static_cast<std::int64_t>(bands);
}

/// The same where the lanes lie inside the reduction, and each result takes a run from every row: `x.sum((0, 2))`.
std::int64_t bands_of_runs_wanted(const Kernel& kernel, const Schedule& schedule, const KernelValue& reduction) {
  namespace limits = heuristics::cpu;
  int operands = 0;
  double rows = 0;
  double row_bytes = 0;
  for (const Access& load : kernel.loads) {
    if (!reduction.bound.within(load.at.axes())) continue;
    const auto distance = [&](Axis axis) { return std::abs(load.at.steps[axis]); };
    Axis down = *reduction.bound.begin();
    for (const Axis axis : reduction.bound) down = std::ranges::max(down, axis, {}, distance);
    AxisSet row;
    for (const Axis axis : load.at.axes()) row |= distance(axis) < distance(down) ? AxisSet::of(axis) : AxisSet();
    const AxisSet run = row & reduction.bound;
    if (!row.meets(reduction.axes) || !run.meets(schedule.vectorised()) ||
        kernel.points(run) * ir::bytes_of(load.dtype) > limits::max_banded_run_bytes) {
      continue;
    }
    ++operands;
    rows = static_cast<double>(kernel.extents[down]);
    row_bytes += kernel.points(row) * ir::bytes_of(load.dtype);
  }
  if (rows * row_bytes <= limits::max_column_walk_bytes * operands) return 0;
  const double band = std::ceil(std::max({limits::followed_rows / operands, limits::min_run_band_bytes / row_bytes,
                                          limits::min_band_terms * rows / kernel.points(reduction.bound)}));
  return rows < 4 * band ? 0 : static_cast<std::int64_t>(std::ceil(rows / band));
}

/// Whether the tiles of a CPU would divide the short rows of a result among its threads, for want of another axis.
bool shares_lines(const Kernel& kernel, const Schedule& schedule) {
  for (const Axis axis : schedule.vectorised()) {
    if (kernel.points(schedule.outer - AxisSet::of(axis)) >= heuristics::cpu::min_tiles) continue;
    const std::int64_t tile = schedule.axes[axis].tile;
    for (const Store& store :
         tile != 0 && tile < kernel.extents[axis] ? std::span(kernel.stores) : std::span<const Store>()) {
      if (store.to.at.steps[axis] == 1 && !store.axes.within(schedule.outer) &&
          kernel.extents[axis] * ir::bytes_of(store.to.dtype) < heuristics::cpu::min_divided_row_bytes) {
        return true;
      }
    }
  }
  return false;
}

/// The reductions just inside the tiled loops are what keeps further loops from being tiled.
Cuts limiting_reductions(const Kernel& kernel, const Schedule& schedule, const backends::Target& target) {
  const heuristics::Parallelism wanted = heuristics::parallelism(target.kind);
  const bool is_blocked = kernel.chunks != 0 && schedule.split == no_axis;
  if (!is_blocked && (kernel.chunks != 0 || schedule.cost < wanted.min_cost)) return {};
  std::vector<Loop> sweeps = schedule.tile_body().inner;
  std::erase_if(sweeps, [](const Loop& sweep) { return sweep.spans.empty() && !sweep.leads_to_stores(); });
  if (sweeps.empty()) return {};

  std::int64_t bands = schedule.chunks_wanted == 0 ? 0 : ir::round_up(schedule.chunks_wanted, 4);
  for (const Loop& sweep : sweeps) {
    for (const ValueId id : sweep.spans) {
      const KernelValue& reduction = kernel.values[id];
      if (target.kind != Device::Kind::cpu || !can_split(reduction)) continue;
      bands = std::max(
          {bands, bands_wanted(kernel, schedule, reduction), bands_of_runs_wanted(kernel, schedule, reduction)});
    }
  }
  const bool walks_badly = bands != 0 || (target.kind == Device::Kind::cpu && shares_lines(kernel, schedule));
  const Reason reason = walks_badly ? Reason::locality : Reason::parallelism;

  Cuts cuts;
  if (sweeps.size() > 1 || is_blocked) {
    const bool is_starved = schedule.independent_tiles < wanted.min_tiles &&
                            schedule.cost / schedule.independent_tiles >= heuristics::min_starved_tile_cost;
    if (!is_blocked && !is_starved && !walks_badly) return {};
    for (const Loop& sweep : std::span(sweeps).first(sweeps.size() - (is_blocked ? 0 : 1))) {
      for (const ValueId id : sweep.spans) {
        if (kernel.values[id].phase != Phase::chunks) cuts.push_back({kernel.values[id].origin, reason});
      }
    }
    return cuts;
  }

  const double for_threads = std::min(heuristics::wanted_tiles(target.kind, schedule.cost) / schedule.independent_tiles,
                                      schedule.cost / schedule.independent_tiles / wanted.min_chunk_cost);
  for (const ValueId id : sweeps.front().spans) {
    const KernelValue& reduction = kernel.values[id];
    const double most = kernel.points(reduction.bound) / heuristics::block_terms;
    auto chunks = static_cast<std::int64_t>(std::min(for_threads, most));
    // So few must divide evenly among the threads.
    if (target.kind == Device::Kind::cpu && chunks >= 3) chunks = ir::round_up(chunks, 4);
    chunks = std::max(chunks, bands);
    if (can_split(reduction) && chunks >= 4) cuts.push_back({reduction.origin, reason, chunks});
  }
  return cuts;
}

}  // namespace

Cuts review(const CutGraph& graph, const Kernel& kernel, const Schedule& schedule, const backends::Target& target) {
  Cuts cuts = recomputed_under_broadcast(graph, kernel, schedule);
  return cuts.empty() ? limiting_reductions(kernel, schedule, target) : cuts;
}

}  // namespace weft::compiler
