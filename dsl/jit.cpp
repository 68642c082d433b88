// Calling a jit function: find the trace for the arguments' signature, fill in its slots, and run its plan.
#include <weft/jit.hpp>

#include "dsl/derivative.hpp"
#include "dsl/inspect.hpp"
#include "dsl/overlap.hpp"
#include "dsl/planning.hpp"
#include "dsl/recording.hpp"
#include "jit/cache.hpp"

namespace weft::detail {
namespace {

using Arguments = std::span<const Argument>;
using Destinations = std::span<const Tensor>;

constexpr Operation operation = "jit";

/// What is left of a trace once it is planned. It holds no tensors.
struct Trace {
  /// A slot takes an argument, converted to `dtype` if it is a number, or else a number or an address that never
  /// changes.
  struct Source {
    std::optional<Parameter> parameter;
    DType dtype;
    ir::Bits number;
  };
  struct Result {
    DType dtype;
    Shape shape;
  };

  std::int64_t steps() const { return plan->steps(); }

  std::shared_ptr<const compiler::Plan> plan;
  backends::Backend* backend = nullptr;
  Device device;
  std::vector<Source> sources;
  std::vector<Result> results;
  /// Of the lists among the results.
  std::vector<std::size_t> lengths;
};

using Traces = compiler::WarmCache<Trace>;

/// Kept from one call to the next, so that a warm one allocates nothing.
struct Buffers {
  ir::Hasher hasher;
  std::vector<ir::Bits> slots;
};

std::optional<Device> device_of(Arguments arguments, Destinations destinations) {
  std::optional<Device> device;
  for (const Argument& argument : arguments) {
    if (argument.tensor != nullptr) join_devices(operation, device, array_of(*argument.tensor).device);
  }
  for (const Tensor& destination : destinations) join_devices(operation, device, array_of(destination).device);
  return device;
}

ir::Hash signature(const Function& function, Arguments arguments, Destinations destinations, const Device& device) {
  const backends::Backend& backend = backends::backend_for(device);
  const backends::Target& target = backend.target();
  ir::Hasher& hasher = PerThread<Buffers>::get().hasher;
  hasher.clear();
  hasher.add(function.identity(), accuracy(), Planning::key_now(), backends::identity_of(backend),
             reinterpret_cast<std::uintptr_t>(device.stream));
  const auto add_layout = [&](const Array& array) {
    hasher.add(array.dtype, array.is_aligned_for(target), array.shape, array.strides);
  };
  for (const auto& [kind, tensor, value, sparse] : arguments) {
    hasher.add(kind);
    switch (kind) {
      case Argument::Kind::sparse: hasher.add(SparseAccess::identity(*sparse)); [[fallthrough]];
      case Argument::Kind::tensor: add_layout(array_of(*tensor)); break;
      case Argument::Kind::scalar: hasher.add(value.dtype()); break;
      case Argument::Kind::constant: hasher.add(value.integer()); break;
    }
  }
  for (const Tensor& destination : destinations) {
    const Array& written = array_of(destination);
    add_layout(written);
    hasher.add(written.read_only);
    const auto add_overlap = [&](const Array& other) {
      hasher.add(overlap(other, written), other.data == written.data);
    };
    for (const Argument& argument : arguments) {
      if (argument.tensor != nullptr) add_overlap(array_of(*argument.tensor));
    }
    for (const Tensor& earlier : destinations.first(&destination - destinations.data())) add_overlap(array_of(earlier));
  }
  return hasher.finish();
}

std::vector<Expr> stand_ins(Arguments arguments, const Tracing& tracing) {
  std::vector<Expr> operands;
  for (const auto& [kind, tensor, value, sparse] : arguments) {
    const Parameter parameter{tracing.identity(), operands.size()};
    operands.push_back(tensor != nullptr ? input(Access::array(*tensor), parameter) : scalar(value, parameter));
  }
  return operands;
}

std::shared_ptr<Trace> make_trace(const Function& function, Arguments arguments, Destinations destinations) {
  const Tracing tracing;
  const auto [results, lengths] = function.trace(arguments, stand_ins(arguments, tracing));
  if (!destinations.empty() && destinations.size() != results.size()) {
    fail("{}: into was given {} destinations for {} results", operation, destinations.size(), results.size());
  }

  auto trace = std::make_shared<Trace>();
  trace->lengths = lengths;
  Recording recording(operation, device_of(arguments, {}), &tracing);
  for (std::size_t i = 0; i < results.size(); ++i) {
    require_constant(operation, results[i]);
    recording.add(results[i], destinations.empty() ? ArrayRef() : Access::array(destinations[i]));
    trace->results.push_back({results[i].dtype(), results[i].shape()});
  }
  for (const Term* source : recording.sources()) {
    const bool is_pattern = source->parameter && source->parameter->is_pattern;
    trace->sources.push_back(is_pattern ? Trace::Source{{}, source->dtype, source->reading().array().address()}
                                        : Trace::Source{source->parameter, source->dtype, source->immediate});
  }
  trace->device = recording.device();
  trace->backend = &backends::backend_for(trace->device);
  trace->plan = recording.plan(*trace->backend);
  double bytes = trace->plan->peak_bytes();
  for (const Expr& result : results) bytes += destinations.empty() ? result.size() * size_of(result.dtype()) : 0;
  function.admit(bytes);
  return trace;
}

/// Valid until this thread next asks for one.
const Trace& trace_for(const Function& function, Arguments arguments, Destinations destinations = {}) {
  Recording::forbid_inside(operation);
  Tracing::forbid(operation);
  const ir::Hash key = signature(function, arguments, destinations, device_of(arguments, destinations).value_or(cpu()));
  return *Traces::get(key, [&] { return make_trace(function, arguments, destinations); });
}

/// The caller appends the addresses of the results.
std::vector<ir::Bits>& slots_of_sources(const Trace& trace, Arguments arguments) {
  std::vector<ir::Bits>& slots = PerThread<Buffers>::get().slots;
  slots.clear();
  for (const auto& [parameter, dtype, number] : trace.sources) {
    if (!parameter) {
      slots.push_back(number);
    } else if (const Argument& argument = arguments[parameter->position]; argument.tensor != nullptr) {
      slots.push_back(array_of(*argument.tensor).address() + parameter->part * ir::bytes_of(dtype));
    } else {
      slots.push_back(encode(operation, parameter->part == 0 ? argument.value : argument.value.imag(), dtype));
    }
  }
  return slots;
}

}  // namespace

Function::Function() {
  static std::atomic<std::uint64_t> functions = 0;
  identity_ = functions++;
}

void Function::call(Arguments arguments, std::span<Tensor> results) const {
  const Evaluating evaluating;
  const Trace& trace = trace_for(*this, arguments);
  std::vector<ir::Bits>& slots = slots_of_sources(trace, arguments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = Access::tensor(allocate(*trace.backend, trace.device, trace.results[i].dtype, trace.results[i].shape));
    slots.push_back(array_of(results[i]).address());
  }
  trace.plan->run(slots, trace.device.stream);
}

Leaves<Tensor> Function::call(Arguments arguments) const {
  const Evaluating evaluating;
  const Trace& trace = trace_for(*this, arguments);
  Leaves<Tensor> results{std::vector<Tensor>(trace.results.size()), trace.lengths};
  call(arguments, results.items);
  return results;
}

void Function::call_into(Arguments arguments, Destinations destinations) const {
  if (destinations.empty()) fail("{}: into needs a destination", operation);
  const Evaluating evaluating;
  const Trace& trace = trace_for(*this, arguments, destinations);
  std::vector<ir::Bits>& slots = slots_of_sources(trace, arguments);
  for (const Tensor& destination : destinations) slots.push_back(array_of(destination).address());
  trace.plan->run(slots, trace.device.stream);
  for (const Tensor& destination : destinations) array_of(destination).note_write();
}

void Function::compile(Arguments arguments) const {
  const Evaluating evaluating;
  trace_for(*this, arguments);
}

std::string Function::describe(Arguments arguments, std::optional<Language> language) const {
  Tracing::forbid(operation);
  const DefaultFloatEnvironment environment;
  const Tracing tracing;
  const std::vector<Expr> results = trace(arguments, stand_ins(arguments, tracing)).items;
  Recording recording(operation, device_of(arguments, {}), &tracing);
  for (const Expr& result : results) recording.add(result);
  return detail::describe(recording, language);
}

}  // namespace weft::detail
