// A user's reduction. Its combiner becomes part of one reduce node if that is safe, and otherwise builds a tree of
// maps.
#include <algorithm>
#include <map>

#include "dsl/derivative.hpp"

namespace weft {
namespace {

using namespace detail;
using ir::NodeId;
using ir::NodeKind;
using ir::Op;
using Tuple = std::vector<Expr>;

constexpr Operation operation = "reduce";
/// A combiner is written out at each step of a fold, so a larger one is better off in kernels of its own.
constexpr NodeId max_combiner_size = 96;

/// Checks what the user's function returns. A number takes its member's dtype.
Tuple combined(const TupleCombiner& combine, const Tuple& a, const Tuple& b) {
  Tuple result = combine(a, b);
  if (result.size() != a.size()) fail("reduce: the combiner gives {} members for {}", result.size(), a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (term_of(result[i]).weak) result[i] = astype(result[i], a[i].dtype());
    if (result[i].dtype() != a[i].dtype())
      fail("reduce: the combiner gives {} for a member of {}", result[i].dtype(), a[i].dtype());
    if (ir::broadcast(result[i].shape(), a[i].shape()) != a[i].shape())
      fail("reduce: the combiner must be element-wise, and keep its operands' shape");
  }
  return result;
}

bool commutes(Op op) {
  constexpr std::array ops{Op::add,   Op::multiply,  Op::maximum,     Op::minimum,    Op::hypot,      Op::logaddexp,
                           Op::equal, Op::not_equal, Op::bitwise_and, Op::bitwise_or, Op::bitwise_xor};
  return std::ranges::find(ops, op) != ops.end();
}

/// Runs a combiner on stand-ins, and numbers its values so that those which differ only in the order of commuting
/// operands are one.
class CombinerTracer {
 public:
  explicit CombinerTracer(const Tuple& members) {
    for (Tuple& side : sides_) {
      for (const Expr& member : members) side.push_back(stand_in(member.dtype()));
    }
  }

  /// The results, with the operands exchanged if asked. Nothing if they are not a small function of the operands and
  /// numbers.
  std::optional<std::vector<NodeId>> trace(const TupleCombiner& combine, bool exchanged) {
    std::vector<NodeId> results;
    for (const Expr& part : real_parts(combined(combine, sides_[exchanged ? 1 : 0], sides_[exchanged ? 0 : 1]))) {
      const std::optional<NodeId> id = number(term_of(traced_.emplace_back(part)), 0);
      if (!id) return {};
      results.push_back(*id);
    }
    return results;
  }

  ir::Graph finish() && { return std::move(graph_); }

 private:
  Expr stand_in(DType dtype) {
    if (ir::is_complex(dtype)) {
      const Expr first = stand_in(ir::part_of(dtype));
      return pair(first, stand_in(ir::part_of(dtype)));
    }
    Draft term(NodeKind::scalar, dtype, {});
    term->parameter = {no_trace, 0};
    nodes_[&*term] =
        graph_.add({.kind = NodeKind::scalar, .dtype = dtype, .immediate = static_cast<std::uint64_t>(graph_.size())});
    return term;
  }

  std::optional<NodeId> number(const Term& term, int depth) {
    if (const auto known = nodes_.find(&term); known != nodes_.end()) return known->second;
    if (depth > max_combiner_size || graph_.size() > max_combiner_size || term.parameter || term.is_marker()) return {};
    ir::Node node{.kind = term.kind == NodeKind::scalar ? NodeKind::constant : term.kind,
                  .dtype = term.dtype,
                  .op = term.op,
                  .accuracy = term.accuracy.value_or(accuracy()),
                  .immediate = term.immediate};
    if (node.kind != NodeKind::constant && node.kind != NodeKind::apply) return {};
    for (const Term* operand : term.operands()) {
      const std::optional<NodeId> id = number(*operand, depth + 1);
      if (!id) return {};
      node.operand_ids[node.arity++] = *id;
    }
    if (commutes(node.op) && node.operand_ids[0] > node.operand_ids[1])
      std::swap(node.operand_ids[0], node.operand_ids[1]);
    return nodes_[&term] = graph_.add(node);
  }

