// The choices that all devices make alike: which axes are tiled, which get lanes, and how sums are blocked.
#include <algorithm>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

using Phase = KernelValue::Phase;

/// Tiles can divide the outer loops for as long as each holds nothing but the next, and nothing is carried across its
/// steps. A split reduction is the exception, for one of its axes.
void choose_tiled_axes(const Kernel& kernel, Schedule& schedule) {
  const auto is_chunked = [&](ValueId id) { return kernel.values[id].phase == Phase::chunks; };
  const auto stores_chunks = [&](std::size_t store) { return is_chunked(kernel.stores[store].value); };
  bool reducing = false;
  for (const Loop* loop = &schedule.root; loop->inner.size() == 1; loop = &loop->inner.front()) {
    const Loop& next = loop->inner.front();
    if (!std::ranges::all_of(next.spans, is_chunked) || !std::ranges::all_of(loop->stores, stores_chunks)) break;
    if (reducing && !loop->accumulates.empty()) break;
    reducing |= !next.spans.empty();
    schedule.outer |= AxisSet::of(next.axis);
    if (!reducing) {
      schedule.tiled.push_back(next.axis);
    } else if (schedule.split == no_axis || (kernel.extents[schedule.split] < kernel.chunks &&
                                             kernel.extents[schedule.split] < kernel.extents[next.axis])) {
      schedule.split = next.axis;
    }
  }
  // Neighbouring tiles then read neighbouring columns of one band of rows.
  if (schedule.split != no_axis) schedule.tiled.insert(schedule.tiled.begin(), schedule.split);
}

/// As many as fill a register with 32-bit values, unless all the values are wider than that or all are narrower.
int lanes_in_a_register(const Kernel& kernel, int register_bytes) {
  int narrowest = ir::bytes_of(f64);
  int widest = 1;
  for (const KernelValue& value : kernel.values) {
    if (value.axes.empty() || value.dtype == bool_) continue;
    narrowest = std::min(narrowest, ir::bytes_of(ir::register_type(value.dtype)));
    widest = std::max(widest, ir::bytes_of(ir::register_type(value.dtype)));
  }
  return register_bytes / std::min(widest, std::max(narrowest, ir::bytes_of(f32)));
}

/// A schedule that has only its plain nest and its tiled axes.
std::variant<Schedule, Cuts> arranged(const Kernel& kernel, const Choices& choices, AxisSet sunk = {}) {
  std::variant<Loop, Cuts> nested = nest(kernel, {}, sunk);
  if (auto* cuts = std::get_if<Cuts>(&nested)) return std::move(*cuts);
  Schedule result;
  result.choices = choices;
  result.sunk = sunk;
  result.root = std::get<Loop>(std::move(nested));
  result.axes.resize(kernel.extents.size());
  choose_tiled_axes(kernel, result);
  return result;
}

double cost_with_lanes(const Kernel& kernel, Schedule trial, Axis axis, int lanes, const backends::Target& target) {
  trial.axes[axis].lanes = lanes;
  if (target.kind == Device::Kind::cpu) trial.staged = find_staged(kernel, trial, target.vector_bytes);
  const CostModel costs = cost_model(kernel, trial, target);
  return costs.total(std::get<Loop>(nest(kernel, keep_in_cache(kernel, trial, costs), trial.sunk)));
}

struct Trial {
  Axis axis;
  int lanes;
  double cost = 0;
  std::optional<Schedule> reordered{};
};

/// The best with these lanes: in the loops as they are, or on a CPU in another order.
Trial try_lanes(const Kernel& kernel, const Schedule& schedule, Axis axis, int lanes, const backends::Target& target) {
  if (kernel.axes().size() == 1) return {axis, lanes};
  Trial best{axis, lanes, cost_with_lanes(kernel, schedule, axis, lanes, target)};
  if (target.kind != Device::Kind::cpu) return best;
  for (const AxisSet sunk : worth_sinking(kernel, schedule.root, axis)) {
    const std::variant<Schedule, Cuts> other = arranged(kernel, schedule.choices, sunk);
    const auto* order = std::get_if<Schedule>(&other);
    if (order == nullptr || order->outer != schedule.outer) continue;
    const double cost = heuristics::cpu::reordering_margin * cost_with_lanes(kernel, *order, axis, lanes, target);
    if (cost < best.cost) best = {axis, lanes, cost, *order};
  }
  return best;
}

