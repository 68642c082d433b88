// Schedules for CPUs: unrolling, tails, streaming stores, and tiles for the threads.
#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

namespace limits = heuristics::cpu;

constexpr int least_streamed_vector = 16;

class CpuScheduler {
 public:
  CpuScheduler(const Kernel& kernel, const backends::Target& target, Schedule& schedule)
      : kernel_(kernel), schedule_(schedule), target_(target), costs_(cost_model(kernel, schedule, target)) {}

  void run() {
    fix_short_axes();
    if (kernel_.axes().size() > 1 || schedule_.root.inner.size() > 1) {
      choose_staged();
      schedule_.root = std::get<Loop>(nest(kernel_, keep_in_cache(kernel_, schedule_, *costs_), schedule_.sunk));
    }
    schedule_.cost = costs_->total(schedule_.root);
    for_each_loop(schedule_.root, [&](Loop& loop) {
      size_kept_arrays(loop);
      if (loop.axis == no_axis || schedule_.axes[loop.axis].lanes == 1) return;
      loop.unroll = unroll_for(loop);
      choose_streams(loop);
      loop.tail = tail_for(loop);
      // Steps that start at a cache line can read kept values a whole vector past the end.
      AxisSchedule& chosen = schedule_.axes[loop.axis];
      if (!loop.streams.empty()) chosen.capacity += chosen.lanes;
    });
    choose_tiles();
    size_staged(kernel_, schedule_);
    choose_prefetches(kernel_, schedule_);
  }

 private:
  void fix_short_axes() {
    const AxisSet innermost = innermost_axes(schedule_.root);
    for (const Axis axis : innermost - kernel_.ragged) {
      const int lanes = schedule_.axes[axis].lanes;
      if (kernel_.extents[axis] <= heuristics::max_fixed_extent)
        fix(axis, kernel_.extents[axis] <= (lanes > 1 ? 2 * lanes : limits::max_written_out));
    }
    // Around those, a loop of one vector needs no loop. Nor does a very short one that holds none, as in a small
    // matrix.
    const AxisSet around =
        enclosed_axes(schedule_.root) - innermost - (schedule_.split == no_axis ? AxisSet() : schedule_.outer);
    for (const Axis axis : around& schedule_.vectorised()) {
      if (kernel_.extents[axis] <= schedule_.axes[axis].lanes) fix(axis, true);
    }
    for (const Axis axis : around - schedule_.vectorised()) {
      if (kernel_.extents[axis] <= limits::max_written_out && is_small_and_straight(axis)) fix(axis, true);
    }
  }

  /// A step takes short rows whole, so no tile may divide them.
  void choose_staged() {
    schedule_.staged = find_staged(kernel_, schedule_, target_.vector_bytes);
    for (const Staged& staged : schedule_.staged)
      schedule_.chunks_wanted = std::max(schedule_.chunks_wanted, staged.chunks_needed);
    std::erase_if(schedule_.staged, [](const Staged& staged) { return staged.chunks_needed != 0; });
    for (Staged& staged : schedule_.staged) {
      staged.streams = staged.store && staged.block.is_dense &&
                       staged.block.side * ir::bytes_of(staged.dtype) >= least_streamed_vector &&
                       is_worth_streaming(kernel_.stores[*staged.store].to);
      for (const Axis axis : staged.has_short_rows ? staged.rows : AxisSet()) fix(axis, false);
    }
    costs_.emplace(cost_model(kernel_, schedule_, target_));
  }

  void fix(Axis axis, bool unrolls) {
    if (axis == schedule_.split) return;
    schedule_.axes[axis].fixed = true;
    if (unrolls) schedule_.axes[axis].unrolled = kernel_.extents[axis];
    std::erase(schedule_.tiled, axis);
  }

  /// Whether the loops inside those over `axis` are all written out, and it could be too without much code.
  bool is_small_and_straight(Axis axis) const {
    double size = 0;
    const auto measure = [&](const auto& self, const Loop& loop, double copies) -> void {
      const AxisSchedule& chosen = schedule_.axes[loop.axis];
      if (loop.axis != axis && chosen.unrolled == 0) size = std::numeric_limits<double>::infinity();
      copies *= static_cast<double>(ir::divide_up(kernel_.extents[loop.axis], chosen.lanes));
      size += copies * costs_->step(loop);
      for (const Loop& inner : loop.inner) self(self, inner, copies);
    };
    for_each_loop(schedule_.root, [&](const Loop& loop) {
      if (loop.axis == axis) measure(measure, loop, 1);
    });
    return size <= limits::max_unrolled_size;
  }

  /// Sizes come in buckets, so that rows of many lengths share a kernel.
  void size_kept_arrays(const Loop& loop) {
    if (loop.keeps.empty()) return;
    AxisSchedule& chosen = schedule_.axes[loop.axis];
    const std::int64_t extent = kernel_.extents[loop.axis];
    std::int64_t bucket = std::max<std::int64_t>(2 * heuristics::max_fixed_extent, chosen.lanes);
    while (bucket < extent) bucket *= chosen.lanes > 1 ? 128 : 4;
    for (const ValueId id : loop.keeps) bucket = std::min(bucket, most_kept(kernel_, *costs_, id, loop.axis));
    chosen.capacity = chosen.fixed ? ir::round_up(extent, chosen.lanes) : bucket;
  }

