// Times the schedules of a graph's kernels, and stores the winners.
#pragma once

#include <span>
#include <unordered_set>

#include "jit/choices.hpp"

namespace weft::compiler {

class Tuner {
 public:
  explicit Tuner(TuningListener listener) : listener_(std::move(listener)) {}

  /// `slots` holds the graph's inputs and numbers. Nothing that they point to is written.
  void tune(const ir::Graph& graph, backends::Backend& backend, std::span<const ir::Bits> slots, Stream stream);

 private:
  TuningListener listener_;
  /// The size classes that it has timed.
  std::unordered_set<ir::Hash, ir::Hash::Bucket> done_;
};

}  // namespace weft::compiler
