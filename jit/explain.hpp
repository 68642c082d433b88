// Shows people what the compiler makes of a graph.
#pragma once

#include <string>

#include <weft/eval.hpp>

#include "backends/backend.hpp"
#include "ir/graph.hpp"

namespace weft::compiler {

std::string explain(const ir::Graph& graph, const backends::Target& target);
std::string source(const ir::Graph& graph, const backends::Backend& backend, Language language);

}  // namespace weft::compiler
