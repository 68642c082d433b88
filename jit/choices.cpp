// Finding, storing and applying choices.
#include "jit/choices.hpp"

#include <atomic>
#include <bit>
#include <unordered_map>

#include "ir/fork.hpp"
#include "ir/per_thread.hpp"
#include "jit/disk_cache.hpp"
#include "jit/generator_identity.hpp"
#include "jit/limits.hpp"

namespace weft::compiler {
namespace {

std::atomic<std::uint64_t> stores = 0;

/// What this process has tuned, which serves it even with no cache folder.
struct Winners {
  Mutex mutex;
  std::unordered_map<ir::Hash, Choices, ir::Hash::Bucket> by_class;
};

Choices stored_choices(const ir::Hash& key) {
  if (stores != 0) {
    auto& [mutex, by_class] = immortal<Winners>();
    const std::scoped_lock lock(mutex);
    if (const auto found = by_class.find(key); found != by_class.end()) return found->second;
  }
  const backends::Binary text = read_cached(Cached::schedule, key).value_or(backends::Binary());
  return parse_schedule({reinterpret_cast<const char*>(text.data()), text.size()});
}

/// What won at one size may not be valid at another.
std::optional<Schedule> tuned_schedule(const Kernel& kernel, const backends::Target& target) try {
  const Choices choices = stored_choices(size_class(kernel, target));
  return choices == Choices() ? std::nullopt : std::optional(schedule_with(kernel, target, choices));
} catch (const Error&) {
  return {};
}

}  // namespace

Schedule schedule_with(const Kernel& kernel, const backends::Target& target, const Choices& choices) {
  check_choices(kernel, target, choices);
  Schedule result = std::get<Schedule>(schedule(kernel, target, choices));
  check_schedule(kernel, target, result);
  return result;
}

void apply_choices(Partition& partition, const Forced* forced) {
  const backends::Target& target = partition.graph.target;
  for (std::size_t number = 0; number < partition.steps.size(); ++number) {
    auto* step = std::get_if<KernelStep>(&partition.steps[number]);
    if (step == nullptr || step->kernel.axes().empty()) continue;
    if (forced != nullptr && forced->step.value_or(number) == number) {
      step->schedule = schedule_with(step->kernel, target, forced->choices);
      continue;
    }
    if (std::optional<Schedule> tuned = tuned_schedule(step->kernel, target)) step->schedule = *std::move(tuned);
  }
}

ir::Hash size_class(const Kernel& kernel, const backends::Target& target) {
  ir::Hasher hasher;
  hasher.add(std::string_view("schedule"), std::string_view(generator_identity), target.identity, kernel.in_place,
             kernel.chunks != 0);
  for (const std::int64_t extent : kernel.extents) hasher.add(std::bit_width(static_cast<std::uint64_t>(extent - 1)));
  for (const KernelValue& value : kernel.values) {
    hasher.add(value.kind, value.dtype, value.op, value.accuracy, value.reducer, value.axes.bits(), value.bound.bits());
    for (const ValueId operand : value.operands()) hasher.add(operand);
  }
  kernel.for_each_access([&](const Access& access) {
    for (const Axis axis : kernel.axes()) hasher.add(std::min<std::int64_t>(std::abs(access.at.steps[axis]), 2));
  });
  return hasher.finish();
}

void store_choices(const ir::Hash& size_class, const Choices& choices) {
  const std::string text = to_string(choices);
  write_cached(Cached::schedule, size_class, std::as_bytes(std::span(text)));
  auto& [mutex, by_class] = immortal<Winners>();
  const std::scoped_lock lock(mutex);
  by_class[size_class] = choices;
  ++stores;
}

std::uint64_t choices_stored() { return stores.load(std::memory_order_relaxed); }

}  // namespace weft::compiler