  /// Several vectors in a step hide the latency of a long formula, and give a reduction independent accumulators.
  /// Against that stands the work that does not fill a step.
  int unroll_for(const Loop& loop) const {
    const AxisSchedule& chosen = schedule_.axes[loop.axis];
    double size = 0;
    int accumulators = 0;
    bool is_outer_axis_of_reduction = false;
    for_each_loop(loop, [&](const Loop& each) {
      size += costs_->step(each) * static_cast<double>(std::max<std::int64_t>(1, schedule_.axes[each.axis].unrolled));
      int members = 0;
      for (const ValueId id : each.accumulates) {
        members += static_cast<int>(kernel_.values[id].terms().size());
        is_outer_axis_of_reduction |= &each != &loop && kernel_.values[id].bound.has(loop.axis);
      }
      accumulators = std::max(accumulators, members);
    });
    if (chosen.fixed || is_outer_axis_of_reduction) return 1;
    if (schedule_.choices.unroll) return std::min(*schedule_.choices.unroll, most_unroll(loop));

    if (!is_flat(loop) && loop.accumulates.empty() && size < limits::memory_bound_size && leaves_cache()) return 1;

    const double budget = limits::max_unrolled_size_at(schedule_.cost) / (loop.inner.empty() ? 4 : 1);
    const double stall = (accumulators != 0 ? limits::accumulator_stall : 1) + limits::chain_stall * size;
    const auto time = [&](int unroll) {
      const double step = unroll * size + stall;
      if (is_flat(loop)) return step / unroll;
      const std::int64_t vectors = ir::divide_up(kernel_.extents[loop.axis], chosen.lanes);
      const std::int64_t whole = kernel_.extents[loop.axis] / chosen.lanes / unroll;
      if (whole > 0 && may_repeat(loop)) return static_cast<double>(ir::divide_up(vectors, unroll)) * step;
      return static_cast<double>(whole) * step + static_cast<double>(vectors - whole * unroll) * (size + stall);
    };
    const int room =
        limits::accumulator_registers(has_mask_registers(target_.vector_bytes)) / std::max(1, accumulators);
    int best = 1;
    for (int unroll = 2; unroll <= std::min({limits::max_unroll, most_unroll(loop), room}) && unroll * size <= budget;
         unroll *= 2) {
      if (time(unroll) * limits::least_unrolling_gain < time(best)) best = unroll;
    }
    return best;
  }

  /// Whether it is the only loop around its work, and so serves every length with the same code.
  static bool is_flat(const Loop& loop) { return loop.inner.empty() && loop.open.size() == 1; }

  /// The arrays of a step grow with it, and masked steps do without them.
  int most_unroll(const Loop& loop) const {
    int bytes = 0;
    for (const Staged& staged : schedule_.staged) bytes += staged.serves(loop) ? step_bytes(staged, schedule_) : 0;
    if (bytes == 0) return std::numeric_limits<int>::max();
    return may_repeat(loop) ? static_cast<int>(std::bit_floor<unsigned>(limits::step_staged_bytes / bytes)) : 1;
  }

  /// Whether some of its points may be computed twice.
  bool may_repeat(const Loop& loop) const {
    return !kernel_.in_place && loop.streams.empty() && (!is_reduced(kernel_, loop) || only_finds_extremes(loop));
  }

  bool only_finds_extremes(const Loop& loop) const {
    using enum ir::Reducer;
    const auto ignores_repeats = [&](ValueId id) {
      const ir::Reducer reducer = kernel_.values[id].reducer;
      return reducer == max || reducer == min || reducer == argmax || reducer == argmin;
    };
    return loop.inner.empty() && loop.axis != schedule_.split && !kernel_.ragged.has(loop.axis) &&
           std::ranges::all_of(loop.accumulates, ignores_repeats);
  }

  bool leaves_cache() const {
    double traffic = 0;
    kernel_.for_each_access([&](const Access& access) { traffic += kernel_.bytes(access); });
    return traffic > limits::max_cached_bytes;
  }

  bool is_worth_streaming(const Access& to) const {
    return !kernel_.in_place &&
           schedule_.choices.stream.value_or(leaves_cache() && kernel_.bytes(to) >= limits::min_streamed_bytes);
  }

