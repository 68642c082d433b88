// Value numbering for graphs.
#include "ir/graph.hpp"

namespace weft::ir {

NodeId Graph::add(Node node) {
  // With this folded away, no loop of any kernel is empty.
  if (node.kind == NodeKind::reduce && size_of(nodes_[node.operand_ids[0]].shape) == 0) {
    const Bits value =
        node.combiner ? node.combiner->identities[node.member] : identity(node.reducer, node.member, node.dtype);
    node = {.kind = NodeKind::constant, .dtype = node.dtype, .immediate = value, .shape = node.shape};
  }
  hasher_.clear();
  hasher_.add(node.immediate, node.op, node.accuracy, node.reducer, node.member, node.strides);
  if (node.combiner) hasher_.add(node.combiner->hash);
  return intern(node);
}

NodeId Graph::add_view(NodeId source, const View& view) {
  if (!view.changes(nodes_[source].shape)) return source;
  hasher_.clear();
  hasher_.add(view.axes, view.steps, view.origin, view.diagonal);
  const NodeId next = size();
  const NodeId id = intern({.kind = NodeKind::view,
                            .dtype = nodes_[source].dtype,
                            .arity = 1,
                            .operand_ids = {source},
                            .immediate = views_.size(),
                            .shape = view.shape});
  if (id == next) views_.push_back(view);
  return id;
}

NodeId Graph::intern(const Node& node) {
  hasher_.add(node.kind, node.dtype, node.shape);
  for (const NodeId operand : node.operands()) hasher_.add(operand);
  const auto [found, is_new] = interned_.try_emplace(hasher_.finish(), size());
  if (is_new) nodes_.push_back(node);
  return found->second;
}

}  // namespace weft::ir
