// Finding an element in memory.
#include "jit/locate.hpp"

#include <ranges>

namespace weft::compiler {

using ir::NodeKind;

std::variant<Located, NodeId> locate(const CutGraph& graph, NodeId node, const TensorIndex& index) {
  const ir::Graph& nodes = graph.graph;
  std::vector<NodeId> moves;
  NodeId holder = node;
  const auto is_made_of = [&](NodeKind kind) { return !graph.placements[holder].stored && nodes[holder].kind == kind; };
  while (is_made_of(NodeKind::view) || is_made_of(NodeKind::reshape) || is_made_of(NodeKind::in_memory)) {
    moves.push_back(holder);
    holder = nodes[holder].operand_ids[0];
  }

  // Back up from there. Whatever would have to be stored is taken to be, so that only the last such node is.
  std::optional<NodeId> unstored;
  if (!is_made_of(NodeKind::input) && !graph.placements[holder].stored) unstored = holder;
  Strides strides = is_made_of(NodeKind::input) ? nodes[holder].strides : ir::row_major_strides(nodes[holder].shape);
  std::int64_t offset = 0;
  for (const NodeId id : std::views::reverse(moves)) {
    const ir::Node& move = nodes[id];
    if (move.kind == NodeKind::view) {
      offset += nodes.view(move).offset_in(strides);
      strides = nodes.view(move).strides_in(strides);
    } else if (move.kind == NodeKind::reshape) {
      const auto reshaped = ir::reshaped_strides(nodes[move.operand_ids[0]].shape, strides, move.shape);
      if (!reshaped) unstored = move.operand_ids[0];
      strides = reshaped.value_or(ir::row_major_strides(move.shape));
    }
  }
  // A formula under a transpose or a broadcast is stored as it is, but not the whole of one under a slice.
  if (unstored) return ir::size_of(nodes[*unstored].shape) <= ir::size_of(nodes[node].shape) ? *unstored : node;
  Affine position = linearise(index, strides);
  position.offset += offset;
  return Located{holder, position};
}

TensorIndex identity_index(const Shape& shape) {
  TensorIndex index(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) index[axis].steps[axis] = shape[axis] > 1 ? 1 : 0;
  return index;
}

std::variant<Located, NodeId> locate_all(const CutGraph& graph, NodeId node, const Shape& shape) {
  return locate(graph, node, through_broadcast(identity_index(shape), graph.graph[node].shape));
}

}  // namespace weft::compiler