  /// The loop starts at a cache line of the first store that streams, so the others must lie like that one.
  void choose_streams(Loop& loop) const {
    if (!loop.inner.empty() || !loop.accumulates.empty()) return;
    const bool is_forced = schedule_.choices.stream == true;
    if (!is_forced && kernel_.extents[loop.axis] < limits::min_streamed_row) return;
    if (schedule_.axes[loop.axis].fixed) return;
    const auto is_partial = [&](const Access& to) {
      return schedule_.axes[loop.axis].lanes * ir::bytes_of(to.dtype) < least_streamed_vector;
    };
    for (const std::size_t store : loop.stores) {
      const Access& to = kernel_.stores[store].to;
      if (to.at.steps[loop.axis] != 1 || is_partial(to) || !is_worth_streaming(to)) continue;
      if (!loop.streams.empty()) {
        const Access& first = kernel_.stores[loop.streams.front()].to;
        if (!first.aligned || !to.aligned || first.at != to.at || ir::bytes_of(first.dtype) != ir::bytes_of(to.dtype)) {
          continue;
        }
      }
      loop.streams.push_back(store);
    }
  }

  Tail tail_for(const Loop& loop) const {
    const AxisSchedule& chosen = schedule_.axes[loop.axis];
    const std::int64_t extent = kernel_.extents[loop.axis];
    const int span = chosen.lanes * loop.unroll;
    // Each further loop would be another branch that cannot be predicted.
    if (kernel_.ragged.has(loop.axis) && loop.unroll == 1) return Tail::predicated;
    if (chosen.fixed && extent % span == 0) return Tail::none;
    if (chosen.fixed && has_mask_registers(target_.vector_bytes)) return Tail::masked;
    // A flat loop's tail runs once, so there the masked form, which serves every length, costs nothing.
    return may_repeat(loop) && !is_flat(loop) && extent >= span ? Tail::shifted : Tail::masked;
  }

  /// Whether the lanes of `axis` gather from rows that the steps of another tiled axis read along. What is broadcast
  /// does not count, since it stays in the cache.
  bool is_transposed(Axis axis) const {
    return schedule_.axes[axis].lanes > 1 && std::ranges::any_of(kernel_.loads, [&](const Access& load) {
             return load.at.axes() == kernel_.axes() &&
                    std::abs(load.at.steps[axis]) * ir::bytes_of(load.dtype) > cache_line &&
                    std::ranges::any_of(schedule_.tiled,
                                        [&](Axis other) { return std::abs(load.at.steps[other]) == 1; });
           });
  }

  /// Whether the axes that were sunk make it write each row of a result in several visits.
  bool writes_strips() const {
    for (const Axis axis : schedule_.vectorised()) {
      if (kernel_.extents[axis] > widest_step(schedule_, axis)) return true;
    }
    return false;
  }

  std::int64_t granule_of(Axis axis) const {
    const auto runs_along = [&](const Access& load) { return load.at.steps[axis] == 1; };
    const bool is_read_along = schedule_.axes[axis].lanes > 1 && std::ranges::any_of(kernel_.loads, runs_along);
    return std::max<std::int64_t>(is_read_along ? limits::tile_granule : 1, widest_step(schedule_, axis));
  }

  /// Tiles take whole inner axes first, until they hold their share of the work.
  void choose_tiles() {
    schedule_.grid.parallel = schedule_.cost >= limits::min_threaded_cost;
    double tiles = std::clamp(std::exp2(std::ceil(std::log2(schedule_.cost / limits::tile_cost))), limits::min_tiles,
                              limits::max_tiles);
    if (!schedule_.grid.parallel) tiles = 1;
    if (schedule_.choices.tiles) {
      tiles = *schedule_.choices.tiles;
      schedule_.grid.parallel = tiles > 1;
    }
    double points = 1 / tiles;
    for (const Axis axis : schedule_.tiled) {
      points *= static_cast<double>(axis == schedule_.split ? kernel_.chunks : kernel_.extents[axis]);
    }

    for (const Axis axis : std::views::reverse(schedule_.tiled)) {
      const std::int64_t extent = kernel_.extents[axis];
      const std::int64_t granule = granule_of(axis);
      std::int64_t& tile = schedule_.axes[axis].tile;
      if (axis == schedule_.split) {
        tile = ir::round_up(ir::divide_up(extent, kernel_.chunks), granule);
        schedule_.independent_tiles *= static_cast<double>(kernel_.chunks);
        continue;
      }
      tile = ir::round_up(static_cast<std::int64_t>(std::clamp(std::ceil(points), 1.0, static_cast<double>(extent))),
                          granule);
      if (schedule_.sunk.has(axis) && writes_strips()) tile = std::min(tile, limits::max_strip_rows);
      if (is_transposed(axis)) {
        tile = std::max(limits::transposed_rows, std::int64_t{widest_step(schedule_, axis)});
        points = std::max<double>(points, limits::transposed_tile_points);
      }
      points /= static_cast<double>(std::min(tile, extent));
      schedule_.independent_tiles *= static_cast<double>(ir::divide_up(extent, granule));
    }
  }

  const Kernel& kernel_;
  Schedule& schedule_;
  const backends::Target& target_;
  std::optional<CostModel> costs_;
};

}  // namespace

void schedule_for_cpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule) {
  CpuScheduler(kernel, target, schedule).run();
}

}  // namespace weft::compiler
