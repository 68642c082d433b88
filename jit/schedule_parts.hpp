// The parts of scheduling that differ between CPUs and GPUs, and what they share.
#pragma once

#include "jit/cost.hpp"
#include "jit/schedule.hpp"

namespace weft::compiler {

// Each is given a schedule with a plain nest, its tiled axes, and lanes as wide as a CPU register on the best axes.
void schedule_for_cpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule);
void schedule_for_gpu(const Kernel& kernel, const backends::Target& target, Schedule& schedule);

/// What a CPU would stage, given the nest, the tiled axes and the lanes. The arrays have no sizes yet.
std::vector<Staged> find_staged(const Kernel& kernel, const Schedule& schedule, int register_bytes);
/// What an array takes for each vector of a step.
int step_bytes(const Staged& staged, const Schedule& schedule);
/// Sizes those arrays, and changes the tiles to suit them.
void size_staged(const Kernel& kernel, Schedule& schedule);
/// The sets of axes that, inside the loop over `lanes`, would spare it strided accesses.
std::vector<AxisSet> worth_sinking(const Kernel& kernel, const Loop& root, Axis lanes);

/// The last part of `schedule_for_cpu`.
void choose_prefetches(const Kernel& kernel, Schedule& schedule);

/// In points. A tile holds whole steps, which a shifted tail relies on.
int widest_step(const Schedule& schedule, Axis axis);

CostModel cost_model(const Kernel& kernel, const Schedule& schedule, const backends::Target& target);

/// The longest `axis` along which a value can be kept.
std::int64_t most_kept(const Kernel& kernel, const CostModel& costs, ValueId id, Axis axis);

/// Keeps costly values in local arrays.
KeepPolicy keep_in_cache(const Kernel& kernel, const Schedule& schedule, const CostModel& costs);

/// The axes of the loops that lie around one over `axis`, and of those that lie inside one.
AxisSet axes_around(const Loop& root, Axis axis);
AxisSet axes_inside(const Loop& root, Axis axis);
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
