// What a schedule must keep to. The heuristics always do; a user's choices are checked.
#pragma once

#include "jit/schedule.hpp"

namespace weft::compiler {

/// Throws unless each choice alone makes sense for this kernel and device.
void check_choices(const Kernel& kernel, const backends::Target& target, const Choices& choices);

/// Throws unless the schedule that came of them fits the device.
void check_schedule(const Kernel& kernel, const backends::Target& target, const Schedule& schedule);

}  // namespace weft::compiler
