// Shows people what the compiler makes of a graph.
#pragma once

#include <string>

#include "ir/graph.hpp"
#include "jit/choices.hpp"

namespace weft::compiler {

/// Such as `sum f32(4096,)`.
std::string describe(const ir::Node& node);

/// `slots` holds the addresses of the inputs, which tell how far they overlap.
std::string explain(const ir::Graph& graph, std::span<const ir::Bits> slots, const backends::Target& target,
                    const Forced* forced);
std::string source(const ir::Graph& graph, const backends::Writer& writer, const Forced* forced);

}  // namespace weft::compiler
