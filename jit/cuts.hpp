// Where a graph is cut into kernels, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/backend.hpp"
#include "jit/folding.hpp"
#include "jit/indexing.hpp"
#include "jit/pieces.hpp"

namespace weft::compiler {

enum class Reason : std::uint8_t {
  library_call,     ///< it is the operand or the result of one
  random_access,    ///< it is read at positions that are data
  requested,        ///< the function that made it knows that it is read many times
  index_check,      ///< a bad index must be found before anything is overwritten
  pieces,           ///< it is a join that has many parts, or is a result
  size_limit,       ///< the kernel would be too large
  under_broadcast,  ///< it is costly, and would be recomputed along an axis that it does not depend on
  several_uses,     ///< it is costly, and is needed at several indices or by several kernels
  reshape,          ///< the reshape that reads it cannot be written as strides
  parallelism,      ///< the kernel would have too few independent tiles
  locality,         ///< the kernel would walk down long columns
  overlap,          ///< it reads memory that a result overwrites
};

/// A request to keep a node in memory or, if `chunks` is not 0, to split a reduction into that many.
struct Cut {
  NodeId node;
  Reason reason;
  std::int64_t chunks = 0;
};
using Cuts = std::vector<Cut>;

/// Something that has to be written to memory.
struct Task {
  enum class Kind : std::uint8_t { chunks, piece, stored, output };

  NodeId node;
  Kind kind;
  /// Which output, or which piece.
  std::size_t output = 0;

  /// A task sorts after all those that it depends on.
  friend auto operator<=>(const Task&, const Task&) = default;
};

/// What has been decided for one node. By default it is computed wherever it is used.
struct Placement {
  /// Set if the node has a kernel or a library call of its own, which writes it in row-major order.
  std::optional<Reason> stored;
  /// Set if it is a split reduction.
  std::optional<Reason> split;
  std::int64_t chunks = 0;
  /// The output that holds it if it is stored. Otherwise a temporary buffer does.
  std::optional<std::size_t> home;
  /// For a stored join.
  std::vector<Piece> pieces;
  /// Set if a product's call gives it.
  std::optional<Fold> fold;
};

/// Whether a GPU's library also does the arithmetic that follows a product.
enum class Folding : bool { off, on };

/// A graph, and the decisions about it so far.
struct CutGraph {
  CutGraph(const ir::Graph& nodes, const backends::Target& device, Folding folding);

  const ir::Graph& graph;
  const backends::Target& target;
  std::vector<Placement> placements;
  Users users;
  /// Whether it checks any index.
  bool may_fault = false;
  /// The most elements that are worth a temporary buffer only for the sake of speed.
  std::int64_t largest_buffer = 0;

  /// Whether it changed anything.
  bool apply(const Cut& cut);
  /// Whether it is written only once everything else has been computed.
  bool goes_last(const ir::Destination& destination) const;
  /// How the memory that `load` reads overlaps what `task` writes, if it does.
  const ir::Alias* alias_of(const Task& task, const Access& load) const;
  /// Whether any result overlaps an input.
  bool is_overwritten(Slot input) const;
  std::size_t results_that_are(NodeId id) const;
  NodeId before_reshapes(NodeId id) const;

  // Temporary buffers take the slots past the graph's own: for each node, one for it and one for each member of the
  // tuples of its chunks.
  static constexpr int slots_per_node = 1 + ir::max_arity;
  Slot first_slot(NodeId node) const { return graph.slots + slots_per_node * node; }

  Access stored_at(NodeId node, const Affine& position) const {
    const std::optional<std::size_t> home = placements[node].home;
    if (!home) return {first_slot(node), graph[node].dtype, true, position};
    const ir::Destination& destination = graph.outputs[*home].destination;
    return {destination.slot, graph[node].dtype, destination.aligned, position};
  }

  Access written_by(const ir::Output& output, const TensorIndex& index) const {
    const ir::Destination& to = output.destination;
    Affine position = linearise(index, to.strides);
    position.offset += to.offset;
    return {to.slot, graph[output.node].dtype, to.aligned, position};
  }

  /// An element of a stored node, or else of an input.
  Access held_at(NodeId node, const Affine& position) const {
    if (placements[node].stored) return stored_at(node, position);
    return {static_cast<Slot>(graph[node].immediate), graph[node].dtype, graph[node].aligned, position};
  }

  /// Adds the tasks that put a node in memory, if it is stored.
  void add_writers(NodeId node, std::vector<Task>& tasks) const {
    const Placement& placement = placements[node];
    if (placement.stored && placement.pieces.empty()) tasks.push_back({node, Task::Kind::stored});
    for (std::size_t i = 0; i < placement.pieces.size(); ++i) tasks.push_back({node, Task::Kind::piece, i});
  }

  /// The node whose elements a task computes.
  NodeId subject_of(const Task& task) const {
    return task.kind == Task::Kind::piece ? placements[task.node].pieces[task.output].node : task.node;
  }

  Access chunks_at(NodeId node, int member, const Affine& position) const {
    return {first_slot(node) + 1 + member, graph[graph[node].operand_ids[member]].dtype, true, position};
  }

  std::size_t temporary_bytes(Slot slot) const {
    const NodeId node = (slot - graph.slots) / slots_per_node;
    const int member = slot - first_slot(node) - 1;
    const std::size_t elements = ir::size_of(graph[node].shape);
    if (member < 0) return elements * size_of(graph[node].dtype);
    return elements * placements[node].chunks * size_of(chunks_at(node, member, {}).dtype);
  }

 private:
  void make_required_cuts();
  void fold_products();
};

}  // namespace weft::compiler
