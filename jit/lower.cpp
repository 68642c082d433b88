// Walks a nest, and writes out the work of each step.
#include "jit/lower.hpp"

#include <algorithm>

#include "ir/expand.hpp"
#include "ir/reorder.hpp"
#include "jit/cursor.hpp"
#include "jit/reductions.hpp"
#include "jit/shared_tiles.hpp"
#include "jit/staging.hpp"
#include "jit/steps.hpp"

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
        shared_(kernel, schedule, builder_, arguments_, cursor_),
        steps_(kernel, schedule, builder_, arguments_, cursor_, reductions_, [this](const Loop& loop) { step(loop); }),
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
    for (const Axis axis : others) cursor_.push({axis, cursor_.range_of(axis).begin});
    const auto first = [&](int count) { return Range{builder_.index(0), builder_.index(count)}; };
    staging_.open(staged, staged.has_short_rows ? first(staged.height) : cursor_.range_of(*staged.rows.begin()),
                  staged.is_for_tile ? cursor_.range_of(staged.columns) : first(cursor_.innermost().lanes),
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

  /// A masked step does without the arrays.
  void step(const Loop& loop) {
    const std::size_t outer_arrays = staging_.size();
    for (const Staged& staged : schedule_.staged) {
      if (!staged.is_for_tile && !cursor_.innermost().mask && staged.serves(loop)) stage(staged);
    }
    body(loop);
    staging_.close_from(outer_arrays);
  }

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
    for (const Prefetch& each : loop.prefetches) cursor_.prefetch(each, loop.axis);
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

  void sweep(const Loop& loop) {
    for (const ValueId id : loop.keeps) {
      const KernelValue& value = kernel_.values[id];
      const auto length = static_cast<std::int32_t>(schedule_.axes[loop.axis].capacity * cursor_.lanes(value.axes));
      kept_.push_back(
          {id, loop.axis, builder_.add_local({ir::Local::Scope::thread, ir::register_type(value.dtype), length})});
    }
    reductions_.start(loop);
    steps_.cover(loop, kernel_.ragged.has(loop.axis) ? loaded_range(loop) : cursor_.range_of(loop.axis));
    reductions_.finish(loop);
    for (const ValueId id : loop.spans) values_[id] = reductions_.total(id)[kernel_.values[id].member];
  }

  Range loaded_range(const Loop& loop) const {
    const Tuple bounds = operands_of(kernel_.values[loop.spans.front()]);
    return {convert(bounds[0], schedule_.index_type), convert(bounds[1], schedule_.index_type)};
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
  Steps steps_;

  /// By kernel value, those that are in scope.
  std::vector<Value> values_;
  std::vector<Kept> kept_;
};

}  // namespace

Lowered lower(const Kernel& kernel, const Schedule& schedule, const backends::Target& target) {
  return Lowerer(kernel, schedule, target).run();
}

}  // namespace weft::compiler
