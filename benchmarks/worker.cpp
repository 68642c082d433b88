// Runs workloads on request, and shares their inputs and results as NumPy files.
#include "worker.hpp"

#include <fmt/core.h>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>

#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

template <class Element>
void write_npy(const std::string& path, const weft::Tensor& tensor, std::string_view type_code) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}}}\n", type_code, to_string(tensor.shape()));
  const std::vector<Element> values = tensor.to_vector<Element>();
  std::ofstream file(path, std::ios::binary);
  file << "\x93NUMPY\x01" << '\0' << static_cast<char>(header.size()) << '\0' << header;
  file.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * std::streamsize{sizeof(Element)});
  if (!file.flush()) throw std::runtime_error(fmt::format("cannot write {}", path));
}

std::size_t save(std::string_view stem, const Tensors& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string path = fmt::format("{}{}.npy", stem, i);
    switch (tensors[i].dtype()) {
      case weft::f32: write_npy<float>(path, tensors[i], "=f4"); break;
      case weft::f64: write_npy<double>(path, tensors[i], "=f8"); break;
      default: write_npy<std::int64_t>(path, tensors[i], "=i8");
    }
  }
  return tensors.size();
}

}  // namespace

void serve(std::string_view mode, const weft::Device& device) {
  if (mode != "jit" && mode != "plain") throw std::invalid_argument("--serve takes jit or plain");
  Workload::Repeat repeat = nullptr;
  Tensors inputs;
  for (std::string request; std::cin >> request; std::cout << '\n' << std::flush) {
    std::string name, size;
    std::int64_t calls = 0;
    if (request == "load" && std::cin >> name >> size) {
      const Workload workload = find_workload(name, size, device);
      repeat = mode == "jit" ? workload.jit : workload.plain;
      inputs.clear();
      inputs = make_inputs(workload, device);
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
