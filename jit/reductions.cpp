// Starting, feeding and folding accumulators.
#include "jit/reductions.hpp"

#include <algorithm>

namespace weft::compiler {
namespace {

using ir::Tuple;
using ir::Value;
using Kind = KernelValue::Kind;

bool is_real_sum(const KernelValue& reduction) {
  return reduction.reducer == ir::Reducer::sum && ir::is_real(reduction.dtype);
}

}  // namespace

Accumulator Reductions::make_accumulator(const KernelValue& reduction, int lanes, bool carried) {
  std::vector<DType> dtypes;
  for (const ValueId operand : reduction.terms()) dtypes.push_back(ir::register_type(kernel_.values[operand].dtype));
  return {builder_, {reduction.reducer, reduction.combiner, expander_}, dtypes, lanes, carried};
}

std::vector<ValueId> Reductions::leaders_among(std::vector<ValueId> reductions) const {
  std::erase_if(reductions, [&](ValueId id) { return leaders_[id] != id; });
  return reductions;
}

void Reductions::start(const Loop& loop) {
  for (const ValueId id : loop.spans) {
    leaders_[id] = *std::ranges::find_if(
        loop.spans, [&](ValueId each) { return kernel_.values[id].is_sibling_of(kernel_.values[each]); });
  }
  for (const ValueId id : leaders_among(loop.spans)) {
    const KernelValue& reduction = kernel_.values[id];
    int lanes = cursor_.lanes(reduction.axes);
    for (const Axis axis : reduction.bound) lanes = std::max(lanes, schedule_.axes[axis].lanes);
    bool carried = false;
    for_each_loop(loop, [&](const Loop& each) {
      carried |= each.summation == Summation::carried && std::ranges::count(each.accumulates, id) != 0;
    });
    accumulators_[id] = make_accumulator(reduction, lanes, carried && is_real_sum(reduction));
  }
}

void Reductions::add_terms(ValueId id, std::span<const Value> values) {
  const KernelValue& reduction = kernel_.values[id];
  const KernelValue& last = kernel_.values[reduction.operands().back()];
  const Value mask = cursor_.mask(reduction.bound);
  if (is_real_sum(reduction) && last.kind == Kind::apply && last.op == ir::Op::multiply) {
    const auto [a, b] = std::pair(values[last.operand_ids[0]], values[last.operand_ids[1]]);
    if (a && b) return accumulators_[id]->add_product(a, b, mask);
  }
  const bool in_order = reduction.bound.size() == 1 && last.kind == Kind::position &&
                        kernel_.positions[last.immediate].steps[*reduction.bound.begin()] > 0;
  Tuple terms;
  for (const ValueId operand : reduction.terms()) terms.push_back(values[operand]);
  accumulators_[id]->add(terms, mask, in_order ? ir::Arrival::in_order : ir::Arrival::any_order);
}

void Reductions::accumulate(const Loop& loop, std::span<const Value> values) {
  for (const ValueId id : leaders_among(loop.accumulates)) add_terms(id, values);
}

void Reductions::finish(const Loop& loop) {
  for (const ValueId id : leaders_among(loop.spans)) {
    const KernelValue& reduction = kernel_.values[id];
    const ir::Monoid& monoid = accumulators_[id]->monoid();
    Tuple& result = totals_[id] = fold_lanes(monoid, accumulators_[id]->total(), cursor_.lanes(reduction.axes));
    for (const Axis axis : reduction.bound) {
      const std::optional<ThreadDimension> threads = schedule_.axes[axis].threads;
      if (threads == ThreadDimension::x) result = block_folder_.along_x(monoid, result);
      if (threads == ThreadDimension::y) result = block_folder_.along_y(monoid, result);
    }
  }
}

void Reductions::with_own_accumulators(const Loop& loop, const std::function<void()>& steps) {
  if (loop.unroll == 1 && loop.summation == Summation::direct) return steps();
  const std::vector<ValueId> own = leaders_among(loop.accumulates);
  std::vector<Accumulator> totals;
  for (const ValueId id : own) {
    totals.push_back(*accumulators_[id]);
    accumulators_[id] = make_accumulator(kernel_.values[id], totals.back().lanes() * loop.unroll, false);
  }
  steps();
  for (std::size_t i = 0; const ValueId id : own) {
    Accumulator& total = totals[i++];
    total.add(fold_lanes(total.monoid(), accumulators_[id]->total(), total.lanes()));
    accumulators_[id] = total;
  }
}

}  // namespace weft::compiler
