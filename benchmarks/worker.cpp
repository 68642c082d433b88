// Runs workloads on request, and shares their inputs and results as NumPy files.
#include "worker.hpp"

#include <fmt/core.h>

#include <iostream>
#include <stdexcept>
#include <string>

#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

std::size_t save(std::string_view stem, const Tensors& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) weft::save(fmt::format("{}{}.npy", stem, i), tensors[i]);
  return tensors.size();
}

}  // namespace

void serve(std::string_view mode, std::string_view set, const weft::Device& device) {
  if (mode != "jit" && mode != "plain") throw std::invalid_argument("--serve takes jit or plain");
  Workload::Repeat repeat;
  Tensors inputs;
  for (std::string request; std::cin >> request; std::cout << '\n' << std::flush) {
    std::string name, size;
    std::int64_t calls = 0;
    if (request == "load" && std::cin >> name >> size) {
      const Workload workload = find_workload(name, workloads(set, size, device));
      repeat = mode == "jit" ? workload.jit : workload.plain;
      inputs.clear();
      inputs = workload.make_inputs();
    } else if (request == "save_inputs") {
      std::cout << save("input", inputs);
    } else if (request == "save_results" && repeat) {
      std::cout << save("result", repeat(inputs, 1));
    } else if (request == "time" && repeat && std::cin >> calls) {
      repeat(inputs, 1);
      std::cout << seconds(device, [&] { repeat(inputs, calls); });
    } else {
      throw std::invalid_argument(fmt::format("unexpected request '{}'", request));
    }
  }
}

}  // namespace bench
