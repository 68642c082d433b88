// Follows views down to memory, for what cannot take a formula: a gather, or a library call.
#pragma once

#include <variant>

#include "jit/cuts.hpp"
#include "jit/indexing.hpp"

namespace weft::compiler {

/// An element of an input or of a stored node.
struct Located {
  NodeId holder;
  Affine position;
};

/// Where an element of `node` lies, or else the node that has to be stored first.
std::variant<Located, NodeId> locate(const CutGraph& graph, NodeId node, const TensorIndex& index);

/// The index that gives each axis of `shape` the kernel's axis of the same number.
TensorIndex identity_index(const Shape& shape);

/// Where the elements of `node` lie when it is broadcast to `shape`, by the axes of `identity_index`.
std::variant<Located, NodeId> locate_all(const CutGraph& graph, NodeId node, const Shape& shape);

}  // namespace weft::compiler
