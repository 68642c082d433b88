// Graphs: formulas over whole tensors, with shapes and layouts but no addresses or values.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include <weft/accuracy.hpp>

#include "ir/hash.hpp"
#include "ir/op.hpp"
#include "ir/reducer.hpp"
#include "ir/shape.hpp"

namespace weft::ir {

using NodeId = std::int32_t;

/// The position of an address or a host scalar among those that each evaluation supplies.
using Slot = std::int32_t;

enum class NodeKind : std::uint8_t {
  input,      ///< elements in memory, `strides` apart, from the address in slot `immediate`
  scalar,     ///< the value in slot `immediate`
  constant,   ///< the bits `immediate`, everywhere
  iota,       ///< the sum of the indices, each times its stride
  apply,      ///< `op` on operands that broadcast to the node's shape
  view,       ///< the operand, through `Graph::view`
  reshape,    ///< the operand's elements in row-major order
  in_memory,  ///< the operand, which is to be stored unless it is in memory already
  join,       ///< the operands, none of them empty, one after another along axis `immediate`
  /// Member `member` of `reducer` over the axes in the bit mask `immediate`. They stay with extent 1 if the rank does.
  reduce,
  /// Sums of the third operand along axis `member`, each from a position in the first up to one in the second. They
  /// have about `immediate` terms. Nothing reshapes, joins or reduces on the way from memory to a term.
  segment_sum,
  /// The operand as an index into `immediate` elements. A negative one counts from the end; any other that is out of
  /// range is a fault, and gives 0.
  checked,
  /// The first operand, with the second as its index along axis `immediate`. They broadcast along the other axes.
  gather,

  // Library calls. All but the first are only for the CPU, and work along axis 1 of three.
  /// The products of two batches of matrices, which broadcast, with `immediate` as its `Compute`. 16-bit operands give
  /// `f32`. If `member` is 1 they are complex, and each has a last axis for the two parts.
  matmul,
  scan,         ///< the running `reducer`
  sort,         ///< the unsigned operand in ascending order, from rank `immediate` on; the last extent is 1
  argsort,      ///< the positions of those elements, the earlier first among equals
  scatter,      ///< the first operand, with the third put at the indices in the second, whose outer extents may be 1
  scatter_add,  ///< likewise, but added
  nonzero,      ///< the positions that are true, given the count before each block of `immediate`
};

constexpr bool is_reduction(NodeKind kind) { return kind == NodeKind::reduce || kind == NodeKind::segment_sum; }
constexpr bool is_library_call(NodeKind kind) { return kind >= NodeKind::matmul; }

inline constexpr std::size_t max_arity = 4;

struct Combiner;

struct Node {
  NodeKind kind = NodeKind::constant;
  DType dtype = f32;
  Op op = Op::copy;
  Accuracy accuracy = Accuracy::standard;
  Reducer reducer = Reducer::sum;
  std::uint8_t member = 0;
  std::uint8_t arity = 0;
  /// For an input: whether its address has the target's preferred alignment.
  bool aligned = false;
  std::array<NodeId, max_arity> operand_ids{};
  std::uint64_t immediate = 0;
  Shape shape{};
  Strides strides{};
  std::shared_ptr<const Combiner> combiner{};

  std::span<const NodeId> operands() const { return std::span(operand_ids).first(arity); }
  bool is_complex_product() const { return kind == NodeKind::matmul && member == 1; }
  bool reduces(std::size_t axis) const { return (immediate >> axis & 1U) != 0; }
};

/// An input that shares memory with a destination.
struct Alias {
  Slot input;
  bool same_address;
};

/// Memory that receives a result.
struct Destination {
  Slot slot = 0;
  Shape shape{};
  Strides strides{};
  bool aligned = true;
  /// Elements from the address in its slot. The two parts of a complex result share a slot.
  std::int64_t offset = 0;
  std::vector<Alias> aliases{};
  /// Whether it shares memory with another destination, so that the order of the writes matters.
  bool contested = false;
  /// Whether it held values before, which an evaluation that fails should leave there.
  bool existing = false;
};

struct Output {
  /// Has the destination's dtype, and broadcasts to its shape.
  NodeId node;
  Destination destination;
};

/// Nodes are in topological order, and equal ones are made once.
class Graph {
 public:
  NodeId add(Node node);
  NodeId add_view(NodeId source, const View& view);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const View& view(const Node& node) const { return views_[node.immediate]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  std::vector<Output> outputs;
  /// How many slots the nodes and the outputs use.
  Slot slots = 0;

 private:
  /// `hasher_` already holds whatever else tells this node from others.
  NodeId intern(const Node& node);

  std::vector<Node> nodes_;
  std::vector<View> views_;
  std::unordered_map<Hash, NodeId, Hash::Bucket> interned_;
  Hasher hasher_;
};

/// A user's way to combine two tuples. Its graph has no shapes, and its scalars are the members of one tuple and then
/// of the other.
struct Combiner {
  Graph graph;
  std::vector<NodeId> results;
  std::vector<Bits> identities;
  /// Of all the above.
  Hash hash;
};

}  // namespace weft::ir
