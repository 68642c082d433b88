// Schedules for GPUs: threads along x take the axes that would have a CPU's lanes, and threads along y one more.
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <ranges>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

namespace limits = heuristics::gpu;

/// The least power of two that is at least `wanted`, but no more than `most`.
int power_of_two(std::int64_t wanted, int most) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(wanted, most)));
}

class GpuScheduler {
 public:
  GpuScheduler(const Kernel& kernel, const backends::Target& target, Schedule& schedule)
      : kernel_(kernel), target_(target), schedule_(schedule), along_x_(schedule.vectorised()) {}

  void run() {
    for (const Axis axis : along_x_) {
      choose_vector(axis);
      schedule_.axes[axis].threads = ThreadDimension::x;
    }
    const Axis along_y = choose_y();
    if (along_y != no_axis) schedule_.axes[along_y].threads = ThreadDimension::y;
    keep_in_thread(along_y);
    choose_block(along_y);
    for (const Axis axis : kernel_.axes() - kernel_.ragged) choose_steps(axis);

    // In an unrolled sweep, value numbering keeps everything but an inner reduction in registers.
    schedule_.root = std::get<Loop>(nest(kernel_, [&](ValueId id, Axis axis, AxisSet outer) {
      return kernel_.values[id].is_reduction() && schedule_.axes[axis].unrolled != 0 && schedule_.outer.within(outer);
    }));
    for_each_loop(schedule_.root, [&](Loop& loop) {
      if (loop.axis != no_axis) loop.tail = tail_for(loop.axis);
    });
    schedule_.index_type = fits_32_bits() ? i32 : i64;
  }

 private:
  bool is_tiled(Axis axis) const { return std::ranges::find(schedule_.tiled, axis) != schedule_.tiled.end(); }
  bool is_output_axis(Axis axis) const { return is_tiled(axis) && axis != schedule_.split; }
  std::int64_t vectors(Axis axis) const { return ir::divide_up(kernel_.extents[axis], schedule_.axes[axis].lanes); }

  bool has_strided_access(Axis axis) const {
    bool strided = false;
    kernel_.for_each_access([&](const Access& access) { strided |= is_strided(access, axis); });
    return strided;
  }

  bool has_inner_loops(Axis axis) const {
    bool found = false;
    for_each_loop(schedule_.root, [&](const Loop& loop) { found |= loop.axis == axis && !loop.inner.empty(); });
    return found;
  }

  /// A thread takes 16 bytes at a time if every access along the axis allows it.
  void choose_vector(Axis axis) {
    int widest = ir::bytes_of(f16);
    kernel_.for_each_access([&](const Access& access) {
      if (access.at.steps[axis] != 0) widest = std::max(widest, ir::bytes_of(access.dtype));
    });
    const int lanes = target_.vector_bytes / widest;
    bool aligned = !has_strided_access(axis) && !kernel_.ragged.has(axis);
    kernel_.for_each_access([&](const Access& access) {
      if (access.at.steps[axis] == 0) return;
      aligned &= access.aligned && access.at.offset % lanes == 0 && access.gather_step % lanes == 0;
      for (const Axis other : kernel_.axes() - AxisSet::of(axis)) aligned &= access.at.steps[other] % lanes == 0;
    });
    AxisSchedule& chosen = schedule_.axes[axis];
    chosen.aligned = aligned;
    chosen.lanes = schedule_.choices.lanes.value_or(aligned ? lanes : 1);
    if (chosen.lanes > lanes)
      fail("schedule: {} lanes of {} bytes exceed the widest access, of {}", chosen.lanes, widest,
           target_.vector_bytes);
    if (chosen.lanes > 1 && !aligned)
      fail("schedule: {} lanes need accesses along i{} that are contiguous and aligned", chosen.lanes, axis);
    chosen.whole_vectors = kernel_.extents[axis] % chosen.lanes == 0;
  }

