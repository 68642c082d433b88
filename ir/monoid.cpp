// The meaning of each reducer.
#include "ir/monoid.hpp"

namespace weft::ir {
namespace {

/// The first NaN wins, and otherwise the first extreme.
Tuple pick_extreme(bool largest, const Tuple& a, const Tuple& b, Arrival arrival) {
  const auto beats = [&](Value x, Value y) {
    if (!is_real(x.dtype())) return largest ? x > y : x < y;
    return ~(largest ? x <= y : x >= y) & equal(y, y);
  };
  Value take_b = beats(b[0], a[0]);
  if (arrival == Arrival::any_order) take_b = take_b | (~beats(a[0], b[0]) & (b[1] < a[1]));
  return {where(take_b, b[0], a[0]), where(take_b, b[1], a[1])};
}

}  // namespace

Value Monoid::identity(Builder& builder, int member, DType dtype) const {
  if (combiner_ == nullptr) return builder.constant({dtype}, ir::identity(reducer_, member, dtype));
  return Expander::constant(builder, combiner_->graph[combiner_->results[member]].dtype, combiner_->identities[member]);
}

Tuple Monoid::combine(const Tuple& a, const Tuple& b, Arrival arrival) const {
  switch (reducer_) {
    case Reducer::sum: return {a[0] + b[0]};
    case Reducer::prod: return {a[0] * b[0]};
    case Reducer::max: return {expander_->extreme(Op::maximum, a[0], b[0])};
    case Reducer::min: return {expander_->extreme(Op::minimum, a[0], b[0])};
    case Reducer::argmax: return pick_extreme(true, a, b, arrival);
    case Reducer::argmin: return pick_extreme(false, a, b, arrival);
    case Reducer::custom: break;
  }
  return run_combiner(a, b);
}

Tuple Monoid::run_combiner(const Tuple& a, const Tuple& b) const {
  const Graph& graph = combiner_->graph;
  Builder& builder = a.front().builder();
  const int lanes = a.front().lanes();
  std::vector<Value> values;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    Tuple operands;
    for (const NodeId operand : node.operands()) operands.push_back(values[operand]);
    if (node.kind == NodeKind::scalar) {
      values.push_back(
          builder.splat(node.immediate < a.size() ? a[node.immediate] : b[node.immediate - a.size()], lanes));
    } else if (node.kind == NodeKind::constant) {
      values.push_back(Expander::constant(builder, node.dtype, node.immediate));
    } else {
      values.push_back(
          expander_->apply({node.op, node.accuracy, graph[node.operands().back()].dtype, node.dtype}, operands));
    }
  }
  Tuple result;
  for (const NodeId id : combiner_->results) result.push_back(builder.splat(values[id], lanes));
  return result;
}

}  // namespace weft::ir