  ir::Graph graph_;
  std::map<const Term*, NodeId> nodes_;
  std::array<Tuple, 2> sides_;
  /// Keeps the keys of `nodes_` alive.
  Tuple traced_;
};

ir::Hash hash_of(const ir::Combiner& combiner) {
  ir::Hasher hasher;
  for (NodeId id = 0; id < combiner.graph.size(); ++id) {
    const ir::Node& node = combiner.graph[id];
    hasher.add(node.kind, node.dtype, node.op, node.accuracy, node.immediate);
    for (const NodeId operand : node.operands()) hasher.add(operand);
  }
  for (std::size_t i = 0; i < combiner.results.size(); ++i) hasher.add(combiner.results[i], combiner.identities[i]);
  return hasher.finish();
}

struct Problem {
  /// In one shape.
  Tuple members;
  Tuple identities;
  const TupleCombiner& combine;
  std::uint64_t axes;
  KeepDims keep;
};

std::optional<Tuple> in_one_node(const Problem& problem, bool may_reorder) {
  const Tuple parts = real_parts(problem.members);
  if (parts.size() > ir::max_arity) return {};
  CombinerTracer tracer(problem.members);
  const std::optional<std::vector<NodeId>> results = tracer.trace(problem.combine, false);
  if (!results || (!may_reorder && tracer.trace(problem.combine, true) != results)) return {};

  ir::Combiner combiner{std::move(tracer).finish(), *results, {}, {}};
  for (const Expr& identity : real_parts(problem.identities))
    combiner.identities.push_back(term_of(identity).immediate);
  combiner.hash = hash_of(combiner);
  const auto shared = std::make_shared<const ir::Combiner>(std::move(combiner));

  std::uint8_t member = 0;
  const auto next_part = [&]() -> Expr {
    Draft term(NodeKind::reduce, parts[member].dtype(), reduced(parts.front().shape(), problem.axes, problem.keep));
    for (const Expr& part : parts) term->add_operand(operation, term_of(part));
    term->reducer = ir::Reducer::custom;
    term->member = member++;
    term->immediate = problem.axes;
    term->data = shared;
    return term;
  };
  Tuple tuple;
  for (const Expr& each : problem.members) {
    const Expr first = next_part();
    tuple.push_back(ir::is_complex(each.dtype()) ? pair(first, next_part()) : first);
  }
  return tuple;
}

/// Combines neighbours, and then neighbouring pairs, and so on. A kernel takes three levels.
Tuple in_order(const Problem& problem) {
  constexpr int levels_per_kernel = 3;
  const Shape shape = reduced(problem.members.front().shape(), problem.axes, problem.keep);
  Tuple level;
  for (const Expr& member : problem.members) level.push_back(reduced_axes_last(member, problem.axes));
  for (int depth = 1; level.front().shape(1) != 1; ++depth) {
    const std::int64_t length = level.front().shape(1);
    Tuple earlier;
    Tuple later;
    for (std::size_t i = 0; i < level.size(); ++i) {
      const Expr even = pad(level[i], {{0, 0}, {0, length == 0 ? 2 : length % 2}}, problem.identities[i]);
      earlier.push_back(even(all, slice(0, none, 2)));
      later.push_back(even(all, slice(1, none, 2)));
    }
    level = combined(problem.combine, earlier, later);
    for (Expr& member : level) member = broadcast_to(member, earlier.front().shape());
    if (depth % levels_per_kernel == 0 && length > 2) std::ranges::transform(level, level.begin(), in_memory);
  }
  for (Expr& member : level) member = member.reshape(shape);
  return level;
}

Shape common_shape(const Tuple& members) {
  Shape shape;
  for (const Expr& member : members) broadcast_into(operation, shape, member.shape());
  return shape;
}

Tuple reduce_tuple(const Tuple& members, const std::vector<Scalar>& identities, const TupleCombiner& combine,
                   std::uint64_t axes, KeepDims keep, bool may_reorder) {
  const Shape shape = common_shape(members);
  Problem problem{{}, {}, combine, axes, keep};
  for (std::size_t i = 0; i < members.size(); ++i) {
    const bool is_flag = members[i].dtype() == bool_ && identities[i].dtype() == i64 && holds(bool_, identities[i]);
    const Scalar identity = is_flag ? identities[i].integer() != 0 : identities[i];
    if (ir::kind_of(identity.dtype()) > ir::kind_of(members[i].dtype())) {
      fail("reduce: an identity of {} does not suit a member of {}", identities[i].dtype(), members[i].dtype());
    }
    problem.members.push_back(broadcast_to(members[i], shape));
    problem.identities.push_back(convert(operation, term_of(identity), members[i].dtype()));
  }
  // A tree of maps has a derivative, whatever the combiner.
  if (std::ranges::any_of(members, may_vary)) return in_order(problem);
  std::optional<Tuple> fused = in_one_node(problem, may_reorder);
  return fused ? *std::move(fused) : in_order(problem);
}

}  // namespace

Tuple detail::reduce_in_any_order(const Tuple& members, const std::vector<Scalar>& identities,
                                  const TupleCombiner& combine, std::uint64_t axes, KeepDims keep) {
  return reduce_tuple(members, identities, combine, axes, keep, true);
}

Tuple reduce(const Tuple& members, const std::vector<Scalar>& identities, const TupleCombiner& combine,
             const Axes& axes, KeepDims keep) {
  if (members.empty() || members.size() != identities.size()) {
    fail("reduce: needs an identity for each of one or more members, not {} for {}", identities.size(), members.size());
  }
  return reduce_tuple(members, identities, combine, mask_of(operation, axes, common_shape(members)), keep, false);
}

Expr reduce(const Expr& x, Scalar identity, const Combiner& combine, const Axes& axes, KeepDims keep) {
  const auto on_tuples = [&](std::span<const Expr> a, std::span<const Expr> b) { return Tuple{combine(a[0], b[0])}; };
  return reduce(Tuple{x}, std::vector{identity}, on_tuples, axes, keep).front();
}

}  // namespace weft
