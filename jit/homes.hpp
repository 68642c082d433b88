// A node that is stored saves a copy if an output can be its buffer.
#pragma once

#include <optional>

#include "jit/cuts.hpp"

namespace weft::compiler {

/// That output, if there is one. It is row-major unless the node is a product that nothing else reads.
std::optional<std::size_t> home_for(const CutGraph& cut, NodeId id);

}  // namespace weft::compiler
