// Walks a nest, and writes out the steps of each loop and the work of each step.
#include "jit/lower.hpp"

#include <algorithm>

#include "ir/expand.hpp"
#include "ir/reorder.hpp"
#include "jit/cursor.hpp"
#include "jit/heuristics.hpp"
#include "jit/reductions.hpp"
#include "jit/shared_tiles.hpp"
#include "jit/staging.hpp"

namespace weft::compiler {
namespace {

using ir::Tuple;
using ir::Value;
using Kind = KernelValue::Kind;

/// A value that an earlier loop has left in a local array.
struct Kept {
  ValueId value;
  Axis axis;
  int array;
};

class Lowerer {
 public:
  Lowerer(const Kernel& kernel, const Schedule& schedule, const backends::Target& target)
      : kernel_(kernel),
        schedule_(schedule),
        expander_(target.features),
        builder_(schedule.index_type),
        arguments_(kernel, schedule, builder_),
        cursor_(kernel, schedule, builder_, arguments_),
        reductions_(kernel, schedule, builder_, cursor_, expander_),
        staging_(kernel, builder_, arguments_, cursor_, expander_),
        shared_(kernel, schedule, builder_, arguments_, cursor_, [this](Axis axis) { return range_of(axis).begin; }),
        values_(kernel.values.size()) {}

  Lowered run() && {
    for (const Staged& staged : schedule_.staged) {
      if (staged.is_for_tile) stage(staged);
    }
    shared_.fill();
    body(schedule_.root);
    shared_.drain();
    ir::Program program = std::move(builder_).finish();
    std::vector<int> early;
    for (const std::size_t load : schedule_.early_loads) early.push_back(arguments_.input(load));
    ir::load_first(program, early);
    program.grid_rank = static_cast<int>(schedule_.tiled.size());
    program.threads = schedule_.block;
    program.in_place = kernel_.in_place;
    const std::optional<int> fault_parameter = arguments_.fault_parameter();
    return {std::move(program), std::move(arguments_).finish(), fault_parameter};
  }

 private:
  /// Opens the array of `staged` for this tile, or for this step of the loop with the lanes.
  void stage(const Staged& staged) {
    const AxisSet others =
        staged.is_for_tile ? staged.at.axes() - staged.rows - AxisSet::of(staged.columns) : AxisSet();
    for (const Axis axis : others) cursor_.push({axis, range_of(axis).begin});
    const auto first = [&](int count) { return Range{builder_.index(0), builder_.index(count)}; };
    staging_.open(staged, staged.has_short_rows ? first(staged.height) : range_of(*staged.rows.begin()),
                  staged.is_for_tile ? range_of(staged.columns) : first(cursor_.innermost().lanes),
                  [&](const Staging::Fetch& fetch) { return evaluate(staged.formula, fetch); });
    for (int each = 0; each < others.size(); ++each) cursor_.pop();
  }

  /// The last value of `formula`, apart from any step.
  Value evaluate(std::span<const ValueId> formula, const Staging::Fetch& fetch) {
    std::vector<Value> outer = values_;
    for (const ValueId id : formula) {
      const KernelValue& value = kernel_.values[id];
      values_[id] = value.kind == Kind::load ? expander_.widen(fetch(value.immediate), value.dtype) : compute(value);
    }
    return std::exchange(values_, std::move(outer))[formula.back()];
  }

  // The work of one step.

  void body(const Loop& loop) {
    const std::vector<Value> outer_values = values_;
    const std::size_t outer_kept = kept_.size();
    for (const Kept& kept : kept_) {
      if (kept.axis != loop.axis || is_in(loop.keeps, kept.value)) continue;
      values_[kept.value] = builder_.read(kept.array, slot_of(kept), cursor_.lanes(kernel_.values[kept.value].axes));
    }
    for (const Loop& inner : loop.inner) {
      compute_what_is_ready(loop);
      if (inner.leads_to_stores() && loop.inner.size() > 1) wait_for_readers();
      sweep(inner);
    }
    compute_what_is_ready(loop);

    for (const Kept& kept : kept_) {
      if (!is_in(loop.keeps, kept.value)) continue;
      builder_.write(kept.array, slot_of(kept), in_all_lanes(kept.value, kernel_.values[kept.value].axes));
    }
    reductions_.accumulate(loop, values_);
    for (const Prefetch& each : loop.prefetches) prefetch(each, loop.axis);
    if (!loop.stores.empty() && cursor_.is_leader()) wait_for_readers();
    for (const std::size_t each : loop.stores) store(loop, each);
    values_ = outer_values;
    kept_.resize(outer_kept);
  }