/// Tries each axis alone. Then it takes the best, and the best of the rest that do not lie inside each other.
void choose_lanes(const Kernel& kernel, AxisSet candidates, const backends::Target& target, Schedule& schedule) {
  const bool on_cpu = target.kind == Device::Kind::cpu;
  const std::optional<int> given = on_cpu ? schedule.choices.lanes : std::nullopt;
  const int most = given.value_or(lanes_in_a_register(kernel, modelled_register_bytes(target)));
  const bool may_narrow = kernel.axes().size() > 1 && !given;
  if (schedule.choices.axis) candidates |= AxisSet::of(*schedule.choices.axis);

  std::vector<Trial> ranking;
  for (const Axis axis : candidates) {
    const auto fitting = std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(kernel.extents[axis], most));
    Trial best = try_lanes(kernel, schedule, axis, may_narrow ? static_cast<int>(fitting) : most, target);
    // A register holds more narrow elements than a block can transpose.
    if (on_cpu && may_narrow && best.lanes > heuristics::cpu::max_block_side) {
      Trial in_blocks = try_lanes(kernel, schedule, axis, heuristics::cpu::max_block_side, target);
      if (heuristics::cpu::reordering_margin * in_blocks.cost < best.cost) best = std::move(in_blocks);
    }
    ranking.push_back(std::move(best));
  }
  std::ranges::stable_sort(ranking, {},
                           [&](const Trial& trial) { return trial.axis == schedule.choices.axis ? -1 : trial.cost; });
  if (!ranking.empty() && ranking.front().reordered) schedule = *ranking.front().reordered;

  AxisSet ruled_out;
  for (const Trial& trial : ranking) {
    if (ruled_out.has(trial.axis)) continue;
    schedule.axes[trial.axis].lanes = trial.lanes;
    ruled_out |= axes_around(schedule.root, trial.axis) | axes_inside(schedule.root, trial.axis);
  }
}

void choose_summation(const Kernel& kernel, Schedule& schedule) {
  for_each_loop(schedule.root, [&](Loop& loop) {
    for (const ValueId id : loop.accumulates) {
      const KernelValue& sum = kernel.values[id];
      // What a user combines may well be a sum too.
      if ((sum.reducer != ir::Reducer::sum && sum.reducer != ir::Reducer::custom) || !ir::is_real(sum.dtype) ||
          sum.is_ragged)
        continue;
      const auto steps = [&](Axis axis) {
        const AxisSchedule& chosen = schedule.axes[axis];
        const int span = chosen.lanes * schedule.threads(axis) * (axis == loop.axis ? loop.unroll : 1);
        return ir::divide_up(chosen.tile != 0 ? chosen.tile : kernel.extents[axis], span);
      };
      std::int64_t sweeps = 1;
      for (const Axis axis : sum.bound - AxisSet::of(loop.axis)) sweeps *= steps(axis);
      const std::int64_t blocks = sweeps * ir::divide_up(steps(loop.axis), heuristics::block_terms);
      Summation needed = blocks <= heuristics::max_plain_blocks ? Summation::blocks : Summation::carried;
      if (sweeps * steps(loop.axis) <= heuristics::block_terms) needed = Summation::direct;
      // A sum of everything happens once, so one kernel may as well serve every length.
      if (sum.axes.empty() && schedule.axes[loop.axis].unrolled == 0) needed = Summation::carried;
      loop.summation = std::max(loop.summation, needed);
    }
  });
}

}  // namespace

AxisSet Schedule::vectorised() const {
  AxisSet found;
  for (Axis axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis].lanes > 1) found |= AxisSet::of(axis);
  }
  return found;
}

bool Schedule::is_straight() const {
  bool straight = true;
  for_each_loop(root, [&](const Loop& loop) { straight &= loop.axis == no_axis || axes[loop.axis].unrolled != 0; });
  return straight;
}

const Loop& Schedule::tile_body() const {
  const Loop* loop = &root;
  while (loop->open != outer) loop = &loop->inner.back();
  return *loop;
}

