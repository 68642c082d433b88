// The way from formulas to a plan. One walk gives their hash and their data, and only a miss goes on to build a graph.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dsl/term.hpp"
#include "ir/evaluating.hpp"
#include "jit/plan.hpp"

namespace weft::detail {

/// While it lives, this thread is running the body of a jit function.
class Tracing {
 public:
  Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing() { is_active_ = false; }

  std::uint64_t identity() const { return identity_; }

  /// For what would happen when a function is traced, and not when it is called again.
  static void forbid(Operation operation) {
    if (is_active_) fail("{}: a jit function cannot read or write tensors itself; pass them as arguments", operation);
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local bool is_active_ = false;
  std::uint64_t identity_;
};

/// Some results, and all that they depend on. A thread has one at a time, since they share its buffers.
class Recording {
 public:
  /// `trace` is given if the formulas came from one, and they must then read nothing but its arguments.
  explicit Recording(Operation operation, std::optional<Device> device = {}, const Tracing* trace = nullptr);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  /// The only code of the host's that runs while this thread has one is the listener of a tuner.
  static void forbid_inside(Operation operation) {
    if (is_active_) fail("{}: the listener of a TuningScope cannot evaluate anything", operation);
  }

  /// The result goes to `destination`, or else to new row-major storage; all or none have one. The arguments must
  /// outlive the recording.
  void add(const Expr& value, const ArrayRef& destination = {});

  // The rest is for when every result has been added.

  Device device() const { return device_.value_or(cpu()); }
  /// If there are destinations, only `plan` may ask for it.
  ir::Graph graph(const backends::Target& target) const;
  /// Valid until this thread next asks for one.
  const std::shared_ptr<const compiler::Plan>& plan(backends::Backend& backend);

  /// For each slot of the graph that is an input or a scalar, one of the terms that read it. The slots of the results
  /// come after those, in order.
  std::span<const Term* const> sources() const;
  /// What the sources hold now. It has room for the addresses of the results, which the caller fills in.
  std::span<ir::Bits> slots();

 private:
  struct Buffers;

  ir::NodeId walk(const Term& root);
  ir::NodeId append(const Term& term);
  ir::Slot slot_for(const Term& leaf);
  void check_leaf(const Term& leaf) const;
  void index_memory() const;
  void find_aliases(const Array& written, ir::Destination& destination) const;

  [[gnu::tls_model("initial-exec")]] static inline thread_local bool is_active_ = false;

  Evaluating evaluating_;
  Operation operation_;
  std::optional<Device> device_;
  const Tracing* trace_;
  Buffers& buffers_;
  std::size_t count_ = 0;
};

}  // namespace weft::detail
