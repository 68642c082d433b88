// The parts of scheduling that differ between CPUs and GPUs, and what they share.
#pragma once

#include "jit/cost.hpp"
#include "jit/schedule.hpp"

namespace weft::compiler {

// Each is given a schedule with a plain nest, its tiled axes, and lanes as wide as a CPU register on the best axes.
void schedule_for_cpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule);
void schedule_for_gpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule);

/// The last part of `schedule_for_cpu`. It may change the tiles.
void choose_staging(const Kernel& kernel, const backends::Target& target, Schedule& schedule);

/// In points. A tile holds whole steps, which a shifted tail relies on.
int widest_step(const Schedule& schedule, Axis axis);

CostModel cost_model(const Kernel& kernel, const Schedule& schedule, int register_bytes);

/// The longest `axis` along which a value can be kept on the stack.
std::int64_t most_kept(const Kernel& kernel, const CostModel& costs, ValueId id, Axis axis);

/// Keeps costly values in arrays on the stack.
KeepPolicy keep_in_cache(const Kernel& kernel, const Schedule& schedule, const CostModel& costs);

/// The axes that are only ever swept inside other loops.
AxisSet enclosed_axes(const Loop& root);
/// Those of them whose loops hold no others.
AxisSet innermost_axes(const Loop& root);

/// Whether the access moves along `axis` by anything but 0 or 1.
inline bool is_strided(const Access& access, Axis axis) {
  return access.at.steps[axis] != 0 && access.at.steps[axis] != 1;
}

/// Whether a reduction takes terms from several steps of this loop.
bool is_reduced(const Kernel& kernel, const Loop& loop);

}  // namespace weft::compiler