CostModel cost_model(const Kernel& kernel, const Schedule& schedule, const backends::Target& target) {
  std::vector<int> lanes(schedule.axes.size());
  std::ranges::transform(schedule.axes, lanes.begin(), &AxisSchedule::lanes);
  return {kernel, std::move(lanes), target, schedule.staged};
}

std::int64_t most_kept(const Kernel& kernel, const CostModel& costs, ValueId id, Axis axis) {
  const KernelValue& value = kernel.values[id];
  return heuristics::cpu::max_kept_bytes / costs.lanes(value.axes - AxisSet::of(axis)) /
         ir::bytes_of(ir::register_type(value.dtype));
}

KeepPolicy keep_in_cache(const Kernel& kernel, const Schedule& schedule, const CostModel& costs) {
  return [&, arrays = 0](ValueId id, Axis axis, AxisSet outer) mutable {
    const KernelValue& value = kernel.values[id];
    return schedule.choices.stage != false && schedule.outer.within(outer) && !kernel.ragged.has(axis) &&
           (schedule.axes[axis].unrolled == 0 || value.is_reduction()) &&
           kernel.extents[axis] <= most_kept(kernel, costs, id, axis) &&
           costs.recomputation(id, axis) >= heuristics::min_kept_cost && ++arrays <= heuristics::cpu::max_kept_arrays;
  };
}

AxisSet axes_around(const Loop& root, Axis axis) {
  AxisSet around;
  for_each_loop(root, [&](const Loop& loop) {
    if (loop.axis == axis) around |= loop.open;
  });
  return around - AxisSet::of(axis);
}

AxisSet axes_inside(const Loop& root, Axis axis) {
  AxisSet inside;
  for_each_loop(root, [&](const Loop& loop) {
    if (loop.axis != axis && loop.open.has(axis)) inside |= AxisSet::of(loop.axis);
  });
  return inside;
}

AxisSet innermost_axes(const Loop& root) {
  AxisSet axes = enclosed_axes(root);
  for_each_loop(root, [&](const Loop& loop) {
    if (loop.axis != no_axis && !loop.inner.empty()) axes = axes - AxisSet::of(loop.axis);
  });
  return axes;
}

AxisSet enclosed_axes(const Loop& root) {
  AxisSet all;
  for_each_loop(root, [&](const Loop& loop) { all |= loop.open; });
  for (const Loop& outermost : root.inner) all = all - outermost.open;
  return all;
}

int widest_step(const Schedule& schedule, Axis axis) {
  int unroll = 1;
  for_each_loop(schedule.root,
                [&](const Loop& loop) { unroll = std::max(unroll, loop.axis == axis ? loop.unroll : 1); });
  return schedule.axes[axis].lanes * unroll;
}

bool is_reduced(const Kernel& kernel, const Loop& loop) {
  bool reduced = false;
  for_each_loop(loop, [&](const Loop& inner) {
    for (const ValueId id : inner.accumulates) reduced |= kernel.values[id].bound.has(loop.axis);
  });
  return reduced;
}

std::variant<Schedule, Cuts> schedule(const Kernel& kernel, const backends::Target& target, const Choices& choices) {
  std::variant<Schedule, Cuts> plain = arranged(kernel, choices);
  if (std::holds_alternative<Cuts>(plain)) return plain;

  Schedule result = std::get<Schedule>(std::move(plain));
  AxisSet candidates = kernel.axes() - kernel.bounding_axes();
  if (target.kind == Device::Kind::cpu) {
    for (const Axis axis : kernel.ragged) {
      if (kernel.extents[axis] <= heuristics::cpu::max_scalar_row) candidates = candidates - AxisSet::of(axis);
    }
    choose_lanes(kernel, candidates, target, result);
    schedule_for_cpu(kernel, target, result);
  } else {
    choose_lanes(kernel, candidates, target, result);
    result.cost = cost_model(kernel, result, target).total(result.root);
    schedule_for_gpu(kernel, target, result);
  }
  choose_summation(kernel, result);
  for (const Axis axis : result.tiled) {
    const std::int64_t tiles = ir::divide_up(kernel.extents[axis], result.axes[axis].tile);
    result.grid.tiles.push_back(axis == result.split ? kernel.chunks : tiles);
  }
  return result;
}

}  // namespace weft::compiler
