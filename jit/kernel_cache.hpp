// From a loop program to code that can run: out of memory, else off the disk, else through the compiler.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/backend.hpp"

namespace weft::compiler {

std::shared_ptr<const backends::Executable> executable_for(const ir::Program& program, backends::Backend& backend);

/// If some must be compiled, up to `threads()` threads share that. They have all ended when it returns.
std::vector<std::shared_ptr<const backends::Executable>> executables_for(std::span<const ir::Program> programs,
                                                                         backends::Backend& backend);

}  // namespace weft::compiler