  template <class T>
  static bool is_in(const std::vector<T>& list, T item) {
    return std::ranges::find(list, item) != list.end();
  }

  Value in_all_lanes(ValueId id, AxisSet axes) { return builder_.splat(values_[id], cursor_.lanes(axes)); }

  /// A kept value that has lanes of another axis takes a whole vector for each point.
  Value slot_of(const Kept& kept) const {
    const AxisSet others = kernel_.values[kept.value].axes - AxisSet::of(kept.axis);
    return index_multiply(cursor_.innermost().progress, cursor_.lanes(others));
  }

  /// Another thread of the block may still have to read what this one is about to overwrite.
  void wait_for_readers() {
    if (kernel_.in_place && schedule_.block.x * schedule_.block.y > 1) builder_.barrier();
  }

  void compute_what_is_ready(const Loop& loop) {
    for (const ValueId id : loop.computes) {
      const KernelValue& value = kernel_.values[id];
      if (!values_[id]) values_[id] = staging_.read(id);
      if (values_[id] || staging_.absorbs(id)) continue;
      if (std::ranges::all_of(value.operands(), [&](ValueId each) { return bool(values_[each]); }))
        values_[id] = compute(value);
    }
  }

  Tuple operands_of(const KernelValue& value) const {
    Tuple operands;
    for (const ValueId operand : value.operands()) operands.push_back(values_[operand]);
    return operands;
  }

  Value compute(const KernelValue& value) {
    switch (value.kind) {
      case Kind::load: {
        const Value shared = shared_.read(value.immediate);
        return expander_.widen(shared ? shared : cursor_.load(value, operands_of(value)), value.dtype);
      }
      case Kind::checked: return cursor_.check_index(value, operands_of(value));
      case Kind::position: return cursor_.position(value.immediate, value.dtype);
      case Kind::scalar:
        return expander_.widen(arguments_.scalar(static_cast<Slot>(value.immediate), ir::memory_type(value.dtype)),
                               value.dtype);
      case Kind::constant: return ir::Expander::constant(builder_, value.dtype, value.immediate);
      default: {
        const KernelValue& last = kernel_.values[value.operands().back()];
        return expander_.apply({value.op, value.accuracy, last.dtype, value.dtype, last.axes != value.axes},
                               operands_of(value));
      }
    }
  }

  void store(const Loop& loop, std::size_t each) {
    const Store& store = kernel_.stores[each];
    if (shared_.takes(each)) return shared_.write(each, stored_value(store));
    if (staging_.takes(each)) return staging_.write(each, stored_value(store));
    ir::Address to = cursor_.address(arguments_.output(each), store.to);
    to.mask = both(to.mask, cursor_.is_leader());
    if (is_in(loop.streams, each) && cursor_.innermost().streams) to.hint = ir::Hint::streaming;
    if (store.chunk_stride != 0)
      to.index = index_add(to.index, index_multiply(builder_.tile(0), arguments_.chunk_stride(store)));

    // The two parts of a complex result are stored together, when the first comes up.
    const bool is_aligned_pair = is_in(schedule_.paired_stores, each);
    if (is_aligned_pair) to.hint = ir::Hint::aligned;
    const auto neighbour = [&](std::int64_t distance) {
      Access beside = store.to;
      beside.at.offset += distance;
      const bool has_gaps = is_aligned_pair || (to.stride && builder_.known(to.stride) == 2);
      return has_gaps
                 ? std::ranges::find(loop.stores, beside, [&](std::size_t other) { return kernel_.stores[other].to; })
                 : loop.stores.end();
    };
    if (neighbour(-1) != loop.stores.end()) return;
    Value value = stored_value(store);
    if (const auto next = neighbour(1); next != loop.stores.end()) {
      value = builder_.interleave(value, stored_value(kernel_.stores[*next]));
      if (to.mask && to.mask.lanes() > 1) to.mask = builder_.interleave(to.mask, to.mask);
      to.stride = {};
    }
    builder_.store(to, value);
  }

