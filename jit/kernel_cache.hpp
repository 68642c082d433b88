// From a loop program to code that can run: out of memory, else off the disk, else through the compiler.
#pragma once

#include <memory>

#include "backends/backend.hpp"

namespace weft::compiler {

std::shared_ptr<const backends::Executable> executable_for(const ir::Program& program, backends::Backend& backend);

}  // namespace weft::compiler
