// Choices that replace the heuristics' for a kernel: those that a user forces, and those that tuning has stored.
#pragma once

#include <functional>
#include <optional>

#include <weft/schedule.hpp>

#include "jit/partition.hpp"

namespace weft::compiler {

/// Forces choices on every kernel, or on one step, counted from 0.
struct Forced {
  Choices choices;
  std::optional<std::size_t> step;
};

/// Schedules the kernels again wherever something is forced or stored. Throws if what is forced is not valid.
void apply_choices(Partition& partition, const Forced* forced);

/// Throws, and says why, if the kernel or the device cannot take them.
Schedule schedule_with(const Kernel& kernel, const backends::Target& target, const Choices& choices);

/// Equal for kernels that differ only in their addresses, their numbers and the lower bits of their sizes.
ir::Hash size_class(const Kernel& kernel, const backends::Target& target);

void store_choices(const ir::Hash& size_class, const Choices& choices);
/// Grows with each `store_choices`, which makes the plans before it stale.
std::uint64_t choices_stored();

}  // namespace weft::compiler
