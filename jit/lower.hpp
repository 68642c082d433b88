// Lowering: a kernel and its schedule become a loop program, in the same way for every back end.
#pragma once

#include "jit/arguments.hpp"

namespace weft::compiler {

struct Lowered {
  ir::Program program;
  /// One for each of the program's parameters.
  std::vector<Argument> arguments;
  /// The one that takes `Backend::fault_record`, if the kernel checks indices.
  std::optional<int> fault_parameter;
};

Lowered lower(const Kernel& kernel, const Schedule& schedule, const backends::Target& target);

}  // namespace weft::compiler
