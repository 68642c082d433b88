// The current step of each open loop, and the addresses and masks that follow from them.
#pragma once

#include <algorithm>
#include <vector>

#include "jit/arguments.hpp"

namespace weft::compiler {

struct Range {
  ir::Value begin;
  ir::Value end;
};

/// One step of one loop, as one thread sees it.
struct LoopStep {
  Axis axis;
  /// Along the axis, of the first lane.
  ir::Value position;
  int lanes = 1;
  /// Which lanes are in range, if some might not be.
  ir::Value mask{};
  /// How many points of the axis this thread has had before this step.
  ir::Value progress{};
  /// Whether the loop's streams are aligned at this step.
  bool streams = false;
};

class Cursor {
 public:
  Cursor(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder, Arguments& arguments)
      : kernel_(kernel), schedule_(schedule), builder_(builder), arguments_(arguments) {}

  void push(const LoopStep& step) { steps_.push_back(step); }
  void pop() { steps_.pop_back(); }
  const LoopStep& innermost() const { return steps_.back(); }

  /// The part of an axis that this tile covers.
  Range range_of(Axis axis);
  /// The first lane's position along an open axis.
  ir::Value along(Axis axis) const { return std::ranges::find(steps_, axis, &LoopStep::axis)->position; }
  /// Of a value that depends on these axes.
  int lanes(AxisSet axes) const;
  ir::Value mask(AxisSet axes) const;
  /// The first lane's value of `at`, without its offset.
  ir::Value index(const Affine& at);
  ir::Address address(int buffer, const Access& access);
  // The kernel values that touch memory, given their operands.
  ir::Value load(const KernelValue& load, std::span<const ir::Value> operands);
  /// Asks for the lines of `count` elements of a load's buffer.
  void prefetch(std::size_t load, ir::Value first, int count);
  /// For a step of the loop over `down`.
  void prefetch(const Prefetch& wanted, Axis down);
  ir::Value check_index(const KernelValue& checked, std::span<const ir::Value> operands);
  /// `Kernel::positions[position]`, in every lane.
  ir::Value position(std::size_t position, DType dtype);
  /// Of the threads that are all at this same point, the first; nothing if there is only one.
  ir::Value is_leader();

 private:
  const LoopStep* step_with_lanes(AxisSet axes) const;

  const Kernel& kernel_;
  const Schedule& schedule_;
  ir::Builder& builder_;
  Arguments& arguments_;
  std::vector<LoopStep> steps_;
};

/// A loop, unless it is known to run once or never.
void repeat(Range range, std::int64_t stride, auto&& step) {
  ir::Builder& builder = range.begin.builder();
  const std::optional<std::int64_t> begin = builder.known(range.begin);
  const std::optional<std::int64_t> end = builder.known(range.end);
  if (!begin || !end || *end - *begin > stride) return builder.loop(range.begin, range.end, stride, step);
  if (*begin < *end) step(range.begin);
}

/// Either mask may be missing.
inline ir::Value both(ir::Value a, ir::Value b) { return a && b ? a & b : a ? a : b; }

}  // namespace weft::compiler
