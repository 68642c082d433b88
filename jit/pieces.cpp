// Flattening nested joins.
#include "jit/pieces.hpp"

namespace weft::compiler {

std::vector<Piece> pieces_of(const ir::Graph& graph, const Users& users, ir::NodeId join) {
  const Strides strides = ir::row_major_strides(graph[join].shape);
  std::vector<Piece> pieces;
  for (std::vector<Piece> waiting{{join, 0}}; !waiting.empty();) {
    auto [id, offset] = waiting.back();
    waiting.pop_back();
    const std::size_t axis = graph[id].immediate;
    for (const ir::NodeId part : graph[id].operands()) {
      (is_inner_join(graph, users, part) ? waiting : pieces).push_back({part, offset});
      offset += graph[part].shape[axis] * strides[axis];
    }
  }
  return pieces;
}

}  // namespace weft::compiler
