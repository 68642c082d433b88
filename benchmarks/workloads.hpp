// The list of workloads: each formula with its input shapes, and the two ways to call it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

namespace bench {

using Tensors = std::vector<weft::Tensor>;

/// What would limit a perfect kernel on large inputs.
enum class Bound : std::uint8_t { memory, arithmetic };

struct Workload {
  /// Makes `calls` calls, at least one, each of which allocates its results, and gives those of the last.
  using Repeat = Tensors (*)(const Tensors& inputs, std::int64_t calls);

  std::string_view name;
  Bound bound;
  weft::DType dtype;
  std::vector<weft::Shape> shapes;

  Repeat jit;
  /// Builds the formula anew at each call.
  Repeat plain;
  std::vector<weft::Expr> (*formulas)(const Tensors& inputs);
};

/// All the workloads at one size: `tiny`, `cache` or `large`.
std::vector<Workload> workloads(std::string_view size, const weft::Device& device);
Workload find_workload(std::string_view name, std::string_view size, const weft::Device& device);

/// Standard normal values, the same in every run.
Tensors make_inputs(const Workload& workload, const weft::Device& device);

}  // namespace bench
