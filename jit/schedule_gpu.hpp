// The parts of scheduling for a GPU that are about its memory.
#pragma once

#include <algorithm>

#include "jit/schedule.hpp"

namespace weft::compiler::gpu {

/// The least power of two that is at least `wanted`, but no more than `most`.
inline int power_of_two(std::int64_t wanted, int most) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(wanted, most)));
}

inline bool is_tiled(const Schedule& schedule, Axis axis) { return std::ranges::count(schedule.tiled, axis) != 0; }

/// Whether a vector of `lanes` consecutive elements is aligned, wherever the axes outside `within` are.
bool is_aligned(const Kernel& kernel, const Access& access, AxisSet within, int lanes);

/// Of the vectors along an axis.
struct Width {
  /// The most that one access can take, and the bytes of an element in that one.
  int lanes;
  int bytes;
  /// The most for which every access along the axis is contiguous and aligned, apart from the transposed ones.
  int aligned_lanes;
};
Width width_along(const Kernel& kernel, const Schedule& schedule, Axis axis, int vector_bytes);

/// Whether each point along `across` meets all of another operand, whose loads several points in one thread would
/// share, and has only a few elements of its own to hold meanwhile.
bool is_all_pairs(const Kernel& kernel, Axis across);

/// The loads that are as large as any, which is where the time goes.
std::vector<const KernelValue*> main_loads(const Kernel& kernel);

/// How many elements of a value one thread has in the steps that are written out.
std::int64_t elements_per_thread(const Schedule& schedule, AxisSet axes);

/// The shared memory that each lane of a thread needs, for its reductions to be folded along y.
int folded_bytes(const Kernel& kernel);

/// For a schedule that is otherwise complete: its early loads, its paired stores and the type of its indices.
void choose_addressing(const Kernel& kernel, Schedule& schedule);

/// The accesses that threads along `across` would make with a stride, all of one kind, and not yet laid out. For short
/// rows, it also takes their axes out of the grid.
void choose_shared(const Kernel& kernel, Axis across, Schedule& schedule);
/// Once the tiles are known. It drops those that find no room.
void lay_out_shared(const Kernel& kernel, int vector_bytes, Schedule& schedule);

}  // namespace weft::compiler::gpu
