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

/// NumPy has no bf16, so its bits go in a record, which contender.py names.
std::string type_code(weft::DType dtype) {
  if (dtype == weft::bf16) return "[('bf16', '=i2')]";
  // The first letter of each of weft's other names is NumPy's for that kind.
  return fmt::format("'={}{}'", to_string(dtype).front(), size_of(dtype));
}

void write_npy(const std::string& path, const weft::Tensor& tensor) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}\n",
                                         type_code(tensor.dtype()), to_string(tensor.shape()));
  std::vector<char> bytes(tensor.size() * size_of(tensor.dtype()));
  weft::borrow(static_cast<void*>(bytes.data()), tensor.shape(), tensor.dtype()).assign(tensor.to(weft::cpu()));
  std::ofstream file(path, std::ios::binary);
  file << "\x93NUMPY\x01" << '\0' << static_cast<char>(header.size()) << '\0' << header;
  file.write(bytes.data(), std::ssize(bytes));
  if (!file.flush()) throw std::runtime_error(fmt::format("cannot write {}", path));
}

std::size_t save(std::string_view stem, const Tensors& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) write_npy(fmt::format("{}{}.npy", stem, i), tensors[i]);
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
