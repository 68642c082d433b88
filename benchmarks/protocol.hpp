// A C++ program as one contender of compare.py.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <weft/tensor.hpp>

namespace bench {

/// A workload that is ready to be called.
struct Loaded {
  /// Makes that many calls, each of which allocates its results and frees them.
  std::function<void(std::int64_t calls)> repeat;
  /// Makes one call.
  std::function<std::vector<weft::Tensor>()> results;
  /// For a limit of the machine, the operations in one call.
  double work = 0;
};

using Loader = std::function<Loaded(const std::string& workload, const std::string& size,
                                    const std::vector<weft::Tensor>& inputs)>;

/// Answers the requests that contender.py describes, until standard input ends.
void serve(std::string_view version, const weft::Device& device, const Loader& load);

/// Writes STEM0.npy, STEM1.npy, ...
void save_arrays(std::string_view stem, const std::vector<weft::Tensor>& arrays);

}  // namespace bench
