// Gets a workload ready to be called through each of weft's interfaces.
#include "worker.hpp"

#include <fmt/core.h>

#include <fstream>
#include <iterator>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>

#include "workloads.hpp"

namespace bench {
namespace {

std::string read_text(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

Loaded bound(const Workload::Repeat& repeat, const Tensors& inputs) {
  return {[=](std::int64_t calls) { repeat(inputs, calls); }, [=] { return repeat(inputs, 1); }};
}

/// The loop is the script's own, so a call costs what a statement does.
Loaded load_script(const Tensors& inputs, const weft::Device& device) {
  const auto script = std::make_shared<weft::Interpreter>(weft::Interpreter::Options{device, {}, {}});
  script->run("inputs = []");
  for (const weft::Tensor& input : inputs) {
    script->set("array_given", input);
    script->run("inputs.append(array_given)");
  }
  script->run(read_text("workload.py"), "workload.py");
  const auto repeat = [=](std::int64_t calls) {
    script->run(fmt::format("for _ in range({}):\n  results = workload(*arguments)\n  del results", calls));
  };
  const auto results = [=] {
    script->run("results = workload(*arguments)\nif not isinstance(results, tuple): results = [results]");
    script->run("count = len(results)");
    Tensors all(script->get("count").item<std::size_t>());
    for (std::size_t i = 0; i < all.size(); ++i) {
      script->run(fmt::format("result = results[{}]", i));
      all[i] = script->get("result");
    }
    script->run("del result, results");
    return all;
  };
  return {repeat, results};
}

Loaded load_formula(const Tensors& inputs) {
  std::vector<std::string> parameters;
  for (std::size_t i = 0; i < inputs.size(); ++i) parameters.emplace_back(1, 'a' + i);
  constexpr auto unlimited = std::numeric_limits<std::int64_t>::max();
  const auto formula = weft::formula(read_text("formula.txt"), parameters, {.memory = unlimited, .work = unlimited});
  const auto repeat = [=](const Tensors& tensors, std::int64_t calls) {
    const std::vector<weft::Formula::Operand> operands(tensors.begin(), tensors.end());
    return detail::repeat(calls, [&] { return formula(operands); });
  };
  return bound(repeat, inputs);
}

}  // namespace

Loader loader_for(std::string_view interface, std::string_view set, const weft::Device& device) {
  return [=](const std::string& name, const std::string& size, const Tensors& inputs) {
    if (interface == "script") return load_script(inputs, device);
    if (interface == "formula") return load_formula(inputs);
    const Workload workload = find_workload(name, workloads(set, size, device));
    if (interface == "jit") return bound(workload.jit, inputs);
    if (interface == "plain") return bound(workload.plain, inputs);
    throw std::invalid_argument("--serve takes jit, plain, script or formula");
  };
}

}  // namespace bench
