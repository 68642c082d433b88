// Addresses and masks.
#include "jit/cursor.hpp"

#include <algorithm>

#include "jit/heuristics.hpp"

namespace weft::compiler {

using ir::Value;

const LoopStep* Cursor::step_with_lanes(AxisSet axes) const {
  const auto found =
      std::ranges::find_if(steps_, [&](const LoopStep& step) { return step.lanes > 1 && axes.has(step.axis); });
  return found == steps_.end() ? nullptr : &*found;
}

Range Cursor::range_of(Axis axis) {
  const Value extent = arguments_.extent(axis);
  const auto dimension = std::ranges::find(schedule_.tiled, axis);
  if (dimension == schedule_.tiled.end()) return {builder_.index(0), extent};
  const Value tile = arguments_.tile(axis);
  Value begin = index_multiply(builder_.tile(static_cast<int>(dimension - schedule_.tiled.begin())), tile);
  if (schedule_.axes[axis].unrolled != 0) return {begin, extent};
  if (axis == schedule_.split) begin = lesser(begin, extent);  // the last chunks may be empty
  return {begin, lesser(index_add(begin, tile), extent)};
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
    if (stride == 1 && schedule_.axes[step->axis].aligned) address.hint = ir::Hint::aligned;
  }
  return address;
}

Value Cursor::load(const KernelValue& load, std::span<const Value> operands) {
  const Access& access = kernel_.loads[load.immediate];
  const int count = lanes(load.axes);
  ir::Address from = address(arguments_.input(load.immediate), access);
  // Where only a mask or an offset has lanes, they all start from one element.
  const bool is_spread = lanes(access.at.axes()) == count;
  if (!is_spread) from.stride = builder_.index(0);
  from.mask = mask(load.axes);

  Value guard;
  for (const Value operand : operands) {
    if (operand.dtype() == bool_) {
      guard = operand;
    } else if (operand.lanes() == 1) {
      from.index = index_add(from.index, convert(operand, schedule_.index_type));
    } else {
      const Value ramp = builder_.ramp(operand.dtype(), count);
      from.stride =
          !is_spread ? operand : operand + (from.stride ? ramp * convert(from.stride, operand.dtype()) : ramp);
      from.hint = ir::Hint::none;
    }
  }
  from.mask = both(from.mask, guard);
  if (!guard || schedule_.block.x * schedule_.block.y > 1) return builder_.load(from, count);
  // A CPU is slow to ignore lanes on a page that is not there, so it skips a load that is wholly masked.
  const Value zero = builder_.splat(builder_.constant({ir::memory_type(access.dtype)}, 0), count);
  const auto fetch = [&](std::span<const Value> pinned) {
    from.index = pinned.front();
    return builder_.load(from, count);
  };
  return patch(zero, guard, {&from.index, 1}, fetch, ir::Hint::once);
}

void Cursor::prefetch(std::size_t load, Value first, int count) {
  for (int at = 0; at < count; at += cache_line / ir::bytes_of(kernel_.loads[load].dtype))
    builder_.prefetch(arguments_.input(load), index_add(first, at));
}

void Cursor::prefetch(const Prefetch& wanted, Axis down) {
  const Affine& at = kernel_.loads[wanted.load].at;
  const int count = lanes(at.axes());
  Value ahead = builder_.index(heuristics::cpu::prefetch_steps * count);
  if (wanted.kind == Prefetch::Kind::next_band) {
    // As far into the next band as the walk has come through this one.
    const Value rows = down == schedule_.split ? arguments_.tile(down) : arguments_.extent(down);
    const Value row = index_subtract(along(down), range_of(down).begin);
    const Value column = along(*(at.axes() & schedule_.vectorised()).begin());
    const Value to_band =
        index_subtract(index_multiply(index_subtract(rows, row), arguments_.stride(down, at.steps[down])), column);
    ahead = index_add(to_band, index_add(index_multiply(column, rows), index_multiply(row, count)));
  } else if (wanted.kind == Prefetch::Kind::later_step) {
    // As far into that step's rows as this one has come along its own.
    const Axis across = step_with_lanes(at.axes())->axis;
    Affine row = at;
    for (const Axis axis : at.axes())
      row.steps[axis] = std::abs(at.steps[axis]) < at.steps[across] ? at.steps[axis] : 0;
    const Value to_step =
        index_multiply(arguments_.stride(across, at.steps[across]), heuristics::cpu::prefetch_row_steps * count);
    ahead = index_add(to_step, index_multiply(index(row), count - 1));
  }
  prefetch(wanted.load, index_add(index(at), ahead), count);
}

Value Cursor::check_index(const KernelValue& checked, std::span<const Value> operands) {
  const Value index = builder_.splat(operands[0], lanes(checked.axes));
  const Value extent = operands[1];
  const Value wrapped = where(index < 0, index + extent, index);
  const DType bits = ir::same_size_unsigned(index.dtype());
  const Value is_good = bitcast(wrapped, bits) < bitcast(extent, bits);
  const Value is_fault = both(both(~is_good, mask(checked.axes)), operands.size() > 2 ? operands[2] : Value());
  const auto record = [&] {
    const Value same_place = index.lanes() > 1 ? builder_.index(0) : Value();
    builder_.store({arguments_.fault_record(), builder_.index(0), same_place, is_fault, ir::Hint::racy},
                   convert(index, i64));
    builder_.store({.buffer = arguments_.fault_record(), .index = builder_.index(1), .hint = ir::Hint::racy},
                   convert(extent, i64));
  };
  builder_.when(is_fault, record, ir::Hint::rare);
  return convert(where(is_good, wrapped, 0), checked.dtype);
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
