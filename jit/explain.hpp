// Shows people what the compiler makes of a graph.
#pragma once

#include <string>

#include "backends/backend.hpp"
#include "ir/graph.hpp"

namespace weft::compiler {

/// `slots` holds the addresses of the inputs, which tell how far they overlap.
std::string explain(const ir::Graph& graph, std::span<const ir::Bits> slots, const backends::Target& target);
std::string source(const ir::Graph& graph, const backends::Writer& writer);

}  // namespace weft::compiler
