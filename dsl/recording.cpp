// Flattening formulas, keying them, and turning them into graphs.
#include "dsl/recording.hpp"

#include <algorithm>

#include "dsl/complex.hpp"
#include "dsl/number_table.hpp"
#include "dsl/overlap.hpp"
#include "dsl/planning.hpp"
#include "jit/cache.hpp"

namespace weft::detail {
namespace {

using ir::NodeId;
using ir::NodeKind;
using Plans = compiler::WarmCache<compiler::Plan>;

/// Stands for a destination among the slots of the inputs.
constexpr ir::Slot written_slot = -1;

/// A term, with its operands as positions in the recording.
struct Entry {
  const Term* term;
  std::array<NodeId, ir::max_arity> operands;
  ir::Slot slot;
};

/// A real result, or one part of a complex one.
struct Result {
  /// In the destination's dtype.
  Expr value;
  NodeId entry;
  ArrayRef destination;
  /// Its position among the results that were added.
  ir::Slot number;
  std::optional<int> part;
};

/// A term whose operands are being walked.
struct Visit {
  const Term* term;
  std::uint8_t next_operand = 0;
};

Strides counting_strides(const Term& iota) {
  Strides strides = iota.shape;
  std::int64_t stride = 1;
  for (std::size_t axis = strides.size(); axis-- > 0;) {
    strides[axis] = (iota.immediate >> axis & 1U) != 0 ? std::exchange(stride, stride * iota.shape[axis]) : 0;
  }
  return strides;
}

ir::Node node_for(const Entry& entry, const backends::Target& target) {
  const Term& term = *entry.term;
  ir::Node node{.kind = term.kind,
                .dtype = term.dtype,
                .op = term.op,
                .reducer = term.reducer,
                .member = term.member,
                .arity = term.arity,
                .operand_ids = entry.operands,
                .immediate = term.immediate,
                .shape = term.shape,
                .combiner = term.combiner()};
  if (term.kind == NodeKind::apply) node.accuracy = term.accuracy.value_or(accuracy());
  if (term.kind == NodeKind::input || term.kind == NodeKind::scalar) node.immediate = entry.slot;
  if (term.kind == NodeKind::iota) node.strides = counting_strides(term);
  if (term.kind == NodeKind::input) {
    node.strides = term.reading().array().strides;
    node.aligned = term.reading().array().is_aligned_for(target);
  }
  return node;
}

/// Covers all that `node_for` and the term's view hold, leaving out what follows from the operands.
void hash_into(ir::Hasher& hasher, const Entry& entry, const backends::Target& target) {
  const Term& term = *entry.term;
  const auto variant = static_cast<std::uint8_t>(term.accuracy ? 1 + static_cast<int>(*term.accuracy) : 0);
  const std::array<std::uint8_t, 4> traits{static_cast<std::uint8_t>(term.kind), static_cast<std::uint8_t>(term.dtype),
                                           static_cast<std::uint8_t>(term.op), variant};
  const auto [a, b, c, d] = entry.operands;
  hasher.add(std::bit_cast<std::uint64_t>(std::array{std::bit_cast<NodeId>(traits), term.arity > 0 ? a : entry.slot}));
  if (term.arity > 1) hasher.add(std::bit_cast<std::uint64_t>(std::array{b, c}));
  switch (term.kind) {
    case NodeKind::apply:
    case NodeKind::scalar: break;
    case NodeKind::input: {
      const Array& array = term.reading().array();
      hasher.add(array.shape, array.strides, array.is_aligned_for(target));
      break;
    }
    case NodeKind::view:
      hasher.add(term.shape, term.view().axes, term.view().steps, term.view().origin, term.view().diagonal);
      break;
    default:
      hasher.add(term.shape, term.immediate, term.reducer, term.member, term.arity, d);
      if (term.reducer == ir::Reducer::custom) hasher.add(term.combiner()->hash);
  }
}

}  // namespace

Tracing::Tracing() {
  static std::atomic<std::uint64_t> traces = 0;
  identity_ = traces++;
  is_active_ = true;
}

/// Kept from one recording to the next, so that a warm one allocates nothing.
struct Recording::Buffers {
  std::vector<Entry> entries;
  std::vector<Result> results;
  std::vector<const Term*> sources;
  std::vector<ir::Bits> slots;

