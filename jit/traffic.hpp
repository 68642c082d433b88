// The memory that a step of a plan touches, for `explain`. An element counts once, however often the step reads it.
#pragma once

#include <map>

#include "jit/partition.hpp"

namespace weft::compiler {

/// Bytes, by the slot of their buffer. They are doubles because a broadcast may have more elements than any memory.
struct Traffic {
  std::map<Slot, double> reads;
  std::map<Slot, double> writes;
};

/// One for each step. `slots` holds the addresses of the inputs.
std::vector<Traffic> traffic_of(const Partition& parts, std::span<const ir::Bits> slots);

}  // namespace weft::compiler
