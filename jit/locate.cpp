// Finding an element in memory.
#include "jit/locate.hpp"

namespace weft::compiler {

using ir::NodeKind;

std::variant<Located, NodeId> locate(const CutGraph& graph, NodeId node, TensorIndex index) {
  const ir::Graph& nodes = graph.graph;
  NodeId id = node;
  const auto is_made_of = [&](NodeKind kind) { return !graph.placements[id].stored && nodes[id].kind == kind; };
  for (; is_made_of(NodeKind::view) || is_made_of(NodeKind::in_memory); id = nodes[id].operand_ids[0]) {
    if (is_made_of(NodeKind::view)) index = through_view(index, nodes.view(nodes[id]));
  }
  if (is_made_of(NodeKind::input)) return Located{id, linearise(index, nodes[id].strides)};

  const Affine position = linearise(index, ir::row_major_strides(nodes[id].shape));
  while (is_made_of(NodeKind::reshape) || is_made_of(NodeKind::in_memory)) id = nodes[id].operand_ids[0];
  if (graph.is_dense_in_memory(id)) return Located{id, position};
  // A formula under a transpose or a broadcast is stored as it is, but not the whole of one under a slice.
  return ir::size_of(nodes[id].shape) <= ir::size_of(nodes[node].shape) ? id : node;
}

TensorIndex identity_index(const Shape& shape) {
  TensorIndex index(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) index[axis].steps[axis] = shape[axis] > 1 ? 1 : 0;
  return index;
}

}  // namespace weft::compiler
