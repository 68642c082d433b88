// Finds the layouts of a product's operands.
#include "jit/product.hpp"

#include <algorithm>
#include <limits>

#include "jit/indexing.hpp"

namespace weft::compiler {
namespace {

constexpr Axis row = 0;
constexpr Axis column = 1;

/// The stride along an axis of extent 1 means nothing, so it is whatever suits the library.
std::optional<backends::MatrixLayout> layout_of(const Affine& at, const Shape& shape) {
  for (const auto& [outer, inner] : {std::pair(row, column), std::pair(column, row)}) {
    const std::int64_t leading = shape[outer] == 1 ? shape[inner] : at.steps[outer];
    if ((shape[inner] == 1 || at.steps[inner] == 1) && leading >= shape[inner] &&
        leading <= std::numeric_limits<std::int32_t>::max()) {
      return backends::MatrixLayout{.transposed = outer == column, .leading = leading};
    }
  }
  return {};
}

}  // namespace

std::variant<Routed, Cuts> route_product(const CutGraph& graph, NodeId id, const backends::Target& target) {
  const ir::Graph& nodes = graph.graph;
  const ir::Node& node = nodes[id];
  Routed routed{{id, {node.dtype, node.shape[0], node.shape[1], nodes[node.operand_ids[0]].shape[1], {}, {}, {}}, {}},
                {}};
  const std::array matrices{node.operand_ids[0], node.operand_ids[1], id};
  const std::array layouts{&routed.step.gemm.a, &routed.step.gemm.b, &routed.step.gemm.c};

  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Shape& shape = nodes[matrices[i]].shape;
    TensorIndex index(2);
    index[row].steps[row] = index[column].steps[column] = 1;
    NodeId source = matrices[i];
    for (; !graph.placements[source].stored && nodes[source].kind == ir::NodeKind::view;
         source = nodes[source].operand_ids[0]) {
      index = through_view(index, nodes.view(nodes[source]));
    }

    const ir::Node& found = nodes[source];
    Access& access = routed.step.matrices[i];
    if (graph.placements[source].stored) {
      access = graph.stored_at(source, linearise(index, ir::row_major_strides(found.shape)));
      if (source != id) routed.needs.push_back({source, Task::Kind::stored});
    } else if (found.kind == ir::NodeKind::input) {
      access = input_at(found, linearise(index, found.strides));
    } else {
      // A formula under a transpose is stored as it is, so that the transpose becomes a flag.
      return Cuts{{ir::size_of(found.shape) == ir::size_of(shape) ? source : matrices[i], Reason::library_call}};
    }

    const std::optional<backends::MatrixLayout> layout = layout_of(access.at, shape);
    if (!layout) return Cuts{{matrices[i], Reason::library_call}};
    *layouts[i] = *layout;
    layouts[i]->aligned = access.aligned && access.at.offset * ir::bytes_of(node.dtype) % target.alignment == 0;
  }
  return routed;
}

}  // namespace weft::compiler