  std::vector<Visit> visits;
  /// The entries of the operands that the visits have finished.
  std::vector<NodeId> finished;
  NumberTable entry_of_term;
  NumberTable slot_of_source;
  OverlapIndex memory;
  ir::Hasher hasher;
  ir::Destination destination;
};

Recording::Recording(Operation operation, std::optional<Device> device, const Tracing* trace)
    : operation_(operation), device_(device), trace_(trace), buffers_(PerThread<Buffers>::get()) {
  forbid_inside(operation);
  is_active_ = true;
  buffers_.entries.clear();
  buffers_.sources.clear();
  buffers_.slots.clear();
  buffers_.visits.clear();
  buffers_.finished.clear();
  buffers_.entry_of_term.clear();
  buffers_.slot_of_source.clear();
}

Recording::~Recording() {
  buffers_.results.clear();
  is_active_ = false;
}

void Recording::add(const Expr& value, const ArrayRef& destination) {
  const Term& term = term_of(value);
  if (destination) {
    // As in NumPy, leading axes of extent 1 do not stop a value from fitting.
    if (term.shape.size() > destination->shape.size() && term.shape[0] == 1) return add(value(0), destination);
    join_devices(operation_, device_, destination->device);
    if (destination->read_only) fail("{}: the destination is read-only", operation_);
    if (term.shape != destination->shape && ir::broadcast(term.shape, destination->shape) != destination->shape) {
      fail("{}: shape {} does not broadcast to the destination's {}", operation_, term.shape, destination->shape);
    }
  }
  join_devices(operation_, device_, term.device);
  Expr converted = destination ? convert(operation_, term, destination->dtype) : value;
  const auto number = static_cast<ir::Slot>(count_++);
  const auto add_part = [&](Expr formula, ArrayRef array, std::optional<int> part) {
    const NodeId entry = walk(term_of(formula));
    buffers_.results.push_back({std::move(formula), entry, std::move(array), number, part});
  };
  if (!ir::is_complex(converted.dtype())) {
    add_part(std::move(converted), destination, {});
  } else if (const Term* whole = interleaved_source(term_of(converted));
             whole != nullptr && whole->kind == NodeKind::matmul &&
             (!destination || destination->shape.size() < max_rank)) {
    add_part(share(*whole), destination ? interleaved(*part_of(*destination, 0)) : ArrayRef(), {});
  } else {
    add_part(real(converted), destination ? part_of(*destination, 0) : ArrayRef(), 0);
    add_part(imag(converted), destination ? part_of(*destination, 1) : ArrayRef(), 1);
  }
  buffers_.slots.resize(buffers_.sources.size() + count_);
}

// A term that is not shared can be reached in only one way, and so is never looked up.
[[gnu::flatten]] NodeId Recording::walk(const Term& root) {
  std::vector<Visit>& visits = buffers_.visits;
  const auto entry_of = [&](const Term* term) -> NodeId& {
    return buffers_.entry_of_term[reinterpret_cast<std::uintptr_t>(term)];
  };
  const auto enter = [&](const Term* term) {
    const NodeId known = term->is_shared() ? entry_of(term) : NumberTable::absent;
    if (known != NumberTable::absent) return buffers_.finished.push_back(known);
    visits.push_back({term, static_cast<std::uint8_t>(term->is_marker() ? term->arity - 1 : 0)});
  };
  for (enter(&root); !visits.empty();) {
    const Term& term = *visits.back().term;
    if (visits.back().next_operand < term.arity) {
      enter(term.operand_terms[visits.back().next_operand++]);
      continue;
    }
    visits.pop_back();
    if (!term.is_marker()) buffers_.finished.push_back(append(term));
    if (term.is_shared()) entry_of(&term) = buffers_.finished.back();
  }
  const NodeId entry = buffers_.finished.back();
  buffers_.finished.pop_back();
  return entry;
}

NodeId Recording::append(const Term& term) {
  const bool is_source = term.kind == NodeKind::input || term.kind == NodeKind::scalar;
  Entry& entry = buffers_.entries.emplace_back();
  entry.term = &term;
  if (is_source) entry.slot = slot_for(term);
  for (std::size_t i = term.arity; i-- > 0; buffers_.finished.pop_back()) entry.operands[i] = buffers_.finished.back();
  return static_cast<NodeId>(buffers_.entries.size() - 1);
}

void Recording::check_leaf(const Term& leaf) const {
  if (leaf.parameter) {
    if (trace_ != nullptr && trace_->identity() == leaf.parameter->trace) return;
    fail(
        "{}: this formula uses a parameter of a jit function, which has no value; return it from that function instead",
        operation_);
  }
  if (leaf.kind != NodeKind::input) return;
  if (trace_ != nullptr) {
    fail("{}: the function reads a tensor of shape {} that is not an argument; make it one, or use full for a constant",
         operation_, leaf.shape);
  }
  if (leaf.reading().is_stale()) {
    fail(
        "{}: a tensor of shape {} was overwritten after this formula was built; evaluate the formula first, or write "
        "both in one assign",
        operation_, leaf.shape);
  }
}

// Inputs at one address share a slot, as do the uses of one argument in one dtype. Equal numbers do not, since the key
// would then depend on their values.
ir::Slot Recording::slot_for(const Term& leaf) {
  check_leaf(leaf);
  const auto next = static_cast<ir::Slot>(buffers_.sources.size());
  const ir::Bits value = leaf.kind == NodeKind::input ? leaf.reading().array().address() : leaf.immediate;
  if (leaf.parameter || leaf.kind == NodeKind::input) {
    const bool is_argument = leaf.parameter && !leaf.parameter->is_pattern;
    const std::uint64_t key = is_argument ? (2 * leaf.parameter->position + leaf.parameter->part) << 8U |
                                                static_cast<std::uint8_t>(leaf.dtype)
                                          : value;
    ir::Slot& known = buffers_.slot_of_source[key];
    if (known != NumberTable::absent) return known;
    known = next;
  }
  buffers_.sources.push_back(&leaf);
  buffers_.slots.resize(next);
  buffers_.slots.push_back(value);
  return next;
}

void Recording::index_memory() const {
  buffers_.memory.clear();
  for (const Entry& entry : buffers_.entries) {
    if (entry.term->kind == NodeKind::input) buffers_.memory.add(entry.term->reading().array(), entry.slot);
  }
  for (const Result& result : buffers_.results) {
    if (result.destination) buffers_.memory.add(*result.destination, written_slot);
  }
  buffers_.memory.finish();
}

void Recording::find_aliases(const Array& written, ir::Destination& destination) const {
  std::vector<ir::Alias>& aliases = destination.aliases;
  aliases.clear();
  int writers = 0;
  buffers_.memory.for_each_overlapping(written, [&](const Array& other, ir::Slot slot) {
    if (slot == written_slot) {
      ++writers;
    } else {
      aliases.push_back({slot, other.data == written.data});
    }
  });
  destination.contested = writers > 1;
  // In an order that does not depend on addresses, since it is part of the key.
  std::ranges::sort(aliases, {}, &ir::Alias::input);
  aliases.erase(std::ranges::unique(aliases, {}, &ir::Alias::input).begin(), aliases.end());
}

ir::Graph Recording::graph(const backends::Target& target) const {
  ir::Graph graph;
  std::vector<NodeId> nodes;
  for (const Entry& entry : buffers_.entries) {
    ir::Node node = node_for(entry, target);
    for (std::size_t i = 0; i < node.arity; ++i) node.operand_ids[i] = nodes[entry.operands[i]];
    nodes.push_back(node.kind == NodeKind::view ? graph.add_view(node.operand_ids[0], entry.term->view())
                                                : graph.add(node));
  }
  const auto first_slot = static_cast<ir::Slot>(buffers_.sources.size());
  graph.slots = first_slot + static_cast<ir::Slot>(count_);
  for (const auto& [value, entry, array, number, part] : buffers_.results) {
    ir::Destination destination{first_slot + number, value.shape(), ir::row_major_strides(value.shape())};
    for (std::size_t axis = 0; part && axis < destination.strides.size(); ++axis) destination.strides[axis] *= 2;
    if (array) {
      if (overlaps_itself(*array)) {
        fail("{}: the destination, of shape {} and strides {}, overlaps itself", operation_, array->shape,
             array->strides);
      }
      destination = {destination.slot, array->shape, array->strides, array->is_aligned_for(target)};
      destination.existing = true;
      find_aliases(*array, destination);
    }
    destination.offset = part.value_or(0);
    if (part == 1) destination.aligned = graph.outputs.back().destination.aligned;
    graph.outputs.push_back({nodes[entry], std::move(destination)});
  }
  return graph;
}

const std::shared_ptr<const compiler::Plan>& Recording::plan(backends::Backend& backend) {
  const backends::Target& target = backend.target();
  if (!buffers_.results.empty() && buffers_.results.front().destination) index_memory();
  ir::Hasher& hasher = buffers_.hasher;
  hasher.clear();
  hasher.add(backends::identity_of(backend), accuracy(), Planning::key_now(), buffers_.entries.size());
  for (const Entry& entry : buffers_.entries) hash_into(hasher, entry, target);
  for (const Result& result : buffers_.results) {
    const Array* array = result.destination.get();
    hasher.add(result.entry, result.number, array != nullptr);
    if (array == nullptr) continue;
    ir::Destination& destination = buffers_.destination;
    find_aliases(*array, destination);
    hasher.add(array->shape, array->strides, array->is_aligned_for(target), destination.contested,
               destination.aliases.size());
    for (const ir::Alias& alias : destination.aliases) hasher.add(alias.input, alias.same_address);
  }
  return Plans::get(hasher.finish(), [&] {
    const ir::Graph nodes = graph(target);
    if (Planning* planning = Planning::innermost; planning != nullptr && planning->tuner)
      planning->tuner->tune(nodes, backend, slots(), device().stream);
    return std::make_shared<compiler::Plan>(nodes, backend, Planning::forced_now());
  });
}

std::span<const Term* const> Recording::sources() const { return buffers_.sources; }

std::span<ir::Bits> Recording::slots() { return buffers_.slots; }

}  // namespace weft::detail
