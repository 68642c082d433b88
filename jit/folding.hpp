// Finds how much of the arithmetic after a product cuBLASLt can do in the same call.
#pragma once

#include <optional>

#include "jit/kernel.hpp"

namespace weft::compiler {

struct CutGraph;

/// A host number, or else 1, and a sign.
struct Scale {
  std::optional<NodeId> number{};
  bool negated = false;
  /// Given 0, a library skips the term. That is right only if the formula does too: 0 times NaN is NaN.
  bool may_be_zero = false;
};

/// A term that is in memory. The call reads it there, even if it is later copied for something else.
struct Addend {
  NodeId node;
  Access access;
  /// The stored node that holds it, unless an input does.
  std::optional<NodeId> writer;
};

/// `root` is relu(α `product` + β `c` + `bias`), or as much of that as is there.
struct Fold {
  NodeId root;
  NodeId product;
  Scale alpha{}, beta{};
  std::optional<Addend> c{};
  std::optional<Addend> bias{};
  bool relu = false;
};

/// The longest fold that starts at `product`. Its other terms are in memory already, as the library needs them.
Fold fold_from(const CutGraph& graph, NodeId product);

}  // namespace weft::compiler
