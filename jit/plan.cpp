// Making plans and running them.
#include "jit/plan.hpp"

#include <algorithm>
#include <map>

#include "ir/per_thread.hpp"
#include "jit/kernel_cache.hpp"
#include "jit/lower.hpp"
#include "jit/partition.hpp"
#include "jit/stats.hpp"

namespace weft::compiler {
namespace {

/// Reused by every run on a thread, so that a warm one allocates nothing.
struct Scratch {
  std::vector<ir::Bits> slots;
  std::vector<ir::Bits> arguments;
};

std::byte* as_address(ir::Bits bits) { return reinterpret_cast<std::byte*>(bits); }

}  // namespace

Plan::Plan(const ir::Graph& graph, backends::Backend& backend) : backend_(backend) {
  const Partition parts = partition(graph, backend.target());
  for (const compiler::Step& part : parts.steps) {
    if (const auto* step = std::get_if<KernelStep>(&part)) {
      Lowered lowered = lower(step->kernel, step->schedule, backend.target());
      steps_.push_back({Launch{executable_for(lowered.program, backend), step->schedule.grid, lowered.fault_parameter},
                        std::move(lowered.arguments)});
    } else {
      const auto& [node, call, buffers] = std::get<CallStep>(part);
      steps_.push_back({std::visit([&](const auto& described) { return backend.prepare(described); }, call), {}});
      for (const Access& buffer : buffers) steps_.back().arguments.push_back(pointer_to(buffer));
    }
  }
  number_temporaries(parts.graph);
}

/// Gives the temporary buffers the slots just past the graph's, and each the shortest life.
void Plan::number_temporaries(const CutGraph& graph) {
  std::map<Slot, std::size_t> numbers;
  std::vector<Step*> last_user;
  for (Step& step : steps_) {
    for (Argument& argument : step.arguments) {
      if (argument.slot < graph.graph.slots) continue;
      const auto [found, is_new] = numbers.try_emplace(*argument.slot, numbers.size());
      if (is_new) {
        temporary_bytes_.push_back(graph.temporary_bytes(*argument.slot));
        step.allocates.push_back(found->second);
        last_user.emplace_back();
      }
      last_user[found->second] = &step;
      argument.slot = graph.graph.slots + static_cast<Slot>(found->second);
    }
  }
  for (std::size_t each = 0; each < last_user.size(); ++each) last_user[each]->releases.push_back(each);
}

void Plan::run(const Step& step, std::span<const ir::Bits> slots, Stream stream) const {
  std::vector<ir::Bits>& values = PerThread<Scratch>::get().arguments;
  if (values.size() < step.arguments.size()) values.resize(step.arguments.size());
  std::ranges::transform(step.arguments, values.begin(), [&](const Argument& argument) {
    return (argument.slot ? slots[*argument.slot] : 0) + argument.addend;
  });
  const std::span arguments = std::span(values).first(step.arguments.size());
  if (const auto* launch = std::get_if<Launch>(&step.work)) {
    if (launch->fault_parameter)
      arguments[*launch->fault_parameter] = reinterpret_cast<ir::Bits>(backend_.fault_record(stream));
    launch->executable->launch(launch->grid, arguments, stream);
    count(Counter::launches);
    if (launch->fault_parameter) backend_.watch_for_fault(stream);
  } else {
    std::get<1>(step.work)->run(arguments, stream);
    count(Counter::library_calls);
  }
}

void Plan::run(std::span<const ir::Bits> slots, Stream stream) const {
  if (temporary_bytes_.empty()) {
    for (const Step& step : steps_) run(step, slots, stream);
    return;
  }

  std::vector<ir::Bits>& all = PerThread<Scratch>::get().slots;
  all.assign(slots.begin(), slots.end());
  all.resize(slots.size() + temporary_bytes_.size());
  const std::span temporaries = std::span(all).subspan(slots.size());
  const auto release = [&](std::size_t each) {
    backend_.release(as_address(std::exchange(temporaries[each], 0)), temporary_bytes_[each], stream);
  };
  try {
    for (const Step& step : steps_) {
      for (const std::size_t each : step.allocates) {
        temporaries[each] = reinterpret_cast<ir::Bits>(backend_.allocate(temporary_bytes_[each], stream));
      }
      run(step, all, stream);
      std::ranges::for_each(step.releases, release);
    }
  } catch (...) {
    for (std::size_t each = 0; each < temporaries.size(); ++each) {
      if (temporaries[each] != 0) release(each);
    }
    throw;
  }
}

}  // namespace weft::compiler
