// The first half of fusion: hands indices down from some results, to find each element of each node that they need.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <variant>
#include <vector>

#include "jit/locate.hpp"

namespace weft::compiler {

/// One element of one node.
struct Request {
  NodeId node;
  TensorIndex index;
  /// Whether it is to be loaded, since another kernel stores it.
  bool loaded = false;
  std::vector<std::size_t> operands{};
  /// For a reduction.
  KernelValue::Phase phase = KernelValue::Phase::whole;
  AxisSet bound{};
  /// What it reads directly from memory: as a reshape, as a gather, or as the chunks of a split reduction.
  std::optional<Located> source{};
};

struct Root {
  Task task;
  TensorIndex index;
  std::size_t request;
};

struct Requests {
  /// By axis.
  std::vector<std::int64_t> extents;
  std::vector<Root> roots;
  std::vector<Request> all;
  /// Positions in `all`, with users before their operands.
  std::map<NodeId, std::vector<std::size_t>, std::greater<>> by_node;
};

/// Fails as `fuse` does.
std::variant<Requests, Cuts> request_elements(const CutGraph& graph, std::span<const Task> tasks);

}  // namespace weft::compiler
