// Addresses and masks.
#include "jit/cursor.hpp"

#include <algorithm>

namespace weft::compiler {

using ir::Value;

const LoopStep* Cursor::step_with_lanes(AxisSet axes) const {
  const auto found =
      std::ranges::find_if(steps_, [&](const LoopStep& step) { return step.lanes > 1 && axes.has(step.axis); });
  return found == steps_.end() ? nullptr : &*found;
}

int Cursor::lanes(AxisSet axes) const {
  const LoopStep* step = step_with_lanes(axes);
  return step != nullptr ? step->lanes : 1;
}

Value Cursor::mask(AxisSet axes) const {
  Value mask;
  for (const LoopStep& step : steps_) {
    if (axes.has(step.axis)) mask = both(mask, step.mask);
  }
  return mask;
}

// The terms are added from the outermost loop in, so that each partial sum is hoisted.
Value Cursor::index(const Affine& at) {
  Value index = builder_.index(0);
  for (const LoopStep& step : steps_) {
    if (at.steps[step.axis] == 0) continue;
    index = index_add(index, index_multiply(step.position, arguments_.stride(step.axis, at.steps[step.axis])));
  }
  return index;
}

ir::Address Cursor::address(int buffer, const Access& access) {
  const AxisSet axes = access.at.axes();
  ir::Address address{.buffer = buffer, .index = index(access.at), .mask = mask(axes)};
  if (const LoopStep* step = step_with_lanes(axes)) {
    const std::int64_t stride = access.at.steps[step->axis];
    if (stride != 1) address.stride = arguments_.stride(step->axis, stride);
    if (schedule_.axes[step->axis].aligned) address.hint = ir::Hint::aligned;
  }
  return address;
}

Value Cursor::position(std::size_t position, DType dtype) {
  const Affine& at = kernel_.positions[position];
  Value first = convert(index(at), dtype);
  if (at.offset != 0) first = first + arguments_.offset(position, dtype);
  const LoopStep* step = step_with_lanes(at.axes());
  if (step == nullptr) return first;
  const Value ramp = builder_.ramp(dtype, step->lanes);
  const std::int64_t stride = at.steps[step->axis];
  return first + (stride == 1 ? ramp : ramp * convert(arguments_.stride(step->axis, stride), dtype));
}

Value Cursor::is_leader() {
  Value leader;
  for (const auto& [dimension, threads] :
       {std::pair(ThreadDimension::x, schedule_.block.x), std::pair(ThreadDimension::y, schedule_.block.y)}) {
    const auto spreads = [&](const LoopStep& step) { return schedule_.axes[step.axis].threads == dimension; };
    if (threads > 1 && std::ranges::none_of(steps_, spreads)) {
      leader = both(leader, equal(builder_.thread(static_cast<int>(dimension)), 0));
    }
  }
  return leader;
}

}  // namespace weft::compiler
