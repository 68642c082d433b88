// A join that is stored has no kernel of its own. Each of its parts is written straight to its place.
#pragma once

#include <vector>

#include "ir/graph.hpp"

namespace weft::compiler {

struct Piece {
  ir::NodeId node;
  /// The row-major position in the join of its first element.
  std::int64_t offset;
};

using Users = std::vector<std::vector<ir::NodeId>>;

/// Whether a join is only a part of another, and so can give that one its own parts.
inline bool is_inner_join(const ir::Graph& graph, const Users& users, ir::NodeId id) {
  return graph[id].kind == ir::NodeKind::join && users[id].size() == 1 &&
         graph[users[id].front()].kind == ir::NodeKind::join;
}

std::vector<Piece> pieces_of(const ir::Graph& graph, const Users& users, ir::NodeId join);

}  // namespace weft::compiler