  /// Where x runs across outputs that are too few to fill the GPU, y shares their longest reduction. Otherwise it takes
  /// the innermost of the other output axes, or a longer one if that would leave most of a block idle.
  Axis choose_y() const {
    const auto across = std::ranges::find_if(schedule_.tiled, [&](Axis axis) { return along_x_.has(axis); });
    if (across != schedule_.tiled.end() && is_output_axis(*across)) {
      if (schedule_.split != no_axis) return schedule_.split;
      Axis longest = no_axis;
      for (const Loop& loop : schedule_.tile_body().inner) {
        const std::int64_t to_beat = longest == no_axis ? limits::warp : kernel_.extents[longest];
        if (!loop.spans.empty() && kernel_.extents[loop.axis] > to_beat) longest = loop.axis;
      }
      const double threads = kernel_.points(schedule_.outer) / schedule_.axes[*across].lanes;
      if (longest != no_axis && threads < limits::saturating_threads) return longest;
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
  void keep_in_thread(Axis along_y) {
    if (!is_output_axis(along_y) || schedule_.split != no_axis) return;
    std::vector<Axis>& tiled = schedule_.tiled;
    const auto is_short = [&](Axis axis) {
      return !along_x_.has(axis) && kernel_.extents[axis] <= limits::max_unrolled_steps;
    };
    tiled.erase(std::remove_if(std::ranges::find(tiled, along_y) + 1, tiled.end(), is_short), tiled.end());
  }

  int threads_wanted(Axis axis, Axis along_y) const {
    if (along_y == no_axis && (is_tiled(axis) || schedule_.tiled.empty())) return limits::block;
    if (is_output_axis(axis)) {
      const bool is_narrow = !is_output_axis(along_y) || has_strided_access(axis);
      return power_of_two(vectors(axis), is_narrow ? limits::warp : limits::block);
    }
    if (axis == schedule_.split) return limits::block;
    // One warp needs no barriers, so it takes every row that it can hold.
    const std::int64_t steps = limits::max_unrolled_steps;
    if (vectors(axis) <= limits::warp * steps) return power_of_two(vectors(axis), limits::warp);
    return power_of_two(ir::divide_up(vectors(axis), steps / 2), limits::max_row_threads);
  }

  void choose_block(Axis along_y) {
    ir::BlockShape& block = schedule_.block;
    for (const Axis axis : along_x_) block.x = std::max(block.x, threads_wanted(axis, along_y));
    block.x = schedule_.choices.block_x.value_or(along_y == no_axis ? std::max(block.x, limits::warp) : block.x);
    block.y = schedule_.choices.block_y.value_or(along_y == no_axis ? 1 : std::max(1, limits::block / block.x));
    if (block.y > 1 && along_y == no_axis) fail("schedule: the kernel has no second loop for block_y={}", block.y);
  }

  void choose_steps(Axis axis) {
    AxisSchedule& chosen = schedule_.axes[axis];
    const std::int64_t extent = kernel_.extents[axis];
    const std::int64_t span = chosen.lanes * schedule_.threads(axis);
    if (axis == schedule_.split) {
      chosen.tile = ir::round_up(ir::divide_up(extent, kernel_.chunks), span);
      schedule_.independent_tiles *= static_cast<double>(kernel_.chunks);
    } else if (is_tiled(axis)) {
      chosen.tile = chosen.unrolled = span * (takes_several_steps(axis) ? limits::scalar_steps : 1);
      schedule_.independent_tiles *= static_cast<double>(ir::divide_up(extent, chosen.tile));
    } else if (!chosen.threads) {
      chosen.fixed = extent <= limits::max_unrolled_serial_steps && innermost_axes(schedule_.root).has(axis);
      if (chosen.fixed) chosen.unrolled = extent;
    } else if (!schedule_.tiled.empty() && !has_inner_loops(axis) && extent <= span * limits::max_unrolled_steps) {
      chosen.unrolled = span * power_of_two(ir::divide_up(extent, span), limits::max_unrolled_steps);
    }
    // A ragged end needs a loop of its own, so that the rest can use whole vectors.
    if (chosen.threads && tail_for(axis) == Tail::masked) chosen.unrolled = 0;
    chosen.capacity = chosen.unrolled / schedule_.threads(axis);
  }

  /// A map that cannot use vectors gets its loads in flight by taking several steps: along x if that is long enough,
  /// and otherwise along y, which also turns a transposed read into a square tile.
  bool takes_several_steps(Axis axis) const {
    if (!schedule_.tile_body().inner.empty() || schedule_.split != no_axis || along_x_.empty()) return false;
    const Axis x = *along_x_.begin();
    if (schedule_.axes[x].lanes > 1) return false;
    const bool x_is_long = schedule_.block.y == 1 &&
                           (schedule_.tiled.size() == 1 || kernel_.extents[x] >= limits::block * limits::scalar_steps);
    return schedule_.axes[axis].threads == (x_is_long ? ThreadDimension::x : ThreadDimension::y);
  }

  Tail tail_for(Axis axis) const {
    const AxisSchedule& chosen = schedule_.axes[axis];
    if (chosen.lanes * schedule_.threads(axis) == 1 && chosen.unrolled <= (chosen.fixed ? kernel_.extents[axis] : 1)) {
      return Tail::none;
    }
    return chosen.lanes == 1 || chosen.whole_vectors ? Tail::predicated : Tail::masked;
  }

  /// Masked threads compute indices too, up to a tile or a kept row past the end of each axis.
  bool fits_32_bits() const {
    const auto padded = [&](Axis axis) {
      const AxisSchedule& chosen = schedule_.axes[axis];
      const std::int64_t span = chosen.lanes * schedule_.threads(axis);
      std::int64_t end = axis == schedule_.split ? chosen.tile * kernel_.chunks : kernel_.extents[axis];
      if (kernel_.ragged.has(axis)) end = kernel_.ragged_end;
      return static_cast<double>(end) + static_cast<double>(std::max(chosen.unrolled, span * heuristics::block_terms));
    };
    double reach = 0;
    const auto cover = [&](const Affine& index, double sum = 0) {
      for (const Axis axis : index.axes()) sum += padded(axis) * static_cast<double>(std::abs(index.steps[axis]));
      reach = std::max(reach, sum);
    };
    for (const Axis axis : kernel_.axes()) reach = std::max(reach, padded(axis));
    for (const Store& store : kernel_.stores) {
      reach = std::max(reach, static_cast<double>(store.chunk_stride) * static_cast<double>(kernel_.chunks));
    }
    kernel_.for_each_access([&](const Access& access) {
      cover(access.at, static_cast<double>(std::abs(access.gather_step) * access.gather_extent));
    });
    std::ranges::for_each(kernel_.positions, cover);
    return reach < std::numeric_limits<std::int32_t>::max();
  }

  const Kernel& kernel_;
  const backends::Target& target_;
  Schedule& schedule_;
  AxisSet along_x_;
};

}  // namespace

void schedule_for_gpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule) {
  GpuScheduler(kernel, target, schedule).run();
}

}  // namespace weft::compiler
