// Making plans and running them.
#include "jit/plan.hpp"

#include <algorithm>
#include <map>

#include "ir/float_mode.hpp"
#include "ir/per_thread.hpp"
#include "jit/kernel_cache.hpp"
#include "jit/lower.hpp"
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

Plan::Plan(const ir::Graph& graph, backends::Backend& backend, const Forced* forced, Folding folding)
    : backend_(backend) {
  const auto attempt = [&](Folding how) {
    Partition parts = partition(graph, backend.target(), how);
    apply_choices(parts, forced);
    return add_steps(parts);
  };
  if (!attempt(folding) && !attempt(Folding::off)) fail("matmul: cuBLASLt has no algorithm for these matrices");
  if (!nonzero_.empty()) graph_ = graph;
}

bool Plan::add_steps(const Partition& parts) {
  steps_.clear();
  nonzero_.clear();
  std::vector<ir::Program> programs;
  for (const compiler::Step& part : parts.steps) {
    if (const auto* step = std::get_if<KernelStep>(&part)) {
      Lowered lowered = lower(step->kernel, step->schedule, backend_.target());
      programs.push_back(std::move(lowered.program));
      steps_.push_back({Launch{nullptr, step->schedule.grid, lowered.fault_parameter}, std::move(lowered.arguments)});
    } else if (!add_call(std::get<CallStep>(part))) {
      return false;
    }
  }
  const auto executables = executables_for(programs, backend_);
  for (std::size_t next = 0; Step & step : steps_) {
    if (auto* launch = std::get_if<Launch>(&step.work)) launch->executable = executables[next++];
  }
  number_temporaries(parts.graph);
  return true;
}

bool Plan::add_call(const CallStep& call) {
  std::vector<Argument> arguments;
  std::ranges::transform(call.buffers, std::back_inserter(arguments), pointer_to);
  std::ranges::copy(call.numbers, std::back_inserter(arguments));
  std::ranges::copy(call.nonzero, std::back_inserter(nonzero_));

  std::optional<backends::Epilogue> epilogue;
  if (call.epilogue) {
    const Lowered lowered = lower(call.epilogue->step.kernel, call.epilogue->step.schedule, backend_.target());
    epilogue = {executable_for(lowered.program, backend_), call.epilogue->dimensions, {}};
    arguments.pop_back();
    for (std::size_t number = 0; Argument argument : lowered.arguments) {
      if (argument.slot == call.buffers.back().buffer) {
        epilogue->readers.push_back(number);
        argument.slot.reset();
      }
      arguments.push_back(argument);
      ++number;
    }
  }
  const auto* gemm = std::get_if<backends::Gemm>(&call.call);
  std::unique_ptr<backends::Call> prepared =
      gemm != nullptr ? backend_.prepare(*gemm, epilogue) : backend_.prepare(std::get<backends::Routine>(call.call));
  if (prepared == nullptr) return false;
  steps_.push_back({LibraryCall{std::move(prepared), epilogue.has_value()}, std::move(arguments)});
  return true;
}

const Plan& Plan::unfolded() const {
  return *unfolded_.get([&] {
    const DefaultFloatEnvironment environment;
    return std::make_unique<Plan>(graph_, backend_, nullptr, Folding::off);
  });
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

double Plan::peak_bytes() const {
  double held = 0;
  double peak = 0;
  for (const Step& step : steps_) {
    for (const std::size_t each : step.allocates) peak = std::max(peak, held += temporary_bytes_[each]);
    for (const std::size_t each : step.releases) held -= temporary_bytes_[each];
  }
  return peak;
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
    const auto& [call, has_epilogue] = std::get<LibraryCall>(step.work);
    call->run(arguments, stream);
    count(Counter::library_calls);
    if (has_epilogue) count(Counter::launches);
  }
}

void Plan::run(std::span<const ir::Bits> slots, Stream stream) const {
  for (const auto& [slot, dtype] : nonzero_) {
    const DefaultFloatMode mode;
    if (ir::decode_real(dtype, slots[slot]) == 0) return unfolded().run(slots, stream);
  }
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