  Value stored_value(const Store& store) {
    const Value value = store.chunk_stride == 0 ? values_[store.value] : reductions_.total(store.value)[store.member];
    return builder_.splat(expander_.narrow(value, store.to.dtype), cursor_.lanes(store.axes));
  }

  void prefetch(const Prefetch& wanted, Axis down) {
    const Affine& at = kernel_.loads[wanted.load].at;
    const int lanes = cursor_.lanes(at.axes());
    Value ahead = builder_.index(heuristics::cpu::prefetch_steps * lanes);
    if (wanted.kind == Prefetch::Kind::next_band) {
      // As far into the next band as the walk has come through this one.
      const Value rows = arguments_.tile(down);
      const Value row = index_subtract(cursor_.along(down), range_of(down).begin);
      const Value column = cursor_.along(*(at.axes() & schedule_.vectorised()).begin());
      const Value to_band =
          index_subtract(index_multiply(index_subtract(rows, row), arguments_.stride(down, at.steps[down])), column);
      ahead = index_add(to_band, index_add(index_multiply(column, rows), index_multiply(row, lanes)));
    }
    cursor_.prefetch(wanted.load, index_add(cursor_.index(at), ahead), lanes);
  }

  // The steps of one loop.

  void sweep(const Loop& loop) {
    for (const ValueId id : loop.keeps) {
      const KernelValue& value = kernel_.values[id];
      const auto length = static_cast<std::int32_t>(schedule_.axes[loop.axis].capacity * cursor_.lanes(value.axes));
      kept_.push_back(
          {id, loop.axis, builder_.add_local({ir::Local::Scope::thread, ir::register_type(value.dtype), length})});
    }
    reductions_.start(loop);

    const Range range = kernel_.ragged.has(loop.axis) ? loaded_range(loop) : range_of(loop.axis);
    if (schedule_.axes[loop.axis].unrolled != 0) {
      reductions_.with_own_accumulators(loop, [&] { unrolled_steps(loop, range); });
    } else if (loop.tail != Tail::masked) {
      whole_steps(loop, range);
    } else if (loop.streams.empty()) {
      const Value middle = end_of_whole_steps(loop, range);
      whole_steps(loop, {range.begin, middle});
      masked_steps(loop, {middle, range.end});
    } else {
      streaming_steps(loop, range);
    }
    reductions_.finish(loop);
    for (const ValueId id : loop.spans) values_[id] = reductions_.total(id)[kernel_.values[id].member];
  }

  Range loaded_range(const Loop& loop) const {
    const Tuple bounds = operands_of(kernel_.values[loop.spans.front()]);
    return {convert(bounds[0], schedule_.index_type), convert(bounds[1], schedule_.index_type)};
  }

  Range range_of(Axis axis) {
    const Value extent = arguments_.extent(axis);
    const auto dimension = std::ranges::find(schedule_.tiled, axis);
    if (dimension == schedule_.tiled.end()) return {builder_.index(0), extent};
    const Value tile = arguments_.tile(axis);
    Value begin = index_multiply(builder_.tile(static_cast<int>(dimension - schedule_.tiled.begin())), tile);
    if (schedule_.axes[axis].unrolled != 0) return {begin, extent};
    if (axis == schedule_.split) begin = lesser(begin, extent);  // the last chunks may be empty
    return {begin, lesser(index_add(begin, tile), extent)};
  }

  int width(const Loop& loop) const { return schedule_.axes[loop.axis].lanes * loop.unroll; }
  int span(const Loop& loop) const { return width(loop) * schedule_.threads(loop.axis); }

  Value end_of_whole_steps(const Loop& loop, Range range) {
    const Value length = index_subtract(range.end, range.begin);
    const std::optional<std::int64_t> known = builder_.known(length);
    return index_add(range.begin, known ? builder_.index(*known & -span(loop)) : length & -span(loop));
  }

