// Schedules for GPUs: threads along x take the axes that would have a CPU's lanes, and threads along y one more.
#include "jit/schedule_gpu.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler::gpu {
namespace {

namespace limits = heuristics::gpu;

/// The least of 1, 2, 3, 4, 6, 8, 12, 16, ... that is enough, so that rows of many lengths share a kernel.
std::int64_t bucket(std::int64_t steps) {
  return ir::round_up(steps, std::max<std::int64_t>(1, std::bit_floor<std::uint64_t>(steps) / 2));
}

bool wastes_little(std::int64_t extent, std::int64_t tile) { return 8 * ir::round_up(extent, tile) <= 9 * extent; }

class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const backends::Target& target, Schedule& schedule)
      : kernel_(kernel), target_(target), schedule_(schedule), along_x_(schedule.vectorised()) {}

  void run() {
    for (const Axis axis : along_x_) {
      schedule_.axes[axis].threads = ThreadDimension::x;
      if (is_output_axis(axis)) across_ = axis;
    }
    if (across_ != no_axis && schedule_.split == no_axis) choose_shared(kernel_, across_, schedule_);
    for (const Axis axis : along_x_) choose_vector(axis);
    along_y_ = choose_y();
    if (along_y_ != no_axis) schedule_.axes[along_y_].threads = ThreadDimension::y;
    keep_in_thread();
    choose_block();
    for (const Axis axis : kernel_.axes() - kernel_.ragged) choose_steps(axis);
    lengthen_tile();
    lay_out_shared(kernel_, target_.vector_bytes, schedule_);

    // In an unrolled sweep, value numbering keeps everything but an inner reduction in registers.
    schedule_.root = std::get<Loop>(nest(kernel_, [&](ValueId id, Axis axis, AxisSet outer) {
      return kernel_.values[id].is_reduction() && schedule_.axes[axis].unrolled != 0 && schedule_.outer.within(outer);
    }));
    for_each_loop(schedule_.root, [&](Loop& loop) {
      if (loop.axis != no_axis) loop.tail = tail_for(loop.axis);
    });
    schedule_.independent_tiles = schedule_.block.cluster;
    for (const Axis axis : schedule_.tiled) {
      schedule_.independent_tiles *= static_cast<double>(
          axis == schedule_.split ? kernel_.chunks : ir::divide_up(kernel_.extents[axis], schedule_.axes[axis].tile));
    }
    choose_addressing(kernel_, schedule_);
  }

 private:
  bool is_output_axis(Axis axis) const { return is_tiled(schedule_, axis) && axis != schedule_.split; }
  bool is_transposing() const { return !schedule_.shared.empty() && schedule_.shared.front().is_transposed(); }
  bool is_streaming() const { return kernel_.points(kernel_.axes()) >= limits::min_streaming_points; }
  std::int64_t vectors(Axis axis) const { return ir::divide_up(kernel_.extents[axis], schedule_.axes[axis].lanes); }
  std::int64_t span(Axis axis) const { return std::int64_t{schedule_.axes[axis].lanes} * schedule_.threads(axis); }

  int count_loops(Axis axis, bool only_with_inner = false) const {
    int count = 0;
    for_each_loop(schedule_.root,
                  [&](const Loop& loop) { count += loop.axis == axis && !(only_with_inner && loop.inner.empty()); });
    return count;
  }
  /// One sweep over everything is not a row, so that one kernel serves every length.
  bool is_row(Axis axis) const { return !schedule_.tiled.empty() || count_loops(axis) > 1; }
  /// Whether its loops could be written out, and so hold their values in registers.
  bool can_hold(Axis axis) const {
    return is_row(axis) && count_loops(axis, true) == 0 && !kernel_.ragged.has(axis) && !has_ragged_end(axis);
  }
  /// Such an end needs a loop of its own, so that the rest can use whole vectors.
  bool has_ragged_end(Axis axis) const { return schedule_.axes[axis].aligned && !schedule_.axes[axis].whole_vectors; }

  // Lanes

  void set_lanes(Axis axis, int lanes, int aligned_lanes) {
    AxisSchedule& chosen = schedule_.axes[axis];
    chosen.lanes = lanes;
    chosen.aligned = lanes <= aligned_lanes;
    chosen.whole_vectors = kernel_.extents[axis] % lanes == 0;
  }

  void choose_vector(Axis axis) {
    const Width width = width_along(kernel_, schedule_, axis, target_.vector_bytes);
    const int for_reuse = axis == across_ && is_streaming() && schedule_.shared.empty() && is_all_pairs(kernel_, axis)
                              ? limits::register_tile
                              : 1;
    int lanes = std::max(width.aligned_lanes, for_reuse);
    while (lanes > 1 && axis == across_ && lanes * folded_bytes(kernel_) * limits::block > limits::max_shared_bytes)
      lanes /= 2;
    lanes = schedule_.choices.lanes.value_or(is_transposing() ? whole_lanes(axis, lanes) : lanes);
    if (lanes > std::max(width.lanes, for_reuse))
      fail("schedule: {} lanes of {} bytes exceed the widest access, of {}", lanes, width.bytes, target_.vector_bytes);
    if (lanes > std::max(width.aligned_lanes, for_reuse))
      fail("schedule: {} lanes need accesses along i{} that are contiguous and aligned", lanes, axis);
    set_lanes(axis, lanes, width.aligned_lanes);
    if (has_ragged_end(axis) && axis == across_) schedule_.shared.clear();
  }

  int whole_lanes(Axis axis, int most) const { return static_cast<int>(std::gcd(kernel_.extents[axis], most)); }

  // Threads

  /// Where x runs across outputs that are too few to fill the GPU, y shares their longest reduction. Otherwise it takes
  /// the innermost of the other output axes, or a longer one if that would leave most of a block idle.
  Axis choose_y() const {
    if (!schedule_.shared.empty()) return schedule_.shared.front().contiguous;
    if (across_ != no_axis) {
      if (schedule_.split != no_axis) return schedule_.split;
      const double threads = kernel_.points(schedule_.outer) / schedule_.axes[across_].lanes;
      std::int64_t to_beat = threads < limits::block ? limits::max_short_row / 2 : limits::max_short_row;
      Axis longest = no_axis;
      for (const Loop& loop : schedule_.tile_body().inner) {
        if (loop.spans.empty() || kernel_.extents[loop.axis] <= to_beat) continue;
        longest = loop.axis;
        to_beat = kernel_.extents[longest];
      }
      if (longest != no_axis && (threads < limits::saturating_threads || count_loops(longest) > 1)) return longest;
    }
    std::int64_t width = 1;
    for (const Axis axis : along_x_) width = std::max(width, vectors(axis));
    Axis best = no_axis;
    for (const Axis axis : std::views::reverse(schedule_.tiled)) {
      if (!is_output_axis(axis) || along_x_.has(axis)) continue;
      if (2 * width * kernel_.extents[axis] >= limits::block) return axis;
      if (best == no_axis || kernel_.extents[axis] > kernel_.extents[best]) best = axis;
    }
    return best;
  }

  /// Each thread takes the whole of the short axes that y passed over, since their elements share cache lines.
  void keep_in_thread() {
    if (!is_output_axis(along_y_) || schedule_.split != no_axis || is_transposing()) return;
    std::vector<Axis>& tiled = schedule_.tiled;
    const auto is_short = [&](Axis axis) {
      return !along_x_.has(axis) && kernel_.extents[axis] <= limits::max_map_steps;
    };
    tiled.erase(std::remove_if(std::ranges::find(tiled, along_y_) + 1, tiled.end(), is_short), tiled.end());
  }

  /// The steps that each thread can take, while there are still enough threads if each has `elements` at a step.
  std::int64_t affordable_steps(AxisSet axes, std::int64_t elements, int most) const {
    const double steps = kernel_.points(axes) / static_cast<double>(elements) / limits::saturating_threads;
    return power_of_two(static_cast<std::int64_t>(std::ceil(std::min<double>(steps, most))), most);
  }

  /// A row that is swept again stays in registers if at all possible, even if that takes a cluster.
  int row_threads(Axis axis) const {
    if (!can_hold(axis)) {
      const bool suits_warp = vectors(axis) <= limits::warp * limits::max_map_steps;
      return power_of_two(suits_warp ? vectors(axis) : vectors(axis) / 4,
                          suits_warp ? limits::warp : limits::max_row_threads);
    }
    const int lanes = schedule_.axes[axis].lanes;
    const int most_steps = limits::max_row_steps(lanes);
    const std::int64_t steps = affordable_steps(schedule_.outer | AxisSet::of(axis), lanes,
                                                std::min(most_steps, limits::row_elements / lanes));
    const int widest = limits::max_row_threads * (across_ == no_axis && along_x_.size() == 1 ? target_.max_cluster : 1);
    const bool needs_cluster = count_loops(axis) > 1 && vectors(axis) > limits::max_row_threads * most_steps &&
                               vectors(axis) <= widest * most_steps;
    // Fewer would not use the whole of each sector that they touch.
    const int least = power_of_two(vectors(axis), lanes == 1 ? 8 : 4);
    return std::max(
        least, power_of_two(ir::divide_up(vectors(axis), steps), needs_cluster ? widest : limits::max_row_threads));
  }

  int threads_across() const {
    if (is_transposing()) {
      const int side = power_of_two(kernel_.extents[across_], limits::transposed_side);
      return std::max(1, side / schedule_.axes[across_].lanes);
    }
    int threads = limits::block;
    if (along_y_ == no_axis) {
      while (threads > 2 * limits::warp && threads * shared_bytes() > limits::wanted_shared_bytes) threads /= 2;
      return threads;
    }
    if (!is_output_axis(along_y_)) return power_of_two(vectors(across_), is_streaming() ? limits::warp : 8);
    bool is_narrow = false;
    kernel_.for_each_access([&](const Access& access) { is_narrow |= is_strided(access, across_); });
    threads = power_of_two(vectors(across_), is_narrow ? limits::warp : limits::block);
    while (threads > limits::warp && !wastes_little(vectors(across_), threads)) threads /= 2;
    return threads;
  }

  void choose_block() {
    ir::BlockShape& block = schedule_.block;
    for (const Axis axis : along_x_) {
      const bool takes_block = axis == schedule_.split || !is_row(axis);
      block.x = std::max(block.x, takes_block ? limits::block : axis == across_ ? threads_across() : row_threads(axis));
    }
    if (along_y_ == no_axis) block.x = std::max(block.x, limits::warp);
    block.x = schedule_.choices.block_x.value_or(block.x);
    block.y = along_y_ == no_axis ? 1 : std::max(1, limits::block / block.x);
    if (!schedule_.choices.block_x && !schedule_.choices.block_y) hold_columns();
    block.y = schedule_.choices.block_y.value_or(block.y);
    if (block.y > 1 && along_y_ == no_axis) fail("schedule: the kernel has no second loop for block_y={}", block.y);
    if (!schedule_.choices.block_x && block.x > limits::max_row_threads && block.y == 1)
      block.cluster = std::min(target_.max_cluster, block.x / limits::block);
  }

  /// Columns that are swept again stay in registers too, if a narrower and taller block can hold them.
  void hold_columns() {
    if (along_y_ == no_axis || is_tiled(schedule_, along_y_) || count_loops(along_y_) < 2 || !can_hold(along_y_))
      return;
    const int lanes = schedule_.axes[across_].lanes;
    const int least_x = std::max(2, 16 / lanes);
    const int most = lanes * folded_bytes(kernel_) * limits::max_row_threads <= limits::max_shared_bytes
                         ? limits::max_row_threads
                         : limits::block;
    const std::int64_t wanted = ir::divide_up(kernel_.extents[along_y_], column_steps());
    ir::BlockShape& block = schedule_.block;
    if (wanted <= block.y || wanted > most / least_x) return;
    block.y = power_of_two(wanted, most);
    block.x = std::max(least_x, limits::block / block.y);
  }
  int column_steps() const { return limits::max_row_steps(schedule_.axes[across_].lanes); }

  // Steps

  void choose_steps(Axis axis) {
    AxisSchedule& chosen = schedule_.axes[axis];
    const std::int64_t extent = kernel_.extents[axis];
    if (axis == schedule_.split) {
      chosen.tile = ir::round_up(ir::divide_up(extent, kernel_.chunks), span(axis));
    } else if (is_tiled(schedule_, axis)) {
      chosen.tile = span(axis);
      chosen.unrolled = has_ragged_end(axis) ? 0 : chosen.tile;
    } else if (!chosen.threads) {
      fix_if_short(axis);
    } else if (can_hold(axis) &&
               extent <= span(axis) * (axis == along_y_ ? column_steps() : limits::max_row_steps(chosen.lanes))) {
      chosen.unrolled = span(axis) * bucket(ir::divide_up(extent, span(axis)));
    }
    chosen.capacity = chosen.unrolled / schedule_.threads(axis);
  }

  /// A thread that has no lanes yet takes them along its own short row.
  void fix_if_short(Axis axis) {
    AxisSchedule& chosen = schedule_.axes[axis];
    AxisSet in_thread;
    for (const Axis each : kernel_.axes()) {
      if (!schedule_.axes[each].threads && !is_tiled(schedule_, each)) in_thread |= AxisSet::of(each);
    }
    const bool is_innermost = count_loops(axis, true) == 0;
    bool has_lanes = false;
    for_each_loop(schedule_.root,
                  [&](const Loop& loop) { has_lanes |= loop.axis == axis && loop.open.meets(schedule_.vectorised()); });
    chosen.fixed = is_innermost ? kernel_.extents[axis] <= limits::max_short_row / (has_lanes ? 2 : 1)
                                : schedule_.outer.has(axis) && kernel_.points(in_thread) <= limits::max_early_elements;
    if (!chosen.fixed) return;
    chosen.unrolled = kernel_.extents[axis];
    if (!is_innermost || has_lanes) return;
    const int lanes = whole_lanes(axis, width_along(kernel_, schedule_, axis, target_.vector_bytes).aligned_lanes);
    set_lanes(axis, lanes, lanes);
  }

  /// Of the shared arrays, for each point of a tile.
  int shared_bytes() const {
    std::int64_t bytes = 0;
    for (const SharedTile& tile : schedule_.shared) {
      const Access& access = tile.access(kernel_);
      bytes += ir::bytes_of(access.dtype) * (tile.is_transposed() ? 1 : access.at.steps[tile.across]);
    }
    return static_cast<int>(bytes);
  }

  /// How many steps a thread with no loop should take, to have enough bytes in flight or to fill a transposed tile.
  std::int64_t wanted_steps() const {
    std::int64_t bytes = 0;
    for (const KernelValue* load : main_loads(kernel_)) {
      const std::int64_t more = elements_per_thread(schedule_, load->axes) * ir::bytes_of(load->dtype);
      // Loads of single elements are often shifted views of one array.
      bytes = load->axes.meets(schedule_.vectorised()) ? bytes + more : std::max(bytes, more);
    }
    double cost = 1;
    for (const KernelValue& value : kernel_.values) {
      const int each = value.kind == KernelValue::Kind::apply ? ir::info(value.op).cost : 1;
      cost += static_cast<double>(each * elements_per_thread(schedule_, value.axes));
    }
    const std::int64_t elements = elements_per_thread(schedule_, kernel_.axes());
    const int threads = schedule_.block.x * schedule_.block.y;
    std::int64_t steps =
        is_transposing() ? limits::transposed_side * limits::transposed_side / (threads * elements)
                         : affordable_steps(kernel_.axes(), elements,
                                            power_of_two(bytes == 0 ? 1 : ir::divide_up(limits::bytes_in_flight, bytes),
                                                         limits::max_map_steps));
    const std::int64_t shared = shared_bytes() * threads * (is_transposing() ? elements : 1);
    while (steps > 1 && (static_cast<double>(steps) * cost > limits::max_thread_cost ||
                         steps * shared > limits::wanted_shared_bytes))
      steps /= 2;
    return std::max<std::int64_t>(steps, 1);
  }

  /// Along x if that leaves few threads idle, and otherwise along y.
  void lengthen_tile() {
    if (!schedule_.is_straight() || schedule_.tiled.empty()) return;
    const std::int64_t steps = schedule_.choices.unroll.value_or(wanted_steps());
    const bool suits_x = across_ != no_axis && !is_transposing() && schedule_.block.y == 1 &&
                         wastes_little(kernel_.extents[across_], span(across_) * steps);
    const Axis axis = suits_x || !is_output_axis(along_y_) ? across_ : along_y_;
    if (axis == no_axis) return;
    AxisSchedule& chosen = schedule_.axes[axis];
    chosen.unrolled = chosen.tile *=
        power_of_two(ir::divide_up(kernel_.extents[axis], chosen.tile), static_cast<int>(steps));
  }

  Tail tail_for(Axis axis) const {
    if (schedule_.axes[axis].fixed || (span(axis) == 1 && schedule_.axes[axis].unrolled <= 1)) return Tail::none;
    return has_ragged_end(axis) ? Tail::masked : Tail::predicated;
  }

  const Kernel& kernel_;
  const backends::Target& target_;
  Schedule& schedule_;
  AxisSet along_x_;
  /// The one among them that runs across outputs.
  Axis across_ = no_axis;
  Axis along_y_ = no_axis;
};

}  // namespace
}  // namespace weft::compiler::gpu

void weft::compiler::schedule_for_gpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule) {
  gpu::Scheduler(kernel, target, schedule).run();
}
