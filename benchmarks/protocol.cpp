// Answers requests, and shares inputs and results as NumPy files.
#include "protocol.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "timing.hpp"

namespace bench {
namespace {

std::string file_name(std::string_view stem, std::size_t index) { return fmt::format("{}{}.npy", stem, index); }

std::vector<weft::Tensor> load_inputs(const weft::Device& device) {
  std::vector<weft::Tensor> inputs;
  while (std::filesystem::exists(file_name("input", inputs.size()))) {
    inputs.push_back(weft::load(file_name("input", inputs.size())).to(device));
  }
  return inputs;
}

}  // namespace

void save_arrays(std::string_view stem, const std::vector<weft::Tensor>& arrays) {
  for (std::size_t i = 0; i < arrays.size(); ++i) weft::save(file_name(stem, i), arrays[i]);
}

void serve(std::string_view version, const weft::Device& device, const Loader& load) {
  Loaded loaded;
  for (std::string request; std::cin >> request; std::cout << '\n' << std::flush) {
    std::string workload, size, stem;
    std::int64_t calls = 0;
    if (request == "version") {
      std::cout << version;
    } else if (request == "load" && std::cin >> workload >> size) {
      loaded = {};
      loaded = load(workload, size, load_inputs(device));
      std::cout << fmt::format("{}", loaded.work);
    } else if (request == "save_results" && loaded.results && std::cin >> stem) {
      save_arrays(stem, loaded.results());
    } else if (request == "time" && loaded.repeat && std::cin >> calls) {
      std::cout << seconds(device, [&] { loaded.repeat(calls); });
    } else if (request == "time_warm" && loaded.repeat && std::cin >> calls) {
      loaded.repeat(1);
      std::cout << seconds(device, [&] { loaded.repeat(calls); });
    } else {
      throw std::invalid_argument(fmt::format("unexpected request '{}'", request));
    }
  }
}

}  // namespace bench
