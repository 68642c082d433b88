// A search that changes one choice at a time, and keeps each change that is clearly faster.
#include "jit/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "jit/explain.hpp"
#include "jit/lower.hpp"
#include "jit/plan.hpp"

namespace weft::compiler {
namespace {

constexpr int rounds = 7;
constexpr std::chrono::microseconds least_batch{1000};
/// Less than this may be noise.
constexpr double least_gain = 1.04;

/// Runs plans of one graph, with scratch memory for its results.
class Bench {
 public:
  Bench(const ir::Graph& graph, backends::Backend& backend, std::span<const ir::Bits> slots, Stream stream)
      : backend_(backend), stream_(stream), slots_(slots.begin(), slots.end()) {
    std::map<Slot, std::pair<std::int64_t, std::int64_t>> reach;
    for (const auto& [node, to] : graph.outputs) {
      if (ir::size_of(to.shape) == 0) continue;
      const int bytes = ir::bytes_of(graph[node].dtype);
      std::pair ends(to.offset * bytes, (to.offset + 1) * bytes);
      for (std::size_t axis = 0; axis < to.shape.size(); ++axis)
        (to.strides[axis] < 0 ? ends.first : ends.second) += to.strides[axis] * (to.shape[axis] - 1) * bytes;
      auto& [low, high] = reach[to.slot];
      std::tie(low, high) = std::pair(std::min(low, ends.first), std::max(high, ends.second));
    }
    for (const auto& [slot, ends] : reach) {
      const std::int64_t before = ir::round_up(-ends.first, backend.target().alignment);
      const std::size_t bytes = before + ends.second;
      blocks_.emplace_back(backend.allocate(bytes, stream),
                           [&backend, bytes, stream](std::byte* block) { backend.release(block, bytes, stream); });
      slots_[slot] = reinterpret_cast<ir::Bits>(blocks_.back().get() + before);
    }
  }

  /// How many times as fast `challenger` is: the median of rounds in which the two take turns.
  double speedup(const Plan& holder, const Plan& challenger) const {
    std::array<double, rounds> ratios{};
    for (double& ratio : ratios) {
      const double held = seconds(holder);
      ratio = held / seconds(challenger);
    }
    std::ranges::sort(ratios);
    return ratios[rounds / 2];
  }

 private:
  double seconds(const Plan& plan) const {
    const auto run = [&](std::int64_t calls) {
      const auto start = std::chrono::steady_clock::now();
      for (std::int64_t call = 0; call < calls; ++call) plan.run(slots_, stream_);
      backend_.synchronize(stream_);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start);
    };
    const std::int64_t calls = 1 + static_cast<std::int64_t>(least_batch / run(1));
    return run(calls).count() / static_cast<double>(calls);
  }

  backends::Backend& backend_;
  Stream stream_;
  std::vector<ir::Bits> slots_;
  std::vector<std::shared_ptr<std::byte>> blocks_;
};

using Change = std::function<void(Choices&)>;

std::vector<Change> changes_for(const Kernel& kernel, const backends::Target& target) {
  std::vector<Change> changes;
  const auto vary = [&]<class T>(std::optional<T> Choices::* choice, std::initializer_list<T> values) {
    for (const T value : values) changes.emplace_back([=](Choices& choices) { choices.*choice = value; });
  };
  for (const Axis axis : kernel.axes()) vary(&Choices::axis, {axis});
  if (target.kind == Device::Kind::cpu) {
    vary(&Choices::lanes, {target.vector_bytes / 8, target.vector_bytes / 4, target.vector_bytes / 2});
    vary(&Choices::unroll, {1, 2, 4, 8});
    vary(&Choices::tiles, {1, 8, 64, 512});
    vary(&Choices::stream, {false, true});
    vary(&Choices::stage, {false});
    return changes;
  }
  vary(&Choices::lanes, {1, 2, 4, 8});
  vary(&Choices::unroll, {1, 2, 4, 8});
  vary(&Choices::stage, {false, true});
  for (int threads = 64; threads <= 1024; threads *= 2) {
    for (int x = 4; x <= threads; x *= 2)
      changes.emplace_back(
          [=](Choices& choices) { std::tie(choices.block_x, choices.block_y) = std::pair(x, threads / x); });
  }
  return changes;
}

/// Of all that a launch would do, or nothing if the choices are not valid.
std::optional<ir::Hash> fingerprint(const Kernel& kernel, const backends::Target& target, const Choices& choices) try {
  const Schedule schedule = schedule_with(kernel, target, choices);
  const Lowered lowered = lower(kernel, schedule, target);
  ir::Hasher hasher;
  hash_into(hasher, lowered.program);
  for (const Argument& argument : lowered.arguments) hasher.add(argument.addend);
  hasher.add(schedule.grid.parallel);
  return hasher.finish();
} catch (const Error&) {
  return {};
}

}  // namespace

void Tuner::tune(const ir::Graph& graph, backends::Backend& backend, std::span<const ir::Bits> slots, Stream stream) {
  const backends::Target& target = backend.target();
  const Partition parts = partition(graph, target);
  std::optional<Bench> bench;
  for (std::size_t number = 0; number < parts.steps.size(); ++number) {
    const auto* step = std::get_if<KernelStep>(&parts.steps[number]);
    if (step == nullptr || step->kernel.axes().empty() || !done_.insert(size_class(step->kernel, target)).second)
      continue;
    if (!bench) bench.emplace(graph, backend, slots, stream);

    const auto plan_with = [&](const Choices& choices) {
      const Forced forced{choices, number};
      return std::make_shared<Plan>(graph, backend, &forced);
    };
    const std::vector<Change> changes = changes_for(step->kernel, target);
    TuningProgress progress{describe(graph[step->tasks.front().node]), 0, static_cast<int>(changes.size())};
    const std::shared_ptr<Plan> first = plan_with({});
    std::shared_ptr<Plan> best = first;
    std::vector seen{std::optional<ir::Hash>(), fingerprint(step->kernel, target, {})};
    for (const Change& change : changes) {
      if (listener_) listener_(progress);
      ++progress.tried;
      Choices choices = progress.best;
      change(choices);
      const std::optional<ir::Hash> print = fingerprint(step->kernel, target, choices);
      if (std::ranges::find(seen, print) != seen.end()) continue;
      seen.push_back(print);
      const std::shared_ptr<Plan> plan = plan_with(choices);
      if (bench->speedup(*best, *plan) >= least_gain) std::tie(best, progress.best) = std::pair(plan, choices);
    }
    // Among many tries one may have won by luck, so the winner must win again.
    if (best != first) progress.speedup = bench->speedup(*first, *best);
    if (progress.speedup < least_gain) std::tie(progress.best, progress.speedup) = std::pair(Choices(), 1);
    store_choices(size_class(step->kernel, target), progress.best);
    if (listener_) listener_(progress);
  }
}

}  // namespace weft::compiler