  /// The step that starts at `base`. Lanes at or past `limit`, if there is one, are masked.
  void step(const Loop& loop, Value base, int lanes, Value limit = {}, bool streams = false) {
    const AxisSchedule& axis = schedule_.axes[loop.axis];
    LoopStep step{.axis = loop.axis, .position = base, .lanes = lanes, .progress = base, .streams = streams};
    if (axis.threads && schedule_.threads(loop.axis) > 1) {
      step.position = index_add(base, index_multiply(builder_.thread(static_cast<int>(*axis.threads)), lanes));
      step.progress = builder_.index(builder_.known(base).value_or(0) / schedule_.threads(loop.axis));
    }
    if (limit && (lanes == 1 || axis.whole_vectors)) {
      step.mask = step.position < limit;
    } else if (limit) {
      step.mask = builder_.ramp(i32, lanes) < convert(lesser(index_subtract(limit, step.position), lanes), i32);
    }
    cursor_.push(step);
    const std::size_t outer_arrays = staging_.size();
    for (const Staged& staged : schedule_.staged) {
      if (!staged.is_for_tile && !limit && staged.serves(loop)) stage(staged);
    }
    body(loop);
    staging_.close_from(outer_arrays);
    cursor_.pop();
  }

  void unrolled_steps(const Loop& loop, Range range) {
    const AxisSchedule& axis = schedule_.axes[loop.axis];
    for (std::int64_t offset = 0; offset < axis.unrolled; offset += span(loop)) {
      const bool is_whole = loop.tail == Tail::none || (axis.fixed && offset + span(loop) <= axis.unrolled);
      if (!is_whole && loop.tail == Tail::shifted) {
        step(loop, index_subtract(range.end, span(loop)), width(loop));
      } else {
        step(loop, index_add(range.begin, offset), width(loop), is_whole ? Value() : range.end);
      }
    }
  }

  void whole_steps(const Loop& loop, Range range, bool streams = false) {
    const auto steps_over = [&](Range part) {
      reductions_.with_own_accumulators(loop, [&] {
        repeat(part, span(loop), [&](Value base) {
          if (loop.tail == Tail::shifted) base = lesser(base, index_subtract(range.end, span(loop)));
          step(loop, base, width(loop), loop.tail == Tail::predicated ? range.end : Value(), streams);
        });
      });
    };
    if (loop.summation == Summation::direct) return steps_over(range);
    const std::int64_t block = heuristics::block_terms * span(loop);
    repeat(range, block, [&](Value begin) { steps_over({begin, lesser(index_add(begin, block), range.end)}); });
  }

  void masked_steps(const Loop& loop, Range range) {
    const int lanes = schedule_.axes[loop.axis].lanes;
    repeat(range, span(loop) / loop.unroll, [&](Value base) { step(loop, base, lanes, range.end); });
  }

  /// The whole steps start at a cache line. One masked loop, run twice, does what is left at both ends.
  void streaming_steps(const Loop& loop, Range range) {
    const std::size_t first = loop.streams.front();
    const Access& to = kernel_.stores[first].to;
    cursor_.push({loop.axis, range.begin});
    const Value index = cursor_.index(to.at);
    cursor_.pop();
    const unsigned bytes = ir::bytes_of(to.dtype);
    const Value element = (builder_.address(arguments_.output(first)) >> std::countr_zero(bytes)) + index;
    const Value begin = lesser(index_add(range.begin, -element & (cache_line / bytes - 1)), range.end);
    const Value end = end_of_whole_steps(loop, {begin, range.end});
    whole_steps(loop, {begin, end}, true);
    builder_.loop(builder_.index(0), builder_.index(2), 1, [&](Value side) {
      const Value is_head = equal(side, 0);
      masked_steps(loop, {where(is_head, range.begin, end), where(is_head, begin, range.end)});
    });
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  ir::Expander expander_;
  ir::Builder builder_;
  Arguments arguments_;
  Cursor cursor_;
  Reductions reductions_;
  Staging staging_;
  SharedTiles shared_;

  /// By kernel value, those that are in scope.
  std::vector<Value> values_;
  std::vector<Kept> kept_;
};

}  // namespace

Lowered lower(const Kernel& kernel, const Schedule& schedule, const backends::Target& target) {
  return Lowerer(kernel, schedule, target).run();
}

}  // namespace weft::compiler
