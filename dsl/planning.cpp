// The scopes that force and tune schedules.
#include "dsl/planning.hpp"

#include <atomic>

namespace weft {
namespace {

std::uint64_t key_of(const auto&... fields) {
  ir::Hasher hasher;
  hasher.add(fields...);
  return hasher.finish().low;
}

}  // namespace

ScheduleScope::ScheduleScope(const Schedule& schedule, std::optional<int> step)
    : planning_(std::make_unique<detail::Planning>()) {
  if (step && *step < 1) fail("schedule: steps count from 1, so there is no step {}", *step);
  planning_->forced = {schedule, step ? std::optional<std::size_t>(*step - 1) : std::nullopt};
  planning_->key = key_of(std::string_view(to_string(schedule)), step.value_or(0));
}

ScheduleScope::~ScheduleScope() = default;

TuningScope::TuningScope(TuningListener listener) : planning_(std::make_unique<detail::Planning>()) {
  static std::atomic<std::uint64_t> scopes = 0;
  planning_->tuner.emplace(std::move(listener));
  planning_->key = key_of(scopes++);
}

TuningScope::~TuningScope() = default;

}  // namespace weft
